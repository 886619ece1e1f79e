"""Repeating schedules in words, such as "every other Tuesday at 19:00".

`reading` turns words into a `Phrase`, and `storing` turns that into an entry's fields. `writing` gives the words for a
trigger's `Phrase`. Whatever is written can be read back.
"""

from msgspec import Struct

from mur_sched.model.day_patterns import DayPattern
from mur_sched.model.times import WholeDays
from mur_sched.model.times_of_day import Window
from mur_sched.model.working_days import WorkdayRule


class Phrase(Struct, frozen=True):
    """It has either times of day or an interval."""

    days: DayPattern = DayPattern()
    times: tuple[int, ...] = ()
    interval: int | WholeDays | None = None
    window: Window | None = None
    workdays: WorkdayRule | None = None
