"""Every slot ends in one recorded outcome, whatever the clock and the runtime do."""

import pytest

from tests.support.harness import at


def dues(agent):
    return [run.due for run in reversed(agent.runs())]


def test_reminder_is_delivered_as_it_is_with_no_model_call(world, agent):
    async def runner(request):
        raise AssertionError("a reminder needs no model")

    world.use_runner(runner)
    agent.add(cron="0 9 * * *", message="Drink water", kind="reminder")

    world.tick("2026-09-01T08:59:59+00:00")
    assert agent.runs() == []
    world.tick("2026-09-01T09:00:00+00:00")
    world.tick("2026-09-01T09:00:00.5+00:00")

    assert agent.outcomes() == ["ok"]
    assert agent.results() == ["Drink water"]


def test_slot_just_missed_runs_once_marked_late(world, agent):
    agent.add(cron="0 21 * * *", message="evening")
    world.tick("2026-09-01T20:59:00+00:00")
    world.stop()

    world.tick("2026-09-01T21:00:21+00:00")

    assert [(run.outcome, run.late) for run in agent.runs()] == [("ok", True)]


def test_morning_entry_runs_late_when_the_lid_opens(world, agent):
    agent.add(cron="0 8 * * *", message="morning")
    world.tick("2026-09-01T23:00:00+00:00")

    world.tick("2026-09-02T08:30:00+00:00")

    assert [(run.due, run.late) for run in agent.runs()] == [(at("2026-09-02T08:00+00:00"), True)]


@pytest.mark.parametrize(("back", "slots"), [("2026-09-02T10:57+00:00", 1), ("2026-09-05T10:57+00:00", 4)])
def test_evening_entry_does_not_act_in_the_morning(world, agent, back, slots):
    agent.add(cron="30 19 * * 1-5", message="lock the door")

    world.tick(back)

    assert [(run.outcome, run.slots) for run in agent.runs()] == [("missed", slots)]
    assert agent.results() == []
    assert len(agent.notices()) == 1
    assert "lock the door" in agent.notices()[0]


def test_a_year_of_downtime_is_one_missed_record_and_one_late_run(world, agent):
    agent.add(cron="* * * * *", message="tick", tz="America/New_York")

    world.tick("2027-09-01T08:00:10+00:00")

    ran, missed = agent.runs()
    assert (missed.due, missed.last_due) == (at("2026-09-01T08:01+00:00"), at("2027-09-01T07:59+00:00"))
    assert missed.slots == 365 * 1440 - 1
    assert (ran.outcome, ran.due) == ("ok", at("2027-09-01T08:00+00:00"))
    assert agent.notices() == []


def test_daily_entry_fires_once_when_its_hour_repeats(world, agent, clock):
    clock.move_to("2026-11-01T00:00-04:00")
    agent.add(cron="30 1 * * *", tz="America/New_York", message="rotate logs")

    for moment in ["01:30-04:00", "01:10-05:00", "01:30-05:00"]:
        world.tick(f"2026-11-01T{moment}")

    assert dues(agent) == [at("2026-11-01T01:30-04:00")]


def test_time_in_the_spring_gap_fires_when_the_gap_ends(world, agent, clock):
    clock.move_to("2026-03-08T00:00-05:00")
    agent.add(cron="30 2 * * *", tz="America/New_York", message="backup")

    world.tick("2026-03-08T03:00-04:00")

    assert [(run.due, run.late) for run in agent.runs()] == [(at("2026-03-08T03:00-04:00"), False)]


def test_one_off_does_not_fire_again_a_year_later(world, agent):
    agent.add(cron="0 10 1 9 *", once=True, message="pills")
    world.tick("2026-09-01T10:00+00:00")
    world.stop()

    world.tick("2027-09-01T10:00+00:00")

    assert agent.outcomes() == ["ok"]
    assert agent.entry(0).state == "done"


def test_one_off_runs_up_to_a_day_late_and_then_expires_with_its_message(world, agent):
    soon = agent.add(at="2026-09-01T09:00", message="too old")
    later = agent.add(at="2026-09-01T11:00", message="still good")

    world.tick("2026-09-02T10:00+00:00")

    assert [agent.entry(entry.id).state for entry in (soon, later)] == ["expired", "done"]
    assert agent.results() == ["still good"]
    assert ["too old" in notice for notice in agent.notices()] == [True]


