"""One transaction on an agent's records. Every run, result and notice is written here, with known secrets masked."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from msgspec.structs import replace

from mur_sched.commands import Command, Remedy
from mur_sched.errors import StorageError
from mur_sched.model.consent import OWNER
from mur_sched.model.daily_notices import was_told_today
from mur_sched.model.destinations import AGENT_PREFIX
from mur_sched.model.entry import Entry, Routing
from mur_sched.model.progress import EntryProgress, progress_for
from mur_sched.model.records import AuditEvent, Delivery, InboxItem, Purpose, Run
from mur_sched.model.text import encodable, truncate
from mur_sched.model.timeline import Timeline, make_timeline
from mur_sched.model.times import MINUTE
from mur_sched.runs.context import AgentContext
from mur_sched.store.database import LOCK_TIMEOUT
from mur_sched.store.queries import Queries

FLOOD_WINDOW = 10 * MINUTE
FLOOD_LIMIT = 20  # notices to channels in one window; the inbox has them all

_DEFAULT_ROUTING = Routing()


class Transaction:
    def __init__(self, queries: Queries, context: AgentContext, now: float) -> None:
        self.queries = queries
        self.context = context
        self.now = round(now, 3)
        self.agent = context.folder.name
        self.profile = context.profile
        self.interface = context.folder.home.interface
        self.finished: list[Run] = []
        self.channels: set[str] = set()  # those that now have something to send
        self.on_commit: list[Callable[[], None]] = []  # what must wait for the commit
        self._mask = lru_cache(1)(context.mask.known)  # a run's output and its inbox item are mostly one text
        self._stored: dict[str, EntryProgress | None] = {}
        self._progress: dict[str, EntryProgress] = {}
        self._activity: float | None = None

    # Progress

    def load_progress(self, ids: Collection[str] | None = None) -> dict[str, EntryProgress]:
        """Read many entries' progress in one query, ahead of their use."""
        found = self.queries.progress(ids)
        self._stored = dict.fromkeys(self.profile.entries if ids is None else ids) | found | self._stored
        return found

    def progress(self, entry_id: str) -> EntryProgress:
        """Change it in place; it is saved when the transaction ends."""
        if entry_id not in self._progress:
            self._progress[entry_id] = replace(self._as_stored(entry_id) or EntryProgress())
        return self._progress[entry_id]

    def timeline(self, entry: Entry, changed_at: float | None = None) -> Timeline:
        """The entry's slots, with its progress brought in step with it. Any change counts from now, or `changed_at`."""
        progress = self._progress.get(entry.id) or self._as_stored(entry.id)
        self._progress[entry.id] = progress = progress_for(entry, progress, changed_at or self.now)
        return make_timeline(entry, progress, self.activity)

    @property
    def activity(self) -> float:
        if self._activity is None:
            self._activity = self.queries.activity(self.now)
        return self._activity

    def note_activity(self, at: float) -> None:
        self._activity = max(self.activity, min(at, self.now))
        self.queries.save_activity(self._activity)

    def _as_stored(self, entry_id: str) -> EntryProgress | None:
        if entry_id not in self._stored:
            self._stored[entry_id] = self.queries.progress([entry_id]).get(entry_id)
        return self._stored[entry_id]

    def save_progress(self) -> dict[str, EntryProgress]:
        """Write those that have changed, and return them. To change one further, ask for it again."""
        changed = {key: progress for key, progress in self._progress.items() if progress != self._stored[key]}
        if changed:
            self.queries.save_progress(changed)
        self._stored |= changed
        self._progress = {}
        return changed

    # Runs and decisions

    def add_run(self, run: Run) -> bool:
        """False, with nothing written, if this run has been recorded before."""
        if not self.queries.add_run(self._masked(run)):
            return False
        self.progress(run.entry).run_count += 1
        if run.phase == "finished":
            self.finished.append(run)
        return True

    def save_run(self, run: Run) -> None:
        self.queries.save_run(self._masked(run))
        if run.phase == "finished":
            self.finished.append(run)

    def _masked(self, run: Run) -> Run:
        run.output = self._mask(run.output)
        run.error = run.error and self._mask(encodable(run.error))
        return run

    def log_event(self, decision: str, subject: str, by: str, summary: str = "", **details: str | None) -> None:
        masked = {name: self._mask(encodable(text)) for name, text in {"summary": summary, **details}.items() if text}
        self.queries.add_event(
            AuditEvent(self.now, decision, subject, by, via=self.interface if by == OWNER else "", **masked)
        )

    # The inbox and the outbox

    def notify(
        self,
        text: str,
        entry: Entry | None = None,
        run: Run | None = None,
        *,
        remedy: Remedy | None = None,
        once: str | None = None,
        avoid: Collection[str] = (),
    ) -> bool:
        """Tell the owner. With `once`, only the first time that this key is given."""
        if once and not self.queries.mark_once(once, self.now):
            return False
        routing = entry.routing if entry else _DEFAULT_ROUTING
        item = self._notice(text, remedy)
        item.reply_to = routing.reply_to
        if entry and entry.id:
            item.entry = entry.id
        if run:
            item.run = run.id
            item.via = run.via
        self.add_notice(item, routing, avoid)
        return True

    def _notice(self, text: str, remedy: Remedy | None) -> InboxItem:
        if remedy is None:
            return InboxItem("notice", self.now, encodable(text))
        whole = encodable(f"{text}\n{remedy.text}")
        return InboxItem("notice", self.now, whole, remedy=remedy.text, steps=remedy.steps)

    def add_notice(self, item: InboxItem, routing: Routing = _DEFAULT_ROUTING, avoid: Collection[str] = ()) -> int:
        # Only a run knows which agents led to it, so no other notice may start a turn.
        channels = tuple(
            channel
            for channel in self.context.router.for_notices(routing)
            if channel not in avoid and (item.run or not channel.startswith(AGENT_PREFIX))
        )
        told = self._count_notice() if channels else 0
        item_id = self.add_to_inbox(item, channels if told <= FLOOD_LIMIT else (), routing.best_effort)
        if told == FLOOD_LIMIT + 1:
            remedy = Remedy("Read them with {}.", Command.INBOX.step(self.agent))
            more = self._notice("There are many more notices. For ten minutes they go only to the inbox.", remedy)
            self.add_to_inbox(replace(more, via=item.via), channels, best_effort=True)
        return item_id

    def is_first_today(self, key: str) -> bool:
        """True once a day for each key: for the notice of a problem that goes on."""
        if was_told_today(self.queries.marked_at(key), self.now):
            return False
        self.queries.unmark(key)
        return self.queries.mark_once(key, self.now)

    def forget_daily(self, key: str) -> None:
        """The problem has ended, so its return is news."""
        self.queries.unmark(key)

    def restart_count_of_notices(self) -> None:
        """The owner is there and answering, so what comes next is no flood."""
        self.queries.save_note("notices", (0, 0))

    def _count_notice(self) -> int:
        began, count = self.queries.note("notices", (0, 0))
        if 0 <= self.now - began < FLOOD_WINDOW:
            count += 1
        else:
            began, count = self.now, 1
        self.queries.save_note("notices", (began, count))
        return int(count)

    def add_to_inbox(self, item: InboxItem, channels: tuple[str, ...], best_effort: bool) -> int:
        item.text = truncate(self._mask(item.text))
        item.card = item.card and truncate(self._mask(encodable(item.card)))
        item_id = self.queries.add_item(item)
        listener = self.context.listeners.get(item.type)
        if listener:
            channels = (*channels, listener)
        for channel in channels:
            if channel.startswith(AGENT_PREFIX) and channel.removeprefix(AGENT_PREFIX) in (self.agent, *item.via):
                continue  # it has passed through that agent already
            self.add_delivery(item_id, channel, item.run, best_effort=best_effort)
        return item_id

    def add_delivery(
        self, item_id: int, channel: str, run: str | None = None, purpose: Purpose = "first", best_effort: bool = False
    ) -> None:
        key = f"{self.agent}.{item_id}.{os.urandom(6).hex()}"
        self.queries.add_delivery(Delivery(key, item_id, channel, run, best_effort, purpose, queued=self.now))
        self.channels.add(channel)


@contextmanager
def open_transaction(
    context: AgentContext, timeout: float = LOCK_TIMEOUT, *, exclusive: bool = False
) -> Iterator[Transaction]:
    """The time is read once the database is ours, since the wait for it can be long."""
    with context.folder.database.write(timeout, exclusive=exclusive) as queries:
        transaction = Transaction(queries, context, context.folder.home.now())
        yield transaction
        transaction.save_progress()
    for step in transaction.on_commit:
        # The change is committed, and must not be reported as refused. A file that is left over is removed later.
        with suppress(StorageError):
            step()
