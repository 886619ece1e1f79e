"""An entry's lists of exceptions to its series, `skip` and `also`, as time passes and zones change."""

from mur_sched.errors import SchedError
from mur_sched.model.field_types import MOST_EXCEPTIONS, Values
from mur_sched.model.fields import EXCEPTIONS
from mur_sched.model.instants import Span
from mur_sched.model.times import end_of_day, instant_at, local, start_of_day, wall_time
from mur_sched.model.triggers.base import ClockTrigger


def with_exceptions(values: Values, name: str, items: list[Span] | list[int]) -> Values:
    """With these as the list of that name. An empty one is left out."""
    if len(items) > MOST_EXCEPTIONS:
        raise SchedError(f"`{name}` is at its limit of {MOST_EXCEPTIONS} items.", "Use a range, or a pause.")
    others = {key: value for key, value in values.items() if key != name}
    return others | ({name: tuple(items)} if items else {})


def without_past_exceptions(values: Values, until: float) -> Values:
    """Without the skips, extra times and pause that have ended by an instant."""
    values = with_exceptions(values, "skip", [span for span in values.get("skip", ()) if span.last > until])
    values = with_exceptions(values, "also", [instant for instant in values.get("also", ()) if instant > until])
    return {name: value for name, value in values.items() if name != "paused_until" or value > until}


def with_exceptions_in_zone(values: Values, old_zone: str, new_zone: str) -> Values:
    """Where slots keep their wall-clock times in another zone, so do the exceptions to them."""
    if old_zone == new_zone or values.keys().isdisjoint(EXCEPTIONS):
        return values
    slots_move = not values.keys().isdisjoint(("cron", "rrule", "between", "starts"))

    def moved(instant: int) -> int:
        return instant_at(wall_time(instant, old_zone), new_zone)

    skips = [
        Span(moved(span.first), moved(span.last)) if slots_move or span.days(old_zone) else span
        for span in values.get("skip", ())
    ]
    extras = [moved(instant) if slots_move else instant for instant in values.get("also", ())]
    return with_exceptions(with_exceptions(values, "skip", skips), "also", extras)


def moves_in(values: Values) -> dict[Span, int]:
    """Each skip that is half of a move, with the time that it was moved to.

    A profile does not say which belong together, so each further time goes with the nearest skipped instant.
    """
    extras = values.get("also", ())
    sources = [span for span in values.get("skip", ()) if span.first == span.last and span.first not in extras]
    moves: dict[Span, int] = {}
    for _, source, target in sorted((abs(span.first - each), span, each) for span in sources for each in extras):
        if source not in moves and target not in moves.values():
            moves[source] = target
    return moves


def with_exceptions_retimed(values: Values, old: ClockTrigger, new: ClockTrigger, zone: str, since: int) -> Values:
    """A skipped instant follows its day's one slot to its new time. Otherwise it goes, and so does its move."""
    moves = moves_in(values)
    skips = []
    extras = list(values.get("also", ()))
    for span in values.get("skip", ()):
        is_of_the_old_series = span.first == span.last and old.count(span.first - 1, span.last, since)
        if not is_of_the_old_series or new.count(span.first - 1, span.last, since):
            skips.append(span)
            continue
        day = local(span.first, zone).date()
        before_day, end = start_of_day(day, zone) - 1, end_of_day(day, zone)
        slot = new.nth(1, before_day, since)
        if slot and old.count(before_day, end, since) == new.count(before_day, end, since) == 1:
            if moves.get(span) == slot:
                extras.remove(slot)  # the whole series has followed that one move
            else:
                skips.append(Span(slot, slot))
        elif span in moves:
            extras.remove(moves[span])
    return with_exceptions(with_exceptions(values, "skip", skips), "also", extras)
