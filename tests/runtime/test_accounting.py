"""Whatever the owner, the agent, the clock and the runtime do, each slot has its record, and none is lost unheard.

For a longer search, set ACCOUNTING_EXAMPLES.
"""

import os
import shutil
import tempfile
from collections import Counter
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from mur_sched.actions.owner import agents
from mur_sched.actions.owner.standing_grants import set_standing_grants
from mur_sched.errors import SchedError
from mur_sched.runs.budget import OVER_BUDGET
from tests.support.harness import Clock, World

REPEATS = [{"cron": cron} for cron in ("*/20 * * * *", "30 1 * * *", "0 0-3 * * *", "15,45 1,2 * * *")]
REPEATS += [
    {"rrule": "FREQ=DAILY;BYHOUR=0,1,2,3;BYMINUTE=10,40;COUNT=5"},
    {"every": "40m", "between": "23:30-03:00"},
    {"every": "day at 1:30 and 2:05", "tz": "local"},
    {"every": "1d", "starts": "2026-11-01T01:20"},
    {"cron": "0 0-3 * * *", "workdays": "after"},
    {"in": "50m", "also": "2026-11-01T03:10", "tz": "local"},
]
TRIGGERS = st.sampled_from([*REPEATS, {"every": "25m"}, {"every": "2h"}, {"in": "50m"}, {"in": "8m"}])
EXTRAS = st.sampled_from([{}, {"max_runs": 3}, {"for": "5h"}, {"once": True}, {"stagger": "7m"}, {"late_limit": "3h"}])
EXTRAS |= st.just({"nag": "10m", "deliver": "phone"})
DEFAULTS = st.sampled_from(["{}", "{stagger: 30m}", "{late_limit: 1m, retries: 2}", "{stagger: 3m, workdir: /tmp}"])
ENTRY = st.integers(0, 20)
SOON = st.sampled_from([7, 33, 140])
ASKERS = st.sampled_from(["owner", "owner", "agent", "agent, and the owner answers late"])
IDLE_GAP = 30 * 60


