"""What the checker is given and what it answers."""

from collections.abc import Sequence
from datetime import datetime, time

from msgspec import Struct


class Schedule(Struct, frozen=True):
    """A schedule as the times at which it fires, whatever its trigger."""

    firings: Sequence[datetime]  # aware, in the entry's zone and in order: the only one, or up to the first 60
    repeats: bool
    has_more: bool  # there are firings beyond those listed
    interval: int | None  # seconds, if it is a plain interval counted from the moment of acceptance
    is_part: bool  # the proposal is labelled as one part of a request for several things


class Once(Struct, frozen=True):
    at: datetime


class OtherTimeOfDay(Struct, frozen=True):
    """The schedule repeats on the right days, and should do so at this time."""

    at: time


class Repeat(Struct, frozen=True):
    phrase: str  # as `every` takes it: "monday at 09:00"


Correction = Once | OtherTimeOfDay | Repeat


class WordCheck(Struct, frozen=True):
    mismatches: list[str]
    correction: Correction | None = None
