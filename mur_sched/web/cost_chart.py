"""The bars of the chart of cost: one for each day, with a part for each of the dearest entries."""

from datetime import date, timedelta

from msgspec import Struct

from mur_sched.actions.usage import UsageView

COLOURS = 5  # the entries past these share one more


class Part(Struct):
    label: str
    colour: int
    cost: float
    top: float  # in percent of the chart's height, from its top
    height: float


class Bar(Struct):
    day: date
    parts: list[Part]


def bars(usage: UsageView) -> list[Bar]:
    days = {each.day: each for each in usage.by_day}
    highest = max((each.cost_usd or 0 for each in usage.by_day), default=0)
    dearest = usage.by_entry[:COLOURS]
    found = []
    for offset in range((usage.until - usage.since).days + 1):
        day = usage.since + timedelta(offset)
        costs = dict(days[day].cost_by_entry) if day in days else {}
        labelled = [(each.label, costs.pop(each.entry or "", 0)) for each in dearest]
        parts = []
        top = 100.0
        for colour, (label, cost) in enumerate([*labelled, ("other entries", sum(costs.values()))]):
            if cost:
                height = 100 * cost / highest
                top -= height
                parts.append(Part(label, colour, cost, top, height))
        found.append(Bar(day, parts))
    return found