class Accounting(RuleBasedStateMachine):
    """Each change is followed by a forecast. As the clock passes its slots they are owed, and history must pay them."""

    def __init__(self):
        super().__init__()
        self.clock = Clock("2026-10-31T23:10:07-04:00")  # the clocks go back in three hours
        self.world = World(Path(tempfile.mkdtemp()), self.clock)
        self.agent = self.world.create("mur", tz="America/New_York")
        self.texts = {}  # of each timed entry that was ever granted, by id
        self.idle = []
        self.forecast, self.owed = {}, {}
        self.ended_by_owner = set()
        self.lost_runs, self.lost_inbox = set(), []
        self.count = 0
        self.sent, self.done = Counter(), set()  # items, by their number and time
        self.world.host["channels"], self.world.home.hosted_channels = {"phone": self.receive}, ["phone"]
        self.sent_when_done = []

    async def receive(self, message):
        item = message.item, message.at
        self.sent[item] += 1
        if item in self.done and self.sent[item] > 1:
            self.sent_when_done.append(message)

    @initialize(defaults=DEFAULTS)
    def set_up(self, defaults):
        turns = ("runners: {last_line: {command: [tail, -n1]}}", "sandbox: 'off'", "budget: {turns_per_day: 3}")
        self.agent.set(f"defaults: {defaults}", *turns)
        set_standing_grants(self.agent.owner, on=["reminders"])

    def new_text(self):
        self.count += 1
        return f"<text {self.count}>"

    def entry(self, number):
        return list(self.texts)[number % len(self.texts)]

    def change(self, action):
        """No runtime need have caught up before it: what was due by then is owed all the same."""
        self.note_what_is_owed()
        try:
            changed = action()
        except SchedError:
            changed = None
        firings = self.agent.forecast(until="2026-11-08")
        for view in self.agent.entries():
            self.texts[view.id] = view.message
            self.owed.setdefault(view.id, [])
        self.forecast = {key: [each.at for each in firings if each.id == key] for key in self.texts}
        return changed

    @rule(trigger=TRIGGERS, extra=EXTRAS)
    def add(self, trigger, extra):
        self.change(lambda: self.agent.add(message=self.new_text(), **trigger, **extra))

    @rule(trigger=TRIGGERS, extra=EXTRAS)
    def add_a_turn(self, trigger, extra):
        self.change(lambda: self.agent.add(message=self.new_text(), runner="last_line", **trigger, **extra))

    @rule(trigger=TRIGGERS, extra=EXTRAS)
    def accept(self, trigger, extra):
        self.change(lambda: self.agent.accept(self.agent.propose(message=self.new_text(), **trigger, **extra).id))

    @rule(span=st.sampled_from(["8m", "50m"]))
    def ask_under_a_standing_grant(self, span):
        self.change(lambda: (self.agent.propose(message=self.new_text(), in_=span), self.world.tick()))

    @rule(owner_corrects=st.booleans())
    def ask_for_another_time_than_was_said(self, owner_corrects):
        text = self.new_text()
        proposal = self.agent.propose(message=text, in_="8m", asked_for="remind me in 50 minutes")
        self.change(self.world.tick)
        assert text not in self.texts.values()  # no standing grant took it
        if owner_corrects:
            self.change(lambda: self.agent.accept(self.agent.use_suggestion(proposal.id).id))
        else:
            self.change(lambda: self.agent.decline(proposal.id))

    @precondition(lambda self: len(self.idle) < 2)
    @rule()
    def add_an_idle_trigger(self):
        self.idle.append(self.agent.add(after_secs=IDLE_GAP, message="idle").id)

    @rule()
    def touch(self):
        self.agent.side.touch()

    @precondition(lambda self: self.texts)
    @rule(number=ENTRY, change=TRIGGERS | st.just({"max_runs": 6}) | st.just({"asked_for": "reworded"}))
    def update(self, number, change):
        entry_id = self.entry(number)
        if self.change(lambda: self.agent.update(entry_id, **change)) and "asked_for" not in change:
            self.ended_by_owner.add(entry_id)

    @precondition(lambda self: self.texts)
    @rule(number=ENTRY, trigger=TRIGGERS, owner_accepts=st.booleans())
    def replace(self, number, trigger, owner_accepts):
        entry_id = self.entry(number)
        before = {view.id: view.fields for view in self.agent.entries()}.get(entry_id)

        def propose():
            proposal = self.agent.propose(replaces=entry_id, **trigger)
            if owner_accepts:
                self.agent.accept(proposal.id)
                self.ended_by_owner.add(entry_id)
            else:
                self.world.tick()
                self.agent.decline(*(each.id for each in self.agent.proposals()))

        self.change(propose)
        if before and not owner_accepts and before.get("added_by") != "standing-grant":
            assert self.agent.entry(entry_id).fields == before

    @precondition(lambda self: self.texts)
    @rule(number=ENTRY, verb=st.sampled_from(["pause", "resume", "remove", "restore"]))
    def steer(self, number, verb):
        entry_id = self.entry(number)
        if self.change(lambda: getattr(self.agent, verb)(entry_id)) and verb == "remove":
            self.ended_by_owner.add(entry_id)

    @precondition(lambda self: self.texts)
    @rule(number=ENTRY, verb=st.sampled_from(["pause", "cancel"]))
    def steer_as_the_agent(self, number, verb):
        self.change(lambda: getattr(self.agent.side, verb)(self.entry(number)))

    @precondition(lambda self: self.texts)
    @rule(number=ENTRY, verb=st.sampled_from(["skip", "undo", "move", "pause"]), minutes=SOON, asker=ASKERS)
    def adjust(self, number, verb, minutes, asker):
        entry_id, time = self.entry(number), self.time_in(minutes)
        arguments = {"skip": {}, "undo": {"undo": True}, "move": {"to": time}, "pause": {"until": time}}[verb]
        verb = verb.replace("undo", "skip")
        if asker == "owner":
            self.change(lambda: getattr(self.agent, verb)(entry_id, **arguments))
            return
        proposal = self.change(lambda: getattr(self.agent.side, f"propose_{verb}")(entry_id, **arguments))
        if proposal and asker == "agent, and the owner answers late":
            self.clock.advance(15 * 60)
        if proposal and not self.change(lambda: self.agent.accept(proposal.id)):
            self.change(lambda: self.agent.decline(proposal.id))

    @rule(number=ENTRY, choice=st.sampled_from(["done", "snooze 10m", "snooze 1h", "done, says the agent"]))
    def answer(self, number, choice):
        items = [item for item in self.agent.inbox() if item.type == "result" and item.text != "idle"]
        if not items:
            return
        item = items[number % len(items)]
        if choice == "done, says the agent":
            self.change(lambda: (self.agent.side.done(item.entry), self.world.tick()))
            return
        answered = self.change(lambda: self.agent.answer(item.id, choice))
        assert (answered is None) == (item.answer == "done")
        if answered and choice == "done":
            self.done.add((item.id, item.at))

    @rule(minutes=SOON)
    def pause_the_whole_agent_for_a_time(self, minutes):
        self.change(lambda: self.agent.pause(until=self.time_in(minutes)))

    @precondition(lambda self: self.texts)
    @rule(number=ENTRY, minutes=SOON)
    def pause_all_but_one_for_a_time(self, number, minutes):
        self.change(lambda: self.agent.pause_all_except([self.entry(number)], until=self.time_in(minutes)))

    @rule(zone=st.sampled_from(["America/New_York", "America/Chicago", "America/Halifax"]))
    def travel(self, zone):
        self.change(lambda: agents.update(self.world.home, "mur", tz=zone))

    def time_in(self, minutes):
        return datetime.fromtimestamp(self.clock.now + minutes * 60, UTC).isoformat()

    @rule(verb=st.sampled_from(["pause", "resume", "resume", "prune"]))
    def steer_the_whole_agent(self, verb):
        self.change(getattr(self.agent, verb))

    @rule(minutes=st.sampled_from([1, 10, 20, 45, 130, 300]), awake=st.booleans())
    def let_time_pass(self, minutes, awake):
        self.clock.advance(minutes * 60)
        if awake:
            self.catch_up()

    @rule(minutes=st.sampled_from([5, 90]))
    def set_the_clock_back(self, minutes):
        self.catch_up()
        self.clock.advance(-minutes * 60)
        self.change(self.world.tick)

    @rule()
    def restart(self):
        self.world.stop()

    @rule()
    def lose_the_database(self):
        self.catch_up()
        self.lost_runs |= {run.id for run in self.agent.runs() if run.outcome == "ok"}
        self.lost_inbox += self.agent.inbox()
        self.agent.folder.database.path.unlink()
        self.owed = {key: [] for key in self.owed}
        self.clock.advance(6)
        self.change(self.world.tick)

    def note_what_is_owed(self):
        for entry_id, slots in self.forecast.items():
            while slots and slots[0].timestamp() <= self.clock.now:
                self.owed[entry_id].append(slots.pop(0))

    def catch_up(self):
        self.world.tick()
        self.note_what_is_owed()
        runs = self.agent.runs()[::-1]
        for entry_id, owed in self.owed.items():
            self.check_that_history_pays(owed, [run for run in runs if run.entry == entry_id])
        delivered = [run for run in runs if run.outcome == "ok"]
        over_budget = {run.id for run in runs if run.error == OVER_BUDGET}
        results = [item for item in self.agent.inbox() if item.type == "result" and item.run not in over_budget]
        assert len(results) == len(delivered)
        assert all(day.turns <= 3 for day in self.agent.usage("2026-10-01").by_day)
        assert self.lost_runs.isdisjoint(run.id for run in delivered)
        for entry_id in self.idle:
            firings = sorted(run.due.timestamp() for run in runs if run.entry == entry_id)
            assert all(later - earlier >= 60 for earlier, later in pairwise(firings))
        self.check_that_no_reminder_was_lost_unheard(runs)
        assert self.sent_when_done == [] and max(self.sent.values(), default=0) <= 13

    def check_that_history_pays(self, owed, runs):
        """The one record that no forecast owes is that of a one-off whose time came in a pause."""
        paid = 0
        for run in (run for run in runs if run.error != "It was paused at the time."):
            stretch = owed[paid : paid + run.slots]
            assert (stretch[:1], stretch[-1:]) == ([run.due], [run.last_due or run.due])
            paid += run.slots
        assert paid == len(owed)

    def check_that_no_reminder_was_lost_unheard(self, runs):
        """One that was granted is still to come, or was delivered, or the owner was told why not, or ended it."""
        heard = "\n".join(item.text for item in (*self.lost_inbox, *self.agent.inbox()) if not item.proposal)
        live = {view.id for view in self.agent.entries() if view.state.is_live}
        for entry_id, text in self.texts.items():
            assert entry_id in live or entry_id in self.ended_by_owner or text in heard, (text, heard)
        for run in runs:
            if run.error == OVER_BUDGET:
                assert "has spent today's budget" in heard
            elif run.outcome in ("missed", "skipped"):
                assert self.texts[run.entry] in heard

    def teardown(self):
        try:
            self.catch_up()
        finally:
            self.world.close()
            shutil.rmtree(self.world.path)


TestAccounting = Accounting.TestCase
TestAccounting.settings = settings(
    max_examples=int(os.environ.get("ACCOUNTING_EXAMPLES", "25")), stateful_step_count=30, phases=[Phase.generate]
)