def test_every_counts_from_since_and_does_not_drift(world, agent):
    agent.add(every="90m", message="stretch")

    for moment in ["09:30:40", "11:00:20", "12:30:00"]:
        world.tick(f"2026-09-01T{moment}+00:00")

    assert dues(agent) == [at(f"2026-09-01T{moment}+00:00") for moment in ["09:30", "11:00", "12:30"]]


def test_max_runs_counts_slots_whatever_their_outcome(world, agent):
    agent.add(every="1m", max_runs=3, message="poll")

    world.tick("2m")
    world.tick("1m")
    world.tick("1m")

    assert agent.outcomes() == ["missed", "ok", "ok"]
    assert agent.entry(0).state == "done"


def test_not_after_is_inclusive_and_a_bare_date_means_its_end(agent):
    agent.add(cron="0 9,23 * * *", not_after="2026-09-02", message="twice a day")
    agent.add(cron="0 9 * * *", not_after="2026-09-02T09:00", message="mornings")

    last = {firing.message: firing.at for firing in agent.forecast(50) if firing.last}

    assert last == {"twice a day": at("2026-09-02T23:00+00:00"), "mornings": at("2026-09-02T09:00+00:00")}


def test_changed_trigger_catches_nothing_up(world, agent):
    agent.add(cron="0 9 * * *", message="plan")
    world.tick("2026-09-01T09:00+00:00")
    world.tick("2026-09-02T08:00+00:00")

    assert agent.update(0, cron="0 7 * * *").next == at("2026-09-03T07:00+00:00")
    world.tick("1s")

    assert dues(agent) == [at("2026-09-01T09:00+00:00")]


def test_trigger_changed_by_hand_catches_nothing_up(world, agent):
    agent.add(cron="0 9 * * *", message="plan")
    world.tick("2026-09-01T09:00+00:00")
    world.tick("2026-09-02T08:00+00:00")

    agent.profile_path.write_text(agent.profile_path.read_text().replace("0 9 *", "0 7 *"))
    world.tick("1s")

    assert dues(agent) == [at("2026-09-01T09:00+00:00")]
    assert agent.decisions()[-1].decision == "edited by hand"


def test_reload_in_the_second_of_a_slot_runs_it_once(world, agent, clock):
    agent.add(cron="0 9 * * *", message="first")
    world.tick()

    clock.move_to("2026-09-01T09:00+00:00")
    agent.add(cron="0 12 * * *", message="second")
    world.tick()
    agent.add(cron="0 13 * * *", message="third")
    world.tick(0.5)

    assert agent.results() == ["first"]


def test_clock_set_back_runs_nothing_again(world, agent):
    agent.add(cron="0 * * * *", message="hourly")
    world.tick("2026-09-01T09:00+00:00")

    for moment in ["08:30", "09:00", "10:00"]:
        world.tick(f"2026-09-01T{moment}+00:00")

    assert dues(agent) == [at("2026-09-01T09:00+00:00"), at("2026-09-01T10:00+00:00")]


def test_cursor_far_ahead_of_the_clock_is_reset_with_a_notice(world, agent):
    agent.add(cron="0 9 * * *", message="daily")
    world.tick("2030-01-01T09:00+00:00")

    world.tick("2026-09-02T08:00+00:00")
    world.tick("2026-09-02T09:00+00:00")

    assert agent.runs()[0].due == at("2026-09-02T09:00+00:00")
    assert ["clock" in notice for notice in agent.notices() if "missed" not in notice] == [True]


def test_slots_in_a_pause_are_neither_run_nor_missed(world, agent):
    agent.add(cron="0 * * * *", message="hourly")
    world.tick()

    agent.pause(0)
    world.tick("2026-09-01T12:10+00:00")
    agent.resume(0)
    world.tick("2026-09-01T13:00+00:00")

    assert dues(agent) == [at("2026-09-01T13:00+00:00")]


def test_resuming_an_agent_keeps_an_entry_that_was_paused_by_itself(world, agent, clock):
    agent.add(cron="0 * * * *", message="wanted")
    agent.add(cron="0 * * * *", message="paused", enabled=False)

    assert [entry.state for entry in agent.pause()] == ["paused", "paused"]
    clock.move_to("2026-09-01T12:10+00:00")
    assert [entry.state for entry in agent.resume()] == ["active", "paused"]
    world.tick()
    world.tick("2026-09-01T13:00+00:00")

    assert agent.outcomes() == ["ok"]


