"""One event loop for the page and, if asked, the runtime."""

import asyncio
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn

from mur_sched.actions.listing import PagedQueries
from mur_sched.errors import SchedError
from mur_sched.runtime.loop import Runtime
from mur_sched.store.home import Home, web_token
from mur_sched.web.app import build_app
from mur_sched.web.auth import Authenticator
from mur_sched.web.state import AppState


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the command handles them, since they must stop the runtime too


class WebServer:
    """Creating one binds the port, so that a refusal comes before anything has started."""

    def __init__(self, home: Home, port: int, runtime: Runtime | None = None) -> None:
        paged_queries = PagedQueries(home)
        token = web_token(home)
        public_url = home.config().public_url
        self._socket = _listen(port)
        self._runtime = runtime
        port = self._socket.getsockname()[1]
        self._app_state = AppState(paged_queries, Authenticator(token, port, public_url))
        self.url = f"http://127.0.0.1:{port}/?token={token}"
        config = uvicorn.Config(
            build_app(self._app_state),
            access_log=False,  # it would hold the token
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=10,
        )
        self._uvicorn = _Uvicorn(config)

    async def run(self, announce: Callable[[], None]) -> None:
        """Serve until `stop` is called."""
        if self._runtime:
            await self._runtime.start()
        self._app_state.in_background(self._app_state.reconcile_in_background())
        tasks = [asyncio.create_task(self._uvicorn.serve([self._socket]))]
        if self._runtime:
            tasks.append(asyncio.create_task(self._runtime.serve()))
        try:
            announce()
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            if not self._uvicorn.should_exit:
                self.stop()
            await asyncio.gather(*tasks, self._app_state.closed())

    def stop(self) -> None:
        self._uvicorn.should_exit = True
        self._app_state.close()
        if self._runtime:
            self._runtime.stop()


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = f"Cannot listen on 127.0.0.1:{port}: {str(error.strerror).partition(' (')[0]}."
        raise SchedError(cause, "Choose another port with `--port`, or `--port 0` for a free one.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a reply's body waits 40 ms behind its headers
    return listener
