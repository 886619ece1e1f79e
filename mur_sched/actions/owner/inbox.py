"""The owner's inbox: following it as it fills, and marking what was shown."""

from collections.abc import Iterable
from contextlib import suppress

from mur_sched.actions.owner import Owner, reader
from mur_sched.actions.reader import Reader, acting_agent, visible_agents
from mur_sched.actions.views import ItemView
from mur_sched.errors import SchedError, StorageError
from mur_sched.files import version_of
from mur_sched.store.home import Home


def mark_shown(home: Home, items: Iterable[ItemView]) -> None:
    """What an agent reads, the owner has still not seen. A read-only home can still be read."""
    if acting_agent():
        return
    shown: dict[str, list[int]] = {}
    for item in items:
        shown.setdefault(item.agent, []).append(item.id)
    for agent, ids in shown.items():
        with suppress(StorageError):
            Owner(home, agent).mark_read(ids)


class InboxFollower:
    """Follows one agent, or all that there are and will be. It starts `back` items before the end."""

    def __init__(self, home: Home, name: str | None, *, back: int, unread: bool = False) -> None:
        self._home = home
        self._name = name
        self._unread = unread
        self._back: int | None = back
        self._readers: dict[str, Reader] = {name: reader(home, name)} if name else {}
        self._seen: dict[str, tuple[object, int]] = {}

    def new_items(self) -> list[ItemView]:
        """What has come since the last call, oldest first."""
        items = []
        for name in [self._name] if self._name else visible_agents(self._home):
            with suppress(SchedError):  # it is looked at again next time
                items += self._new_items_of(name)
        items.sort(key=lambda item: item.at)
        if self._back:
            items = items[-self._back :]
        self._back = None  # only the first call is limited
        return items

    def _new_items_of(self, name: str) -> list[ItemView]:
        agent_reader = self._readers[name] = self._readers.get(name) or reader(self._home, name)
        version = agent_reader.folder.database.version(), version_of(agent_reader.folder.proposals_path)
        seen_version, last = self._seen.get(name, (None, 0))
        if version == seen_version:
            return []
        items = agent_reader.inbox(after=last, unread=self._unread, limit=self._back)
        self._seen[name] = version, items[-1].id if items else last
        return items