def test_firing_by_hand_leaves_slots_count_and_pause_alone(world, agent):
    agent.add(cron="0 17 * * *", max_runs=2, message="wrap up")
    agent.pause(0)

    assert agent.fire(0).outcome == "ok"

    assert (agent.entry(0).state, agent.entry(0).runs) == ("paused", 0)
    agent.resume(0)
    assert [firing.at for firing in agent.forecast()] == [at("2026-09-01T17:00+00:00"), at("2026-09-02T17:00+00:00")]


def test_stagger_is_stable_and_in_the_forecast(world, agent):
    agent.add(id="report", cron="0 9 * * *", stagger="10m", once=True, message="report")
    (firing,) = agent.forecast()
    assert at("2026-09-01T09:00+00:00") < firing.at <= at("2026-09-01T09:10+00:00")

    world.tick("2026-09-01T09:00+00:00")
    assert agent.runs() == []
    world.tick(firing.at.isoformat())

    assert dues(agent) == [firing.at]


def test_finished_one_off_takes_a_new_time(world, agent):
    entry = agent.add(cron="0 9 * * *", once=True, message="call back")
    world.tick("2026-09-01T09:00+00:00")

    updated = agent.update(entry.id, cron="0 15 * * *")
    world.tick("2026-09-01T15:00+00:00")
    world.tick("2026-09-02T15:00+00:00")

    assert updated.id == entry.id
    assert agent.outcomes(entry.id) == ["ok", "ok"]


def test_entry_that_vanishes_for_a_while_keeps_its_facts(world, agent):
    agent.add(every="1m", max_runs=2, message="poll")
    world.tick("1m")
    saved = agent.profile_path.read_text()

    agent.write_profile("")
    world.tick("10s")
    agent.write_profile(saved)
    world.tick("50s")
    world.tick("1m")

    assert agent.outcomes() == ["ok", "ok"]


def test_idle_trigger_waits_out_quiet_hours_and_an_entry_does_not(world, agent, clock):
    agent.configure('scheduler: {quiet_hours: {start: 22:00, end: "08:00"}}')
    clock.move_to("2026-09-01T23:00+00:00")
    agent.add(cron="0 3 * * *", message="night job")
    agent.add(after_secs=3600, message="anything open?")

    world.tick("2026-09-02T03:00+00:00")
    world.tick("2026-09-02T07:59+00:00")
    assert agent.results() == ["night job"]
    world.tick("2026-09-02T08:00+00:00")

    assert agent.results() == ["night job", "anything open?"]


def test_activity_holds_back_an_idle_trigger_across_a_restart(world, agent):
    agent.add(after_secs=600, cooldown_secs=3600, message="still there?")
    world.tick("9m")
    agent.side.touch()
    world.stop()

    for moment in ["08:10", "08:18", "08:19", "08:29", "09:18", "09:19"]:
        world.tick(f"2026-09-01T{moment}+00:00")

    assert dues(agent) == [at("2026-09-01T08:19+00:00"), at("2026-09-01T09:19+00:00")]


def test_touch_from_its_source_cancels_a_timer(world, agent):
    agent.add(in_="10m", cancel_on="build", message="build is slow")
    agent.add(in_="10m", cancel_on="deploy", message="deploy is slow")
    agent.add(in_="10m", cancel_on="any", message="anyone there?")
    world.tick("5m")

    agent.side.touch("build")
    world.tick("5m")

    assert [entry.state for entry in agent.entries()] == ["cancelled", "done", "cancelled"]
    assert agent.results() == ["deploy is slow"]


def test_since_may_be_the_first_second_of_1970(world, agent):
    agent.write_profile("lifecycle: {schedule: [{every: 1d, since: '1970-01-01T00:00:00Z', message: hi}]}")

    world.tick()

    assert agent.outcomes() == ["missed", "ok"]


def test_database_that_stays_held_is_reported_and_its_slot_runs_afterwards(world, agent, clock):
    agent.add(cron="0 9 * * *", message="held up")
    world.tick()

    with agent.folder.database.write():
        clock.move_to("2026-09-01T09:00+00:00")
        while not any(event.event == "error" for event in world.events):
            clock.advance(0.1)
            world.runtime.tick()
    world.tick("2s")

    assert "Another process is holding" in next(event.text for event in world.events if event.event == "error")
    assert agent.results() == ["held up"]
