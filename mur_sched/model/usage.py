"""What turns have used, and the budget that bounds it. A figure that the runner did not give is None, never a guess."""

from collections.abc import Iterable
from math import ceil
from typing import Literal, TypeVar

from msgspec import Struct

N = TypeVar("N", int, float)

_MOST_AT_ONCE = 4  # under `usd_per_day`, so that turns which are suddenly dear overshoot it by no more than this many


class Usage(Struct, frozen=True, gc=False):
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    def __add__(self, other: "Usage") -> "Usage":
        cost = _sum(self.cost_usd, other.cost_usd)
        return Usage(
            None if cost is None else round(cost, 9),
            _sum(self.input_tokens, other.input_tokens),
            _sum(self.output_tokens, other.output_tokens),
        )


NO_USAGE = Usage()


class Tally(Struct, frozen=True, gc=False):
    """Some turns together. Each attempt counts as one."""

    turns: int = 0
    priced_turns: int = 0  # those whose cost is known
    usage: Usage = NO_USAGE

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.turns + other.turns, self.priced_turns + other.priced_turns, self.usage + other.usage)

    @property
    def mean_cost(self) -> float | None:
        return (
            self.usage.cost_usd / self.priced_turns if self.priced_turns and self.usage.cost_usd is not None else None
        )


class DailyTally(Struct, frozen=True, gc=False):
    day: str  # the agent's calendar day, as an ISO date
    entry: str  # empty for turns that belong to none
    runner: str  # empty for the agent's own
    tally: Tally


class Budget(Struct, frozen=True):
    usd_per_day: float | None = None
    turns_per_day: int | None = None

    def why_spent(self, today: Tally) -> str:
        """Empty while something is left."""
        if self.turns_per_day is not None and today.turns >= self.turns_per_day:
            return f"it has had {today.turns:,} of its {self.turns_per_day:,} turns"
        cost = today.usage.cost_usd or 0
        if self.usd_per_day is not None and cost >= self.usd_per_day:
            return f"its turns have cost {format_usd(cost)} of {format_usd(self.usd_per_day)}"
        return ""

    def decide(self, today: Tally, recent: Tally, running: int) -> Literal["start", "wait", "skip"]:
        """A turn waits while those that are running may yet use up what is left. `recent` shows what one costs."""
        if self.why_spent(today):
            return "skip"
        if self.turns_per_day is not None and today.turns + running >= self.turns_per_day:
            return "wait"
        return "start" if running < self._turns_at_once(today, recent) else "wait"

    def _turns_at_once(self, today: Tally, recent: Tally) -> float:
        if self.usd_per_day is None:
            return float("inf")
        if not recent.turns:
            return 1
        cost = max(today.mean_cost or 0, recent.mean_cost or 0)
        left = self.usd_per_day - (today.usage.cost_usd or 0)
        return ceil(min(left / cost, _MOST_AT_ONCE)) if cost else _MOST_AT_ONCE


def total_of(tallies: Iterable[DailyTally]) -> Tally:
    return sum((each.tally for each in tallies), Tally())


def format_usd(amount: float) -> str:
    return f"${amount:,.2f}" if amount == 0 or amount >= 0.01 else f"${max(amount, 0.0001):.4f}"


def _sum(one: N | None, other: N | None) -> N | None:
    if one is None or other is None:
        return other if one is None else one
    return one + other
