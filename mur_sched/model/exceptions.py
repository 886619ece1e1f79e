"""An entry's lists of exceptions to its series, `skip` and `also`, as time passes and zones change."""

from mur_sched.errors import SchedError
from mur_sched.model.field_types import MOST_EXCEPTIONS, Values
from mur_sched.model.fields import EXCEPTIONS
from mur_sched.model.instants import Span
from mur_sched.model.times import instant_at, wall_time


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
