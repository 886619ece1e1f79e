"""A change that only skips, moves or pauses. The owner reviews it as one sentence."""

from typing import Any

from msgspec import Struct

from mur_sched.model.entry import Entry
from mur_sched.model.field_types import Values
from mur_sched.model.fields import EXCEPTIONS, PROVENANCE
from mur_sched.model.instants import Span
from mur_sched.model.text import one_line
from mur_sched.model.time_text import format_day_and_time, format_end_of_pause, format_span

_NOT_COMPARED = (*PROVENANCE, "asked_for")


class Adjustment(Struct, frozen=True, kw_only=True):
    skipped: tuple[Span, ...] = ()
    unskipped: tuple[Span, ...] = ()
    added: tuple[int, ...] = ()
    dropped: tuple[int, ...] = ()
    paused_until: int | None = None

    def has_lapsed(self, now: float) -> bool:
        """It is too late to do all that it says. Half of a move would lose an occurrence, or fire it twice."""
        instants = [*(span.last for span in self.skipped), *self.added, *self.dropped, self.paused_until]
        return any(instant is not None and instant <= now for instant in instants)

    def describe(self, entry: Entry, now: float) -> str:
        """Such as `Skip Stand-up on Mon 11 Jan`."""
        label, zone = one_line(entry.label, 60), entry.zone
        gone = [*self.skipped, *(Span(instant, instant) for instant in self.dropped)]
        new = [*self.unskipped, *(Span(instant, instant) for instant in self.added)]
        if len(gone) == len(new) == 1 and all(span.first == span.last for span in (*gone, *new)):
            source, target = (format_day_and_time(span.first, zone, now) for span in (*gone, *new))
            sentences = [f"Move {label} from {source} to {target}"]
        else:
            sentences = [f"Skip {label} {format_span(span, zone, now)}" for span in gone]
            sentences += [f"Stop skipping {label} {format_span(span, zone, now)}" for span in self.unskipped]
            sentences += [f"Also fire {label} on {format_day_and_time(each, zone, now)}" for each in self.added]
        if self.paused_until:
            sentences.append(f"Pause {label} {format_end_of_pause(self.paused_until, zone, now)}")
        return ". ".join(sentences)


def adjustment_between(old: Values, new: Values) -> Adjustment | None:
    """None if nothing changes, or if more changes than an adjustment can say."""
    changed = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
    changed -= set(_NOT_COMPARED)
    if changed == {"at"} and "at" in old and "at" in new:
        return Adjustment(dropped=(old["at"],), added=(new["at"],))
    is_paused_anew = "paused_until" in changed and "paused_until" in new
    if is_paused_anew:
        changed -= {"paused_until"} if new.get("enabled") is False else {"paused_until", "enabled"}
    if not changed <= set(EXCEPTIONS):
        return None

    def only_in(one: Values, other: Values, name: str) -> tuple[Any, ...]:
        return tuple(item for item in one.get(name, ()) if item not in other.get(name, ()))

    adjustment = Adjustment(
        skipped=only_in(new, old, "skip"),
        unskipped=only_in(old, new, "skip"),
        added=only_in(new, old, "also"),
        dropped=only_in(old, new, "also"),
        paused_until=new["paused_until"] if is_paused_anew else None,
    )
    return None if adjustment == Adjustment() else adjustment
