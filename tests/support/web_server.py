"""The installed `mur-sched serve`, beside the home that it serves."""

import json
import subprocess

import httpx

from mur_sched.actions.owner import agents
from mur_sched.store.home import Home
from tests.support.harness import Handle


class Served:
    """`api` carries the token, and `stranger` nothing."""

    def __init__(self, shell, *flags):
        self.home = Home(shell.home)
        self.process = shell.spawn("serve", "--port", 0, "--json", *flags, stderr=subprocess.STDOUT)
        while (event := json.loads(self.process.stdout.readline()))["event"] != "listening":
            pass
        self.url = event["url"]
        self.base, self.token = self.url.split("/?token=")
        self.stranger = httpx.Client(base_url=self.base, timeout=60, trust_env=False)
        self.api = httpx.Client(
            base_url=self.base, timeout=60, trust_env=False, headers={"Authorization": f"Bearer {self.token}"}
        )

    def create(self, name, **options):
        agents.create(self.home, name, **options)
        return Handle(self, name)

    def stop(self):
        """All that it logged after its address."""
        self.api.close()
        self.stranger.close()
        self.process.terminate()
        with self.process.stdout:
            log = self.process.stdout.read()
        assert self.process.wait() == 0, log
        assert "Traceback" not in log, log
        return log
