"""Skipping, moving and pausing until a time: by the owner, and at the agent's request. Today is Tuesday 1 September."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from mur_sched.actions.owner import agents
from mur_sched.errors import SchedError
from tests.support.harness import at
from tests.support.tool_calls import Model

ASK = {"kind": "reminder", "message": "Stand-up", "asked_for": "the owner's words"}


@pytest.fixture
def agent(agent):
    agent.add(name="Stand-up", every="weekday at 9:00", message="Stand up")
    return agent


def coming(agent, count=3, entry="Stand-up"):
    entry_id = agent.entry(entry).id
    return [f"{each.at:%a %d %H:%M}" for each in agent.forecast(count) if each.id == entry_id]


def test_skip_takes_the_next_occurrence_or_a_date_or_a_range_and_undo_takes_it_back(agent):
    assert agent.skip("Stand-up").adjustment == "Skip Stand-up on Tue 1 Sep"
    agent.skip("Stand-up", "2026-09-03..2026-09-08")
    assert coming(agent) == ["Wed 02 09:00", "Wed 09 09:00", "Thu 10 09:00"]

    agent.skip("Stand-up", "friday", undo=True)
    assert coming(agent) == ["Wed 02 09:00", "Fri 04 09:00", "Wed 09 09:00"]
    agent.skip("Stand-up", "2026-09-01..2026-09-30", undo=True)
    assert "skip" not in agent.entry("Stand-up").fields


def test_skipped_time_is_no_slot(world, agent):
    entry = agent.add(every="day at 10:00", max_runs=2, message="Twice")
    agent.skip(entry.id)

    for _ in range(4):
        world.tick("3h")
        world.tick("21h")

    assert [(run.due.day, run.outcome) for run in agent.runs(entry.id)] == [(3, "ok"), (2, "ok")]


@pytest.mark.parametrize(
    ("when", "said"),
    [
        ("saturday", "no occurrence on Sat 5 Sep. The nearest are Fri 4 Sep at 09:00 and Mon 7 Sep at 09:00"),
        ("tomorrow 9:30", "no occurrence on Wed 2 Sep at 09:30"),
        ("yesterday", "has passed"),
        ("someday", "not understood"),
    ],
)
def test_skip_of_no_occurrence_is_refused_and_changes_nothing(agent, when, said):
    before = agent.profile_path.read_text()

    with pytest.raises(SchedError, match=said):
        agent.skip("Stand-up", when)

    assert agent.profile_path.read_text() == before


def test_skip_does_not_cost_the_slot_that_is_due_nor_bring_back_one_that_was_skipped(world, agent):
    agent.skip("Stand-up")
    world.clock.move_to("2026-09-02T09:00:30+00:00")

    agent.skip("Stand-up", "friday")  # which also tidies away yesterday's skip
    world.tick()

    assert agent.entry("Stand-up").fields["skip"] == ["2026-09-04"]
    assert [(run.due.day, run.outcome) for run in agent.runs()] == [(2, "ok")]


def test_move_changes_one_occurrence_and_moving_it_back_leaves_no_trace(agent):
    moved = agent.move("Stand-up", "10:30", source="tomorrow")

    assert moved.adjustment == "Move Stand-up from Wed 2 Sep at 09:00 to Wed 2 Sep at 10:30"
    assert coming(agent) == ["Tue 01 09:00", "Wed 02 10:30", "Thu 03 09:00"]
    agent.move("Stand-up", "saturday", source="tomorrow")
    assert coming(agent, 4) == ["Tue 01 09:00", "Thu 03 09:00", "Fri 04 09:00", "Sat 05 10:30"]
    assert not agent.move("Stand-up", "tomorrow 9:00", source="saturday").fields.keys() & {"skip", "also"}


@pytest.mark.parametrize("when", [None, "today"])
def test_undo_takes_back_the_skip_of_a_moved_occurrence_and_then_the_move(agent, when):
    agent.move("Stand-up", "10:30")
    agent.skip("Stand-up", when)

    agent.skip("Stand-up", when, undo=True)
    assert coming(agent, 2) == ["Tue 01 10:30", "Wed 02 09:00"]
    agent.skip("Stand-up", when, undo=True)
    assert coming(agent, 2) == ["Tue 01 09:00", "Wed 02 09:00"]


@pytest.mark.parametrize(("to", "meant"), [("10", "10:00"), ("12:00 +01:00", "11:00"), ("evening at 8", "20:00")])
def test_time_of_day_alone_stays_on_the_occurrences_day(agent, to, meant):
    assert agent.move("Stand-up", to, source="friday").fields["also"] == [f"2026-09-04T{meant}:00+00:00"]


@pytest.mark.parametrize(
    ("when", "skipped"), [("monday to wednesday", "2026-09-07..2026-09-09"), ("next week", "2026-09-07..2026-09-13")]
)
def test_range_in_everyday_words(agent, when, skipped):
    assert agent.skip("Stand-up", when).fields["skip"] == [skipped]


def test_move_past_the_last_of_its_runs_is_refused(agent):
    agent.update("Stand-up", max_runs=3)

    with pytest.raises(SchedError, match="entry's end"):
        agent.move("Stand-up", "20 Sep 10:00")


def test_move_follows_a_new_time_of_day_but_no_other_series_and_no_copy(agent):
    agent.move("Stand-up", "10:30", source="tomorrow")

    assert "also" not in agent.add(clone_from="Stand-up").fields
    agent.update("Stand-up", every="weekday at 8:30")
    assert coming(agent) == ["Tue 01 08:30", "Wed 02 10:30", "Thu 03 08:30"]
    assert not agent.update("Stand-up", every="friday at 9").fields.keys() & {"skip", "also"}


def test_new_phrase_keeps_the_owners_rule_for_holidays_but_not_that_of_the_old_phrase(agent):
    agent.update("Stand-up", workdays="only", holidays="US")
    agent.add(name="sheet", every="last workday 17:00", message="Timesheet")

    assert agent.update("Stand-up", every="weekday at 10").trigger == "every weekday at 10:00, on working days only"
    assert agent.update("sheet", cron="0 10 * * 6").trigger == "every Saturday at 10:00"


def test_first_occurrence_of_a_rule_can_move_to_before_its_start(agent):
    agent.add(name="bins", every="other friday 7pm", message="Bins")

    agent.move("bins", "thursday")

    assert coming(agent, 2, "bins") == ["Thu 03 19:00", "Fri 18 19:00"]


@pytest.mark.parametrize("trigger", [{"at": "tomorrow 10:00"}, {"cron": "0 10 2 9 *", "once": True}])
def test_one_off_is_moved_whole_and_cannot_be_skipped(world, agent, trigger):
    agent.add(name="dentist", message="Dentist", **trigger)
    with pytest.raises(SchedError, match="Remove the entry"):
        agent.skip("dentist")

    assert agent.move("dentist", "friday").fields["at"] == "2026-09-04T10:00:00+00:00"
    world.tick("2026-09-04T10:00+00:00")
    assert agent.outcomes("dentist") == ["ok"]


@pytest.mark.parametrize(
    ("to", "said"),
    [("7:00", "has passed"), ("tomorrow 9:00", "anyway"), ("friday 10:00", "Undo that skip"), ("3 Oct", "entry's end")],
)
def test_move_that_would_lose_the_occurrence_is_refused(agent, to, said):
    agent.update("Stand-up", skip="2026-09-04", not_after="2026-09-30")

    with pytest.raises(SchedError, match=said):
        agent.move("Stand-up", to)


@pytest.mark.parametrize("whole_agent", [False, True])
def test_pause_ends_by_itself_after_its_last_day_and_catches_nothing_up(world, agent, whole_agent):
    (paused,) = agent.pause(None if whole_agent else "Stand-up", until="the 3rd")
    assert (paused.state, paused.next) == ("paused", at("2026-09-04T09:00+00:00"))

    world.tick("2026-09-03T09:00+00:00")
    world.stop()
    world.tick("2026-09-04T09:00+00:00")

    assert [(run.due.day, run.outcome) for run in agent.runs()] == [(4, "ok")]
    assert agent.entry("Stand-up").state == "active" and agent.notices() == []
    agent.add(in_="1h", message="Any edit")
    assert "paused_until" not in agent.profile_path.read_text()


def test_one_off_inside_a_pause_is_named_and_is_told_of_or_fires_after_an_early_resume(world, agent):
    agent.add(name="early", at="tomorrow 12:00", message="Early errand")
    agent.add(name="late", at="friday 12:00", message="Late errand")

    views = agent.pause(until="sunday")
    assert ["falls inside the pause" in " ".join(view.warnings) for view in views] == [False, True, True]
    world.tick("2026-09-02T12:00:05+00:00")
    assert agent.outcomes("early") == ["skipped"] and "Early errand" in agent.notices()[0]

    agent.resume()
    world.tick("2026-09-04T12:00+00:00")
    assert agent.outcomes("late") == ["ok"]


def test_idle_trigger_waits_for_the_end_of_a_pause(world, agent):
    idle = agent.add(after_secs=600, message="Idle")
    agent.pause(until="12:00")

    world.tick("2026-09-01T11:59+00:00")
    assert agent.outcomes(idle.id) == []
    world.tick("2026-09-01T12:10+00:00")
    assert agent.outcomes(idle.id) == ["ok"]


def test_tidying_keeps_comments_and_never_stops_an_edit(world, agent):
    agent.write_profile("""
        lifecycle:
          schedule:
            - name: own
              every: weekday at 9:00
              message: a
              skip:
                - 2026-09-02
                - 25 Dec 2026  # Christmas
    """)
    world.tick("3d")
    agent.skip("own", "2026-12-28")
    text = agent.profile_path.read_text()
    assert "2026-09-02" not in text and "25 Dec 2026  # Christmas" in text and "every: weekday at 9:00" in text

    agent.write_profile("""
        days_off: &off [2026-09-05, 2026-12-25]
        lifecycle:
          schedule:
            - {name: shared, cron: 0 9 * * *, message: a, skip: *off}
    """)
    world.tick("3d")
    agent.add(in_="1h", message="Any edit")
    assert "skip: *off" in agent.profile_path.read_text()
    agent.skip("shared", "2026-12-24")
    assert "&off [2026-09-05, 2026-12-25]" in agent.profile_path.read_text()


def test_phrase_in_a_profile_gives_way_when_its_schedule_is_changed_and_survives_a_removal(agent):
    agent.write_profile("lifecycle: {schedule: [{name: a, every: other tuesday 7pm, message: x}]}")
    agent.remove("a")
    assert agent.restore("a").trigger == "every other Tuesday at 19:00"

    agent.write_profile("lifecycle: {schedule: [{name: a, every: 2 hours from 9 to 18:30 on sundays, message: x}]}")
    assert agent.update("a", every="monday 8am").trigger == "every Monday at 08:00"


def test_new_time_of_day_keeps_a_rules_weeks(world, agent):
    agent.add(name="bins", every="other tuesday 7pm", message="Bins")
    world.tick("2d")

    agent.update("bins", every="other tuesday 8pm")

    assert coming(agent, 1, "bins") == ["Tue 15 20:00"]


@pytest.mark.parametrize("trigger", [{"every": "day at 8:00"}, {"every": "day at 8 and 20:30"}, {"every": "1d"}])
def test_local_entry_follows_the_agents_zone_with_its_skips(world, agent, trigger):
    agent.add(name="pill", tz="local", message="Pill", skip="2026-09-02", **trigger)

    updated = agents.update(world.home, "mur", tz="Asia/Tokyo")

    assert [[view.message for view in views] for views in (updated.moved, updated.stayed)] == [["Pill"], ["Stand up"]]
    assert at("2026-09-03T08:00+09:00") in agent.entry("pill").upcoming
    assert all(moment.day != 2 for moment in agent.entry("pill").upcoming)


def test_local_one_off_follows_the_zone_and_fires_only_once(world, agent):
    agent.add(name="call", tz="local", at="tomorrow 10:00", message="Call")
    agents.update(world.home, "mur", tz="Asia/Tokyo")
    world.tick("2026-09-02T10:00+09:00")

    agents.update(world.home, "mur", tz="America/New_York")
    world.tick("2026-09-02T10:00-04:00")

    assert agent.outcomes("call") == ["ok"]


@pytest.mark.parametrize(
    ("every", "zone", "firings"),
    [
        ("day at 12:00", "Atlantic/Cape_Verde", 1),
        ("year on 1 Sep at 12:00", "Pacific/Honolulu", 1),
        ("hour at :00", "Atlantic/Cape_Verde", 2),
    ],
)
def test_journey_west_does_not_repeat_a_slot_that_has_just_fired(world, agent, every, zone, firings):
    agent.add(name="pill", tz="local", every=every, starts="12:00", message="Pill")
    world.tick("2026-09-01T12:00+00:00")

    agents.update(world.home, "mur", tz=zone)
    world.clock.now = datetime(2026, 9, 1, 12, tzinfo=ZoneInfo(zone)).timestamp()
    world.tick()

    assert agent.outcomes("pill") == ["ok"] * firings


@pytest.mark.parametrize(
    ("fields", "change"),
    [
        ({"every": "month on the 1st at 13:00", "tz": "local"}, {"tz": "Asia/Tokyo"}),
        ({"every": "friday at 15:00", "also": "13:00", "tz": "local"}, {"tz": "Asia/Tokyo"}),
        ({"every": "month on the 2nd at 7:00", "workdays": "before"}, {"holidays": "VN"}),
    ],
)
def test_owner_is_told_of_a_slot_that_a_journey_or_a_holiday_puts_in_the_past(world, agent, fields, change):
    agent.add(message="Rare errand", **fields)

    agents.update(world.home, "mur", **change)

    (notice,) = agent.notices()
    assert "will not fire for" in notice and "Rare errand" in notice


def test_daily_interval_does_not_fire_twice_when_its_time_of_day_comes_to_lie_later(world, agent):
    world.clock.move_to("2026-10-24T08:00+00:00")
    agent.write_profile("""
        scheduler: {timezone: UTC}
        lifecycle: {schedule: [{name: daily, every: 1d, since: "2026-10-24T08:00Z", message: x}]}
    """)
    world.tick("2026-10-26T08:00+00:00")

    agents.update(world.home, "mur", tz="Europe/London")  # where that instant was 09:00, and is now 08:00
    world.tick("2026-10-26T09:00+00:00")

    assert agent.outcomes("daily").count("ok") == 1
    assert agent.entry("daily").next == at("2026-10-27T09:00+00:00")


@pytest.mark.parametrize(
    ("arguments", "first_two"),
    [
        ({"every": "other tuesday 7pm"}, ["2026-09-01T19:00", "2026-09-15T19:00"]),
        ({"every": "monday at 9", "workdays": "only", "holidays": "US"}, ["2026-09-14T09:00", "2026-09-21T09:00"]),
        ({"every": "90m", "between": "09:00-17:00"}, ["2026-09-01T09:00", "2026-09-01T10:30"]),
        ({"every": "day at 9", "starts": "February"}, ["2027-02-01T09:00", "2027-02-02T09:00"]),
        ({"every": "day at 9", "tz": "local", "skip": ["tomorrow"]}, ["2026-09-01T09:00", "2026-09-03T09:00"]),
        ({"rrule": "FREQ=MONTHLY;BYMONTHDAY=-2;BYHOUR=9"}, ["2026-09-29T09:00", "2026-10-30T09:00"]),
    ],
)
def test_one_tool_call_asks_for_it_and_what_was_shown_is_granted(agent, arguments, first_two):
    answer = Model(agent)("remind", ASK, **arguments)

    (entry,) = agent.accept(answer["id"])

    assert [each[:16] for each in answer["next"][:2]] == first_two
    assert [each.isoformat() for each in agent.entry(entry.id).upcoming] == answer["next"]


@pytest.mark.parametrize(
    ("tool", "arguments", "sentence", "first"),
    [
        ("skip", {"when": "today"}, "Skip Stand-up on Tue 1 Sep", "Wed 02 09:00"),
        ("move", {"to": "11:00"}, "Move Stand-up from Tue 1 Sep at 09:00 to Tue 1 Sep at 11:00", "Tue 01 11:00"),
        ("pause", {"until": "the 14th"}, "Pause Stand-up until the end of Mon 14 Sep", "Tue 15 09:00"),
    ],
)
def test_agent_asks_and_the_owner_reviews_one_sentence(world, agent, tool, arguments, sentence, first):
    before = agent.entry("Stand-up").fields

    answer = Model(agent)(tool, entry="Stand-up", asked_for="please", **arguments)
    world.tick()

    assert answer["adjustment"] == sentence and f"\n{sentence}\n" in agent.notices()[0]
    assert coming(agent, 1) == ["Tue 01 09:00"]
    agent.accept(answer["id"])
    assert coming(agent, 1) == [first]
    assert before.items() <= agent.entry("Stand-up").fields.items() and "asked_for" not in agent.entry(0).fields


def test_requests_to_skip_add_up_and_leave_a_pause_alone(agent):
    agent.pause("Stand-up")
    first, second = (agent.side.propose_skip("Stand-up", day) for day in ("wednesday", "thursday"))
    agent.skip("Stand-up", "friday")

    agent.accept(first.id)
    (entry,) = agent.accept(second.id)

    assert (entry.state, sorted(entry.fields["skip"])) == ("paused", ["2026-09-02", "2026-09-03", "2026-09-04"])


def test_request_to_move_lapses_with_its_occurrence_and_falls_with_its_series(world, agent):
    today = agent.side.propose_move("Stand-up", "15:00")
    tomorrow = agent.side.propose_move("Stand-up", "15:00", source="tomorrow")
    world.tick("2026-09-01T09:00+00:00")

    with pytest.raises(SchedError, match="lapsed"):
        agent.accept(today.id, now=True)
    agent.update("Stand-up", every="weekday at 10:00")
    with pytest.raises(SchedError, match="owner's edit stands"):
        agent.accept(tomorrow.id)


def test_request_that_the_owners_later_skip_or_move_has_emptied_cannot_be_granted(agent):
    move = agent.side.propose_move("Stand-up", "friday 10:00", source="wednesday")
    skip = agent.side.propose_skip("Stand-up", "thursday")
    agent.skip("Stand-up", "friday")
    agent.move("Stand-up", "saturday", source="thursday")

    for proposal, cause in ((move, "skipped on Fri 4 Sep"), (skip, "no occurrence on Thu 3 Sep")):
        with pytest.raises(SchedError, match=cause):
            agent.accept(proposal.id)


def test_limits_and_standing_grants_count_every_slot(world, agent):
    agent.configure("scheduler: {limits: {min_interval: 1h}, auto_accept: [{kind: reminder, within: 1d}]}")
    with pytest.raises(SchedError, match="every 10m"):
        agent.propose(every="day at 9", also="tomorrow 9:10", message="x")
    with pytest.raises(SchedError, match="every 30m"):
        agent.propose(every="day at 9 and 9:30", message="x")

    assert agent.propose(rrule="FREQ=DAILY;BYHOUR=12;COUNT=1", message="x").standing_grant
    assert not agent.propose(in_="1h", also="2026-10-01T09:00", message="y").standing_grant
    assert not agent.propose(every="1h", starts="2026-10-01", max_runs=1, message="z").standing_grant


def test_rule_that_runs_out_is_done(world, agent):
    entry = agent.add(rrule="FREQ=DAILY;BYHOUR=12;COUNT=2", message="Twice")

    world.tick("2026-09-01T12:00+00:00")
    world.tick("2026-09-02T12:00+00:00")

    assert (agent.entry(entry.id).state, agent.outcomes(entry.id)) == ("done", ["ok", "ok"])


@pytest.mark.parametrize(
    ("before", "first_two"),
    [
        ("3 days at 7pm", ["2026-09-01T19:00Z", "2026-09-05T19:00Z"]),
        ("monday at 7am", ["2026-09-02T07:00Z", "2026-09-06T07:00Z"]),
        ("day at 7pm starting 10 September", ["2026-09-10T19:00Z", "2026-09-14T19:00Z"]),
    ],
)
@pytest.mark.parametrize("tz", ["UTC", "local"])
def test_new_number_of_days_keeps_the_time_of_day(agent, before, first_two, tz):
    entry = agent.add(every=before, message="Plants", tz=tz)

    agent.owner.update(entry.id, {"every": "four days"})

    assert [each.at for each in agent.forecast(count=2) if each.id == entry.id] == [at(each) for each in first_two]


@pytest.mark.parametrize(
    ("before", "changes", "first"),
    [
        ("friday at 17:00", {"every": "2 weeks"}, "2026-09-04T17:00Z"),
        ("last friday at 17:00", {"every": "4w"}, "2026-09-04T17:00Z"),
        ("day at 17:00", {"every": "4d", "starts": "friday"}, "2026-09-04T17:00Z"),
        ("day at 17:00", {"every": "4d", "starts": "friday 8:00"}, "2026-09-04T08:00Z"),
    ],
)
def test_new_interval_keeps_what_was_not_mentioned(agent, before, changes, first):
    entry = agent.add(every=before, message="Bins")

    assert agent.owner.update(entry.id, changes).next == at(first)


def test_pause_for_whole_days_ends_at_the_same_time_of_day_after_a_clock_change(world, agent):
    world.clock.advance(at("2027-03-08T15:00Z").timestamp() - world.clock())
    agent.add(cron="30 10 * * *", message="Pills", name="pills", tz="America/New_York")

    assert agent.pause("pills", span="7d")[0].next == at("2027-03-15T10:30-04:00")
