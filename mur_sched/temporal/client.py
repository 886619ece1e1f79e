"""The Temporal server of a home: connecting to it, and asking whether a queue has a worker."""

import asyncio
import os
import re
from datetime import timedelta
from functools import cache
from pathlib import Path

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest, DescribeTaskQueueResponse
from temporalio.client import Client
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import RetryConfig, RPCError, RPCStatusCode, TLSConfig

from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.files import storage_errors
from mur_sched.model.config import expand_variables
from mur_sched.model.masking import MASK
from mur_sched.model.temporal import Tls
from mur_sched.model.text import one_line
from mur_sched.runs.context import HomeConfig
from mur_sched.store.home import Home
from mur_sched.temporal import UnreachableError
from mur_sched.temporal.signing import runtime_key

_TIMEOUT = timedelta(seconds=5)
_LONGEST_POLL = 75  # the server holds a worker's poll for a minute, and goes on listing a dead worker for five
_UNTAKEN_AFTER = 5  # even a worker with no room for another run takes a workflow task at once
_REFUSALS = (
    RPCStatusCode.NOT_FOUND,
    RPCStatusCode.INVALID_ARGUMENT,
    RPCStatusCode.PERMISSION_DENIED,
    RPCStatusCode.UNAUTHENTICATED,
)


class TemporalClient:
    def __init__(self, home: Home, home_config: HomeConfig, *, retry: RetryConfig | None = None) -> None:
        if home_config.config.temporal is None:
            raise SchedError(
                "A `task_queue` needs a Temporal server, and config.yaml names none.",
                f"Add `temporal: {{address: HOST:PORT}}` to {home.config_path}.",
            )
        self.settings = settings = home_config.config.temporal
        self._api_key = settings.api_key and expand_variables(settings.api_key, home_config.variables)
        self._tls: TLSConfig | bool = bool(self._api_key if settings.tls is None else settings.tls)
        if isinstance(settings.tls, Tls):
            self._tls = _certificates(settings.tls, home.path)
        self._home = home
        self._retry = retry
        self._client: Client | None = None
        self._connecting = asyncio.Lock()

    def signing_key(self) -> str:
        """For the runtime's side only."""
        return runtime_key(self._home)

    async def client(self) -> Client:
        """Once it has connected, it reconnects by itself."""
        async with self._connecting:
            try:
                async with asyncio.timeout(_TIMEOUT.total_seconds()):
                    self._client = self._client or await Client.connect(
                        self.settings.address,
                        namespace=self.settings.namespace,
                        api_key=self._api_key,
                        tls=self._tls,
                        retry_config=self._retry,
                        runtime=_quiet_runtime(),
                    )
            except (RuntimeError, ValueError, TimeoutError) as error:
                raise self._unreachable(str(error)) from None
            return self._client

    async def describe(self, queue: str) -> DescribeTaskQueueResponse:
        client = await self.client()
        request = DescribeTaskQueueRequest(
            namespace=client.namespace,
            task_queue=TaskQueue(name=queue),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
            report_stats=True,
        )
        try:
            return await client.workflow_service.describe_task_queue(request, retry=False, timeout=_TIMEOUT)
        except RPCError as error:
            if error.status not in _REFUSALS:
                raise self._unreachable(error.message) from None
            raise SchedError(
                f"The Temporal server at {self.settings.address} refuses us: {self._reason(error.message)}.",
                "Check `temporal.namespace` and `temporal.api_key` in config.yaml.",
            ) from None

    async def require_worker(self, queue: str, now: float) -> None:
        described = await self.describe(queue)
        is_polled = any(now - poller.last_access_time.seconds < _LONGEST_POLL for poller in described.pollers)
        stats = described.stats
        is_stalled = stats.approximate_backlog_count and stats.approximate_backlog_age.seconds >= _UNTAKEN_AFTER
        if is_stalled or not is_polled:
            raise UnreachableError(
                f"The task queue `{one_line(queue)}` has no worker.",
                Remedy("Start {} on a machine that has this agent.", Command.WORKER.step()),
            )

    def _unreachable(self, error: str) -> UnreachableError:
        return UnreachableError(
            f"The Temporal server at {self.settings.address} cannot be reached.",
            f"Start it, or check `temporal` in config.yaml ({self._reason(error) or 'no answer'}).",
        )

    def _reason(self, error: str) -> str:
        """The innermost message of an error, which the library gives as a nest of Rust values."""
        error = error.replace(self._api_key, MASK) if self._api_key else error
        inner = re.findall(r'(?:message|error): "?([^"{}]+)', error)
        return one_line(inner[-1] if inner else error, 300).rstrip(". ")


def _certificates(tls: Tls, home: Path) -> TLSConfig:
    def read(name: str | None) -> bytes | None:
        if name is None:
            return None
        path = home / os.path.expanduser(name)
        with storage_errors("read", path):
            return path.read_bytes()

    return TLSConfig(
        server_root_ca_cert=read(tls.ca_file),
        domain=tls.server_name,
        client_cert=read(tls.cert_file),
        client_private_key=read(tls.key_file),
    )


@cache
def _quiet_runtime() -> Runtime:
    """The library's own log would land among the lines of `--json`."""
    return Runtime(telemetry=TelemetryConfig(logging=None))
