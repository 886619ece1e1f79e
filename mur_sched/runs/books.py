"""One transaction on an agent's records. Every run, result and notice is written here, with known secrets masked."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from msgspec.structs import replace

from mur_sched.model.destinations import AGENT_PREFIX
from mur_sched.model.entry import Entry, Routing
from mur_sched.model.errors import StorageError
from mur_sched.model.facts import Facts, reconciled
from mur_sched.model.records import Decision, Delivery, Item, Run
from mur_sched.model.text import cut, encodable
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import MINUTE
from mur_sched.runs.context import Context
from mur_sched.store.ledger import Ledger
from mur_sched.store.state import PATIENCE

FLOOD_WINDOW = 10 * MINUTE
FLOOD_LIMIT = 20  # notices to channels in one window; the inbox has them all

_DEFAULT_ROUTING = Routing()


class Books:
    def __init__(self, ledger: Ledger, context: Context, now: float) -> None:
        self.ledger, self.context, self.now = ledger, context, round(now, 3)
        self.agent, self.profile = context.folder.name, context.profile
        self.finished: list[Run] = []
        self.channels: set[str] = set()  # those that now have something to send
        self.afterwards: list[Callable[[], None]] = []  # what must wait for the commit
        self._mask = lru_cache(1)(context.mask.known)  # a run's output and its inbox item are mostly one text
        self._stored: dict[str, Facts | None] = {}
        self._facts: dict[str, Facts] = {}
        self._activity: float | None = None

    # Facts

    def load(self, ids: Collection[str] | None = None) -> dict[str, Facts]:
        """Read many entries' facts in one query, ahead of their use."""
        found = self.ledger.facts(ids)
        self._stored = dict.fromkeys(self.profile.entries if ids is None else ids) | found | self._stored
        return found

    def facts(self, entry_id: str) -> Facts:
        """Change them in place; they are saved when the transaction ends."""
        if entry_id not in self._facts:
            self._facts[entry_id] = replace(self._as_stored(entry_id) or Facts())
        return self._facts[entry_id]

    def timeline(self, entry: Entry, changed_at: float | None = None) -> Timeline:
        """The entry's slots, with its facts brought in step with it. Any change counts from now, or `changed_at`."""
        facts = self._facts.get(entry.id) or self._as_stored(entry.id)
        self._facts[entry.id] = facts = reconciled(entry, facts, changed_at or self.now)
        return Timeline(entry, facts, self.activity)

    @property
    def activity(self) -> float:
        if self._activity is None:
            self._activity = self.ledger.activity(self.now)
        return self._activity

    def note_activity(self, at: float) -> None:
        self._activity = max(self.activity, min(at, self.now))
        self.ledger.save_activity(self._activity)

    def _as_stored(self, entry_id: str) -> Facts | None:
        if entry_id not in self._stored:
            self._stored[entry_id] = self.ledger.facts([entry_id]).get(entry_id)
        return self._stored[entry_id]

    def save_facts(self) -> dict[str, Facts]:
        """Write those that have changed, and return them. Ask for facts again after this, to change them further."""
        changed = {key: facts for key, facts in self._facts.items() if facts != self._stored[key]}
        if changed:
            self.ledger.save_facts(changed)
        self._stored |= changed
        self._facts = {}
        return changed

    # Runs and decisions

    def add_run(self, run: Run) -> bool:
        """False, with nothing written, if this run has been recorded before."""
        if not self.ledger.add_run(self._masked(run)):
            return False
        self.facts(run.entry).history += 1
        if run.phase == "finished":
            self.finished.append(run)
        return True

    def save_run(self, run: Run) -> None:
        self.ledger.save_run(self._masked(run))
        if run.phase == "finished":
            self.finished.append(run)

    def _masked(self, run: Run) -> Run:
        run.output, run.error = self._mask(run.output), run.error and self._mask(encodable(run.error))
        return run

    def decide(self, decision: str, subject: str, by: str, summary: str = "", **details: str | None) -> None:
        masked = {name: self._mask(encodable(text)) for name, text in {"summary": summary, **details}.items() if text}
        self.ledger.add_decision(Decision(self.now, decision, subject, by, **masked))

    # The inbox and the outbox

    def result(self, entry: Entry, run: Run, text: str) -> None:
        routing = entry.routing
        item = Item("result", self.now, text, run.entry or None, run.id, routing.reply_to, late=run.late, via=run.via)
        # The answer to `send` is printed where it was asked for.
        self._post(item, () if run.cause == "send" else self.context.for_results(routing), routing.best_effort)

    def notice(
        self,
        text: str,
        entry: Entry | None = None,
        run: Run | None = None,
        *,
        once: str | None = None,
        proposal: str | None = None,
        is_abridged: bool = False,
        avoid: Collection[str] = (),
    ) -> bool:
        """Tell the owner. With `once`, only the first time that this key is given."""
        if once and not self.ledger.first_time(once, self.now):
            return False
        routing = entry.routing if entry else _DEFAULT_ROUTING
        item = Item("notice", self.now, encodable(text), reply_to=routing.reply_to)
        item.proposal, item.is_abridged = proposal, is_abridged
        item.entry = entry.id or None if entry else None
        item.run, item.via = (run.id, run.via) if run else (None, ())
        # Only a run knows which agents led to it, so no other notice may start a turn.
        channels = tuple(
            channel
            for channel in self.context.for_notices(routing)
            if channel not in avoid and (run or not channel.startswith(AGENT_PREFIX))
        )
        told = self._count_notice() if channels else 0
        self._post(item, channels if told <= FLOOD_LIMIT else (), routing.best_effort)
        if told == FLOOD_LIMIT + 1:
            more = f"There are many more notices. For ten minutes they go only to `mur-sched inbox {self.agent}`."
            self._post(Item("notice", self.now, more, via=item.via), channels, best_effort=True)
        return True

    def _count_notice(self) -> int:
        began, count = self.ledger.note("notices", (0, 0))
        began, count = (began, count + 1) if 0 <= self.now - began < FLOOD_WINDOW else (self.now, 1)
        self.ledger.save_note("notices", (began, count))
        return int(count)

    def _post(self, item: Item, channels: tuple[str, ...], best_effort: bool) -> None:
        item.text = cut(self._mask(item.text))
        item_id = self.ledger.add_item(item)
        if listener := self.context.listeners.get(item.type):
            channels = (*channels, listener)
        for channel in channels:
            if channel.startswith(AGENT_PREFIX) and channel.removeprefix(AGENT_PREFIX) in (self.agent, *item.via):
                continue  # it has passed through that agent already
            key = f"{self.agent}.{item_id}.{os.urandom(6).hex()}"
            self.ledger.add_delivery(Delivery(key, item_id, channel, item.run, best_effort, queued=self.now))
            self.channels.add(channel)


@contextmanager
def open_books(context: Context, patience: float = PATIENCE, *, exclusive: bool = False) -> Iterator[Books]:
    """The time is read once the database is ours, since the wait for it can be long."""
    with context.folder.database.write(patience, exclusive=exclusive) as ledger:
        books = Books(ledger, context, context.folder.home.now())
        yield books
        books.save_facts()
    for step in books.afterwards:
        # The change is committed, and must not be reported as refused. A file that is left over is removed later.
        with suppress(StorageError):
            step()
