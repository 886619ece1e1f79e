"""Whatever the owner, the clock and the runtime do, the slots accounted for equal the forecast, each once."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from mur_sched.model.errors import SchedError
from tests.harness import Clock, World

TRIGGERS = st.sampled_from(
    [{"cron": cron} for cron in ("*/20 * * * *", "30 1 * * *", "0 0-3 * * *", "15,45 1,2 * * *")]
    + [{"every": "25m"}, {"every": "2h"}, {"in": "50m"}]
)
EXTRAS = st.sampled_from([{}, {"max_runs": 3}, {"for": "5h"}, {"once": True}, {"stagger": "7m"}, {"late_limit": "3h"}])
ENTRY = st.integers(0, 20)


class Accounting(RuleBasedStateMachine):
    """Each change is followed by a forecast. As the clock passes its slots they are owed, and history must pay them."""

    def __init__(self):
        super().__init__()
        self.clock = Clock("2026-10-31T23:10:07-04:00")  # the clocks go back in three hours
        self.world = World(Path(tempfile.mkdtemp()), self.clock)
        self.agent = self.world.create("mur", tz="America/New_York")
        self.forecast, self.owed = {}, {}

    def change(self, action, entry_id=None):
        """The owner's change withdraws slots that no runtime has reached, so the runtime catches up first."""
        self.catch_up()
        try:
            changed = action()
        except SchedError:
            return
        entry_id = entry_id or changed.id
        firings = self.agent.forecast(until="2026-11-06")
        self.forecast[entry_id] = [firing.at for firing in firings if firing.id == entry_id]
        self.owed.setdefault(entry_id, [])

    def entry(self, number):
        return list(self.owed)[number % len(self.owed)]

    @rule(trigger=TRIGGERS, extra=EXTRAS)
    def add(self, trigger, extra):
        self.change(lambda: self.agent.add(message="added", **trigger, **extra))

    @rule(trigger=TRIGGERS, extra=EXTRAS)
    def accept(self, trigger, extra):
        self.change(lambda: self.agent.accept(self.agent.propose(message="asked", **trigger, **extra).id)[0])

    @precondition(lambda self: self.owed)
    @rule(number=ENTRY, change=TRIGGERS | st.sampled_from([{"message": "reworded"}, {"max_runs": 6}]))
    def update(self, number, change):
        self.change(lambda: self.agent.update(self.entry(number), **change))

    @precondition(lambda self: self.owed)
    @rule(number=ENTRY, verb=st.sampled_from(["pause", "resume"]))
    def steer(self, number, verb):
        self.change(lambda: getattr(self.agent, verb)(self.entry(number)), self.entry(number))

    @rule(minutes=st.sampled_from([1, 10, 20, 45, 130, 300, -5, -90]), awake=st.booleans())
    def move_the_clock(self, minutes, awake):
        self.clock.advance(minutes * 60)
        if awake:
            self.catch_up()

    @rule()
    def restart(self):
        self.world.stop()

    def catch_up(self):
        self.world.tick()
        for entry_id, slots in self.forecast.items():
            while slots and slots[0].timestamp() <= self.clock.now:
                self.owed[entry_id].append(slots.pop(0))
            owed = self.owed[entry_id]
            assert len(set(owed)) == len(owed)
            paid = 0
            for run in reversed(self.agent.runs(entry_id)):
                stretch = owed[paid : paid + run.slots]
                assert (stretch[:1], stretch[-1:]) == ([run.due], [run.last_due or run.due])
                paid += run.slots
            assert paid == len(owed)
        assert len(self.agent.results()) == self.agent.outcomes().count("ok")

    def teardown(self):
        try:
            self.catch_up()
        finally:
            self.world.close()
            shutil.rmtree(self.world.path)


TestAccounting = Accounting.TestCase
TestAccounting.settings = settings(max_examples=12, stateful_step_count=25, phases=[Phase.generate])
