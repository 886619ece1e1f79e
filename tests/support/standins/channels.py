"""The far ends of channels, on loopback. Those of named services refuse what the real service would."""

import email
import email.policy
import json
import socket
import sys
import threading
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest
from aiosmtpd.controller import Controller

BOT_TOKEN = "123456789:AAEmadeUpForTestsOnly_0123456789abcd"
OWNER = 7001


class Request(NamedTuple):
    path: str
    headers: object
    body: dict


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        """As a login page would, which a redirect may lead to."""
        self.server.endpoint.visited.append(self.path)
        self.send_response(self.server.endpoint.status_of_visits)
        self.send_header("Content-Length", 0)
        self.end_headers()

    def do_POST(self):
        content = self.rfile.read(length := int(self.headers["Content-Length"]))
        if len(content) < length:
            raise ConnectionResetError
        status, body, *headers = self.server.endpoint.receive(Request(self.path, self.headers, json.loads(content)))
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in [*[("Content-Length", len(content))] * (body is not None), *headers]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # a killed runtime hangs up
            super().handle_error(request, address)


class Endpoint:
    """Takes any JSON. `interfere` may answer a request in its place, with (status, body, *headers).

    With None for a body, the answer never ends.
    """

    def __init__(self, port=0):
        self.requests, self.taken = [], []
        self.visited, self.status_of_visits = [], 200  # by GET
        self.interfere = lambda request: None
        self.closing = threading.Event()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.endpoint = self
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def receive(self, request):
        self.requests.append(request)
        return self.interfere(request) or self.answer(request)

    def answer(self, request):
        self.taken.append(request.body)
        return 200, "ok"

    def fail_with(self, status, body="", *headers):
        self.interfere = lambda request: (status, body, *headers)

    def hang(self):
        self.interfere = lambda request: self.closing.wait() and (500, "")

    def mend(self):
        self.interfere = lambda request: None

    @property
    def texts(self):
        return [body.get("text") or body.get("message") or body.get("content") for body in self.taken]

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class Slack(Endpoint):
    """An incoming webhook. Slack cuts text at 40,000 characters, and asks for no more than 4,000 in `text`."""

    def answer(self, request):
        texts = [request.body.get("text", ""), *(each["text"] for each in request.body.get("attachments", []))]
        if not any(texts):
            return 400, "no_text"
        if len(texts[0]) > 4000 or max(map(len, texts)) > 40_000:
            return 400, "msg_too_long"
        self.taken.append(request.body | {"text": "".join(texts)})
        return 200, "ok"


class WhatsApp(Endpoint):
    """The Cloud API: a bearer token, and a text body of at most 4,096 characters."""

    def answer(self, request):
        if not request.headers.get("Authorization", "").startswith("Bearer "):
            return 401, {"error": {"message": "Invalid OAuth access token", "code": 190}}
        if request.body["messaging_product"] != "whatsapp" or not 0 < len(request.body["text"]["body"]) <= 4096:
            return 400, {"error": {"message": "Invalid parameter", "code": 100}}
        self.taken.append(request.body | {"text": request.body["text"]["body"]})
        return 200, {"messages": [{"id": "wamid.1"}]}


class Discord(Endpoint):
    def answer(self, request):
        return super().answer(request) if 0 < len(request.body["content"]) <= 2000 else (400, {"code": 50035})


def refusal(status, description, **more):
    return status, {"ok": False, "error_code": status, "description": description, **more}


class Mailbox:
    """A real SMTP server. With `reply` set, it refuses mail with that; `refused` has the replies for recipients."""

    def __init__(self, **options):
        self.mail, self.recipients, self.reply, self.refused = [], [], None, {}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._controller = Controller(self, hostname="127.0.0.1", port=self.port, ready_timeout=30, **options)
        self._controller.start()
        self.url = f"mailto://127.0.0.1:{self.port}?from=mur@example.com&to=owner@example.com"

    async def handle_RCPT(self, server, session, proposal_fields, address, options):
        proposal_fields.rcpt_tos += [address] * (address not in self.refused)
        return self.refused.get(address, "250 OK")

    async def handle_DATA(self, server, session, proposal_fields):
        if not self.reply:
            self.mail.append(email.message_from_bytes(proposal_fields.content, policy=email.policy.default))
            self.recipients += proposal_fields.rcpt_tos
        return self.reply or "250 OK"

    def close(self):
        self._controller.stop()


@pytest.fixture
def serve():
    """Starts a stand-in, and ends it with the test."""
    with ExitStack() as servers:
        yield lambda kind=Endpoint: servers.enter_context(closing(kind()))


def configure(home, default=None, /, **channels):
    """Write config.yaml. A channel is an Endpoint, for a webhook, or YAML. The first is the default."""
    lines = [f"default_channels: [{next(iter(channels)) if default is None else default}]", "channels:"]
    for name, channel in channels.items():
        lines.append(f"  {name}: " + (channel if isinstance(channel, str) else f'{{webhook: "{channel.url}/hook"}}'))
    home.mkdir(exist_ok=True)
    (home / "config.yaml").write_text("\n".join(lines) + "\n")
