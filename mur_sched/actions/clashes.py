"""What else fires at about the same time as a schedule: any agent's entries, and the proposals that wait."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from itertools import islice, takewhile

from msgspec import Struct

from mur_sched.actions.firings import scheduled
from mur_sched.actions.reader import Reader
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.errors import SchedError
from mur_sched.model.entry_input import timeline_from_now
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY, MINUTE, to_datetime

NEAR = 10 * MINUTE
HORIZON = 2 * 366 * DAY  # counting slots any further ahead is too slow for a page
_COMPARED_FOR = 7 * DAY
_LEAST_COMPARED = 3  # firings, however far apart they are
MOST_SCHEDULES = 500  # among more, something is near every time, and comparing them all would take seconds


class Clash(Struct, kw_only=True):
    agent: str
    id: str
    title: str
    is_proposal: bool
    at: datetime  # the other one's first firing that is near


class Clashes(Struct):
    found: list[Clash] = []
    not_compared: int = 0  # those that fire several times an hour, and so are near everything


class _Other(Struct, frozen=True):
    agent: str
    id: str
    is_proposal: bool
    timeline: Timeline


class ClashFinder:
    """Keep one for all the schedules of a page, since it works out each day's firings only once."""

    def __init__(self, readers: Iterable[Reader], now: float) -> None:
        self._now = now
        self._others: list[_Other] = []
        self._frequent: list[_Other] = []
        self._firings_by_day: dict[int, list[tuple[int, int]]] = {}
        self._next_slots: dict[int, tuple[float, int | None]] = {}
        for other in _schedules_to_compare(readers):
            (self._frequent if other.timeline.fires_often else self._others).append(other)

    def of_proposal(self, agent: str, proposal_id: str) -> Clashes:
        for other in self._others:
            if other.is_proposal and (other.agent, other.id) == (agent, proposal_id):
                return self.of_timeline(other.timeline, agent, (proposal_id, other.timeline.entry.id))
        return Clashes()

    def of_timeline(self, timeline: Timeline, agent: str, own_ids: Collection[str]) -> Clashes:
        """Soonest first. `own_ids` are the entry and the proposal that this timeline stands for."""
        if timeline.cause != "slot" or timeline.fires_often:
            return Clashes()

        def is_own(other: _Other) -> bool:
            return other.agent == agent and other.id in own_ids

        first_near: dict[int, int] = {}
        for slot in self._compared_slots(timeline):
            for instant, index in self._firings_near(slot):
                first_near.setdefault(index, instant)
        near = ((self._others[index], instant) for index, instant in first_near.items())
        return Clashes(
            found=[_clash(other, instant) for other, instant in near if not is_own(other)],
            not_compared=sum(not is_own(other) for other in self._frequent),
        )

    def _compared_slots(self, timeline: Timeline) -> list[int]:
        slots = list(islice(timeline.upcoming(self._now), _LEAST_COMPARED))
        if slots:
            slots += takewhile(lambda slot: slot < slots[0] + _COMPARED_FOR, timeline.upcoming(slots[-1]))
        return [slot for slot in slots if slot < self._now + HORIZON]

    def _firings_near(self, slot: int) -> list[tuple[int, int]]:
        found = []
        for day in range((slot - NEAR) // DAY, (slot + NEAR) // DAY + 1):
            firings = self._firings_of_day(day)
            found += firings[bisect_left(firings, (slot - NEAR, 0)) : bisect_left(firings, (slot + NEAR + 1, 0))]
        return found

    def _firings_of_day(self, day: int) -> list[tuple[int, int]]:
        """Each instant with the index of what fires then. Days are counted in UTC."""
        if day not in self._firings_by_day:
            firings = []
            for index in range(len(self._others)):
                slot = self._next_slot(index, max(day * DAY - 1, self._now))
                while slot is not None and slot < (day + 1) * DAY:
                    firings.append((slot, index))
                    slot = self._next_slot(index, slot)
            self._firings_by_day[day] = sorted(firings)
        return self._firings_by_day[day]

    def _next_slot(self, index: int, after: float) -> int | None:
        """The slot that ended one day's search is often the first of the next day's."""
        if index in self._next_slots:
            searched_after, slot = self._next_slots[index]
            if searched_after <= after and (slot is None or after < slot):
                return slot
        slot = self._others[index].timeline.next(after)
        self._next_slots[index] = after, slot
        return slot


def _schedules_to_compare(readers: Iterable[Reader]) -> list[_Other]:
    """All of them, or none if there are too many."""
    found: list[_Other] = []
    for reader in readers:
        with suppress(SchedError), reader.snapshot() as snapshot:  # the lists say which agents cannot be read
            if len(found) + len(snapshot.live) + len(snapshot.proposals) > MOST_SCHEDULES:
                return []
            found += _schedules_of(snapshot)
    return found


def _schedules_of(snapshot: AgentSnapshot) -> list[_Other]:
    found = [_Other(snapshot.agent, each.entry.id, False, each) for each in scheduled(snapshot, snapshot.now)]
    for proposal in snapshot.proposals:
        if proposal.entry and not proposal.adjustment:
            timeline = timeline_from_now(snapshot.mask.fields(proposal.entry), snapshot.now)
            found.append(_Other(snapshot.agent, proposal.id, True, timeline))
    return found


def _clash(other: _Other, instant: int) -> Clash:
    entry = other.timeline.entry
    at = to_datetime(instant, entry.zone)
    return Clash(agent=other.agent, id=other.id, title=entry.label, is_proposal=other.is_proposal, at=at)
