"""Whether a slot that is reached after its time still runs, or is missed."""

from mur_sched.model.times import DAY, HOUR

ON_TIME = 2  # seconds within which a slot is not called late
LONGEST_LATE_LIMIT = 12 * HOUR
ONE_OFF_LATE_LIMIT = DAY


def default_late_limit(gap_to_next_slot: float | None) -> float:
    """For an entry without `late_limit`. A one-off has no next slot."""
    if gap_to_next_slot is None:
        return ONE_OFF_LATE_LIMIT
    return min(gap_to_next_slot / 2, LONGEST_LATE_LIMIT)


def seconds_late(due: int, now: float) -> int:
    """Zero for a slot that is on time."""
    return int(now - due) if now - due > ON_TIME else 0
