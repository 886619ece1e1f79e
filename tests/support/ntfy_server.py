"""A real ntfy server on loopback."""

import json
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
import pytest

from tests.support.cluster import free_port
from tests.support.harness import wait_for

PROGRAM = shutil.which("ntfy")


class NtfyServer:
    """Open to anyone, or with `default_access` (such as "deny-all") a server that has logins.

    A permission is "read-write", "read-only", "write-only" or "deny". A topic pattern may hold `*`.
    """

    def __init__(self, default_access=None):
        self._port = free_port()
        self.host = f"127.0.0.1:{self._port}"
        self.url = f"http://{self.host}"
        self._client = httpx.Client(trust_env=False, timeout=30)
        self._folder = Path(tempfile.mkdtemp(prefix="ntfy-"))
        self._process = None

        # ntfy reads only these settings: the empty file keeps the machine's own, with any upstream server, out.
        (self._folder / "server.yml").touch()
        self._environment = {
            "HOME": self._folder,
            "NTFY_CONFIG_FILE": self._folder / "server.yml",
            "NTFY_LISTEN_HTTP": self.host,
            "NTFY_BASE_URL": self.url,
            "NTFY_CACHE_FILE": self._folder / "cache.db",
            "NTFY_VISITOR_REQUEST_LIMIT_BURST": "1000000",
            "NTFY_VISITOR_MESSAGE_DAILY_LIMIT": "1000000",
            "NTFY_VISITOR_SUBSCRIPTION_LIMIT": "10000",
        }
        if default_access:
            self._environment["NTFY_AUTH_FILE"] = self._folder / "auth.db"
            self._environment["NTFY_AUTH_DEFAULT_ACCESS"] = default_access
        try:
            self._start()
        except BaseException:
            self.close()
            raise

    def add_user(self, name, password, topic_pattern, permission):
        """For a user who exists, this adds the permission and keeps the password."""
        self._run("user", "add", "--ignore-exists", name, NTFY_PASSWORD=password)
        self._run("access", name, topic_pattern, permission)

    def allow_anyone(self, topic_pattern, permission):
        self._run("access", "everyone", topic_pattern, permission)

    def token_of(self, name):
        """A new access token for the user."""
        return re.search(r"tk_\w+", self._run("token", "add", name))[0]

    def messages(self, topic, auth=None):
        """The cached messages, oldest first, with those that were replaced. `auth` is (name, password) or a token."""
        if isinstance(auth, str):
            auth = ("", auth)
        response = self._client.get(f"{self.url}/{topic}/json", params={"poll": 1, "since": "all"}, auth=auth)
        response.raise_for_status()
        events = [json.loads(line) for line in response.content.splitlines()]
        return [event for event in events if event["event"] == "message"]

    def tap(self, message, label):
        """Make the request that a button describes, with nothing added: not the subscriber's login either."""
        (action,) = [action for action in message["actions"] if action["label"] == label]
        assert action["action"] == "http"
        return self._client.request(
            action.get("method", "POST"), action["url"], headers=action.get("headers"), content=action.get("body")
        )

    def restart(self):
        """Every connection is dropped. The address, the messages and the logins stay."""
        self._stop()
        self._start()

    def close(self):
        self._stop()
        self._client.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _start(self):
        with (self._folder / "server.log").open("ab") as log:
            self._process = subprocess.Popen([PROGRAM, "serve"], env=self._environment, stdout=log, stderr=log)
        wait_for(self._is_listening, 30)

    def _stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def _is_listening(self):
        assert self._process.poll() is None, (self._folder / "server.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def _run(self, *arguments, **variables):
        result = subprocess.run(
            [PROGRAM, *arguments], env=self._environment | variables, capture_output=True, text=True, timeout=30
        )
        output = result.stdout + result.stderr
        assert result.returncode == 0, output
        return output


@pytest.fixture
def ntfy():
    """Starts an NtfyServer with the options given, and ends it with the test."""
    if PROGRAM is None:
        pytest.skip("there is no ntfy server: put `ntfy` (from conda-forge) on PATH")
    with ExitStack() as servers:
        yield lambda **options: servers.enter_context(closing(NtfyServer(**options)))
