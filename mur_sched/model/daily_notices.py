"""The rule for a problem that goes on: the owner is told of it once a day."""

from mur_sched.model.times import DAY


def was_told_today(told_at: float | None, now: float) -> bool:
    """A time in the future counts too, so a clock that is set back a little repeats nothing."""
    return told_at is not None and abs(now - told_at) < DAY
