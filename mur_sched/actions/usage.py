"""What an agent's turns have used, by entry and by day."""

from collections import defaultdict
from datetime import date

from msgspec import Struct
from msgspec.structs import asdict

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.model.entry import Turn
from mur_sched.model.past_times import past_period
from mur_sched.model.text import one_line, plural
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY, is_duration, local
from mur_sched.model.usage import Budget, Tally, format_usd, total_of

DEFAULT_DAYS = 30


class Totals(Struct, kw_only=True):
    """A figure is None where no runner gave it."""

    turns: int
    turns_without_cost: int
    cost_usd: float | None
    input_tokens: int | None
    output_tokens: int | None


class EntryUsage(Totals, kw_only=True):
    entry: str | None  # None for the turns of `send`, `reply` and other agents
    label: str


class DayUsage(Totals, kw_only=True):
    day: date
    cost_by_entry: dict[str, float]


class UsageView(Totals, kw_only=True):
    agent: str
    since: date
    until: date
    budget: Budget | None
    by_entry: list[EntryUsage]  # the dearest first
    by_day: list[DayUsage]  # oldest first, without the days that had no turn
    notes: list[str]


def usage_view(snapshot: AgentSnapshot, since: str | None) -> UsageView:
    first = _first_day(since, snapshot.settings.zone, snapshot.now)
    tallies = snapshot.queries.tallies(first.isoformat())
    by_entry: dict[str, Tally] = defaultdict(Tally)
    by_day: dict[str, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
    for each in tallies:
        by_entry[each.entry] += each.tally
        by_day[each.day][each.entry] += each.tally

    entries = [
        EntryUsage(entry=key or None, label=_label(snapshot, key), **asdict(_totals(tally)))
        for key, tally in by_entry.items()
    ]
    days = [
        DayUsage(
            day=date.fromisoformat(day),
            cost_by_entry={key: each.usage.cost_usd for key, each in parts.items() if each.usage.cost_usd is not None},
            **asdict(_totals(sum(parts.values(), Tally()))),
        )
        for day, parts in by_day.items()
    ]
    total = _totals(total_of(tallies))
    return UsageView(
        agent=snapshot.agent,
        since=first,
        until=local(snapshot.now, snapshot.settings.zone).date(),
        budget=snapshot.settings.budget,
        by_entry=sorted(entries, key=lambda each: (-(each.cost_usd or 0), -each.turns)),
        by_day=days,
        notes=_notes(total, snapshot.settings.budget),
        **asdict(total),
    )


def cost_of_similar_turns(snapshot: AgentSnapshot, timeline: Timeline) -> str:
    """For a review. Empty unless turns with the same runner have lately reported their cost."""
    work = timeline.entry.work
    if not isinstance(work, Turn):
        return ""
    recent = snapshot.queries.tallies(_first_day(None, snapshot.settings.zone, snapshot.now).isoformat())
    mean = total_of(each for each in recent if each.runner == (work.runner or "")).mean_cost
    if mean is None:
        return ""
    words = f"similar turns have cost about {format_usd(mean)} each"
    count = timeline.count(snapshot.now + DEFAULT_DAYS * DAY)
    how_near = "at most" if work.gate else "about"
    return f"{words}, which makes {how_near} {format_usd(mean * count)} in {DEFAULT_DAYS} days" if count > 1 else words


def _first_day(since: str | None, zone: str, now: float) -> date:
    """In a length such as 7d, today counts as one of the days."""
    since = since or f"{DEFAULT_DAYS}d"
    first, _ = past_period(since, None, zone, now)
    return local(min(first + DAY, now) if is_duration(since) else first, zone).date()


def _totals(tally: Tally) -> Totals:
    return Totals(turns=tally.turns, turns_without_cost=tally.turns - tally.priced_turns, **asdict(tally.usage))


def _label(snapshot: AgentSnapshot, entry_id: str) -> str:
    entry = snapshot.profile.entries.get(entry_id)
    if entry:
        return one_line(snapshot.mask.known(entry.label), 60)
    return f"{entry_id} (removed)" if entry_id else "(messages and replies)"


def _notes(total: Totals, budget: Budget | None) -> list[str]:
    if not total.turns_without_cost:
        return []
    note = f"The runner reported no cost for {plural(total.turns_without_cost, 'turn')}."
    if budget and budget.usd_per_day is not None:
        note += " `usd_per_day` cannot bind those, but `turns_per_day` can."
    return [note]
