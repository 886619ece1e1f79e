"""Which agents a runtime serves: taking their locks, and noticing those that come and go."""

import asyncio
import os
import resource
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from msgspec.structs import replace

from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError, StorageError
from mur_sched.files import Version, version_of
from mur_sched.runtime.served_agent import ServedAgent
from mur_sched.store.home import AgentFolder, Home
from mur_sched.store.locks import AgentLock, LockInfo

_LOCK_INFO_TIMEOUT = 1.0  # a holder writes who it is at once, unless the disk is full


class AlreadyServedError(SchedError):
    def __init__(self, agent: str, lock_info: LockInfo | None) -> None:
        who = f" (process {lock_info.pid})" if lock_info and lock_info.pid else ""
        super().__init__(
            f"A runtime is already running for {agent}{who}.",
            Remedy("Stop it first, or see {}.", Command.STATUS.step()),
        )


class AgentRegistry:
    """`names` are the agents to serve. With none, it is every agent of the home, now and later."""

    def __init__(
        self,
        home: Home,
        names: Collection[str],
        lock_info: LockInfo,
        build: Callable[[AgentFolder, AgentLock], ServedAgent],
    ) -> None:
        self.agents: dict[str, ServedAgent] = {}
        self._home = home
        self._names = set(names)
        self._lock_info = lock_info
        self._build = build
        self._unserved: set[str] = set(names)
        self._listed: Version = None
        self.is_stopping = False  # this ends any wait for a lock

    async def lock_agents(self, *, wait: bool) -> list[SchedError]:
        """Take the locks. Refuses if a named agent, or every agent, cannot be had; returns the other refusals."""
        _allow_a_descriptor_for_each_agent()
        for name in self._names:
            self._home.agent(name)
        self._list()
        refusals = []
        for name in sorted(self._unserved):
            refusal = await self._take_with_retries(name, wait)
            if refusal:
                refusals.append(refusal)
        if refusals and (self._names or not self.agents):
            self.release()
            raise refusals[0]
        return refusals

    def add_new_agents(self) -> None:
        self._list()
        for name in list(self._unserved):
            with suppress(StorageError):
                self._take(name)

    def publish_zone(self, zone: str) -> None:
        """Each lock says which zone the runtime takes for the machine's, so that `status` can compare."""
        if zone != self._lock_info.zone:
            self._lock_info = replace(self._lock_info, zone=zone)
            for agent in self.agents.values():
                agent.lock.write_info(self._lock_info)

    def drop(self, agent: ServedAgent) -> None:
        self.agents.pop(agent.name).lock.release()
        self._unserved.add(agent.name)

    def release(self) -> None:
        while self.agents:
            self.agents.popitem()[1].lock.release()

    def _list(self) -> None:
        if self._names:
            return
        version = version_of(self._home.agents_path)
        if version != self._listed:
            self._listed = version
            with suppress(OSError):
                self._unserved = set(os.listdir(self._home.agents_path)) - self.agents.keys()

    def _take(self, name: str) -> bool:
        """False only if another process has the agent."""
        if not self._home.has(name):
            return True
        folder = AgentFolder(self._home, name)
        lock = AgentLock.take(folder.lock_path, self._lock_info)
        if lock:
            self.agents[name] = self._build(folder, lock)
            self._unserved.discard(name)
        return lock is not None

    async def _take_with_retries(self, name: str, wait: bool) -> SchedError | None:
        """A command holds the lock for an instant to see who has it. A `fire` holds it longer, and is waited for."""
        pid_seen_at = time.monotonic()
        try:
            while not self.is_stopping and not self._take(name):
                lock_info = AgentFolder(self._home, name).lock_info()
                if lock_info is None or lock_info.pid:
                    pid_seen_at = time.monotonic()
                pid_never_written = time.monotonic() - pid_seen_at > _LOCK_INFO_TIMEOUT
                if lock_info and (
                    lock_info.role == "runtime" or self._lock_info.role == "visitor" or pid_never_written
                ):
                    return AlreadyServedError(name, lock_info)
                if lock_info and lock_info.pid and not (wait or self._names):
                    return None  # it is taken up when that has finished
                await asyncio.sleep(0.02)
        except StorageError as error:
            return error
        return None


def _allow_a_descriptor_for_each_agent() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10240 if hard == resource.RLIM_INFINITY else min(hard, 65536)  # macOS takes no more than the former
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
