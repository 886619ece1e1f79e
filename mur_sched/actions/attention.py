"""All that one agent wants of its owner: answers, and a look at what went wrong."""

from contextlib import suppress

from msgspec import Struct

from mur_sched.actions.owner.health.delivery import unsent_findings
from mur_sched.actions.permission_views import PermissionView
from mur_sched.actions.reader import Reader
from mur_sched.actions.trouble import Trouble, troubles_of
from mur_sched.actions.views import Finding, ItemView
from mur_sched.errors import SchedError
from mur_sched.model.questions import SNOOZE
from mur_sched.model.records import InboxItem
from mur_sched.model.times import DAY

_REMINDERS_WAIT_FOR = 2 * DAY  # older ones are only in the inbox
_REMINDERS_SEARCHED = 2000


class Attention(Struct, kw_only=True):
    agent: str
    zone: str
    runtime_alive: bool
    is_paused: bool
    has_runner: bool
    is_readable: bool = False
    is_at_limit: bool = False  # of `max_entries`
    unread: int = 0
    proposals: int = 0
    permissions: list[PermissionView] = []
    reminders: list[ItemView] = []  # the newest of each entry, if that has no answer
    troubles: list[Trouble] = []
    unsent: list[Finding] = []  # deliveries that are stuck or given up, by channel
    running: dict[str, str] = {}  # by entry, the id of its run in flight
    entries: set[str] = set()  # the ids of all of them
    snoozes: set[str] = set()  # and of those that bring a snoozed item back

    @property
    def questions(self) -> int:
        return self.proposals + len(self.permissions) + len(self.reminders)

    @property
    def problems(self) -> int:
        return len(self.troubles) + len(self.unsent) + (0 if self.is_readable else 1)


def attention_of(reader: Reader) -> Attention:
    """As much of it as can be read."""
    settings = reader.readable_profile().settings
    found = Attention(
        agent=reader.name,
        zone=settings.zone,
        runtime_alive=reader.folder.runtime_is_alive(),
        is_paused=settings.is_paused(reader.home.now()),
        has_runner=settings.has_runner,
    )
    with suppress(SchedError):
        with reader.folder.database.read() as queries:
            found.unread = queries.unread_count()
            found.running = {run.entry: run.id for run in queries.open_runs()}
            reminders = queries.newest_reminders(None, _REMINDERS_SEARCHED)
        found.permissions = reader.permissions()
        found.reminders = _unanswered(reader, reminders)
        with reader.snapshot() as snapshot:
            found.entries = set(snapshot.written_entries)
            found.snoozes = {each.id for each in snapshot.written_entries.values() if each.added_by == SNOOZE}
            found.proposals = len(snapshot.proposals)
            found.is_at_limit = len(snapshot.proposed_and_live) >= settings.limits.max_entries
            found.troubles = troubles_of(snapshot)
            found.unsent = [snapshot.mask.fields(finding) for finding in unsent_findings(snapshot)]
        found.is_readable = True
    return found


def _unanswered(reader: Reader, newest_first: list[InboxItem]) -> list[ItemView]:
    oldest = reader.home.now() - _REMINDERS_WAIT_FOR
    newest_by_entry: dict[object, InboxItem] = {}
    for item in newest_first:
        if item.at >= oldest:
            newest_by_entry.setdefault(item.entry or item.id, item)
    return [view for view in reader.item_views(list(newest_by_entry.values())) if view.choices]
