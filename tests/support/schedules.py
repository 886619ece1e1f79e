"""A schedule's slots and words, straight from the model."""

from itertools import islice

from mur_sched.model.describe import schedule_words
from mur_sched.model.entry import build_entry
from mur_sched.model.entry_input import resolve_shorthands, timeline_from_now
from mur_sched.model.field_values import to_profile
from mur_sched.model.settings import Settings
from mur_sched.model.times import local
from tests.support.harness import at


class Schedule:
    """As if it were added at `now`, which is a time with an offset, or an instant."""

    def __init__(self, now="2027-01-02T10:00+08:00", zone="Asia/Taipei", country=None, **request):
        self.now = at(now).timestamp() if isinstance(now, str) else now
        self.zone = zone
        settings = Settings(zone, holidays=country)
        self.values = resolve_shorthands({"message": "x", **request}, settings, self.now)
        self.timeline = timeline_from_now(build_entry("x", self.values, settings), self.now)

    @property
    def stored(self):
        return {name: value for name, value in to_profile(self.values, self.zone).items() if name != "message"}

    @property
    def words(self):
        return schedule_words(self.timeline, self.now)

    def slots(self, count):
        return list(islice(self.timeline.upcoming(self.now), count))

    def times(self, count):
        return [f"{local(slot, self.zone):%Y-%m-%d %H:%M}" for slot in self.slots(count)]
