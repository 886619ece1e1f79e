import subprocess

import pytest
from icalendar import Calendar
from rich.cells import cell_len

from mur_sched.actions.forecast import ForecastRange, forecast_schedules, forecast_trigger, schedule_of
from mur_sched.actions.owner import Owner, agents
from mur_sched.cli.render.agenda import agenda
from mur_sched.cli.render.month_grid import month_grids
from mur_sched.errors import SchedError
from mur_sched.model.clock_changes import changes_between
from mur_sched.store.home import Home
from tests.support.harness import COMMAND, at
from tests.support.terminal import on_terminal, rest_of

NEW_YORK = "America/New_York"


def forecast(world, *handles, **span):
    return forecast_schedules([schedule_of(each.owner) for each in handles], ForecastRange(**span), world.clock())


def preview(clock, request, **span):
    return [each.at.isoformat() for each in forecast_trigger(request, None, ForecastRange(**span), clock()).firings]


def test_the_agenda_marks_clock_changes_bounds_last_runs_and_other_zones(world):
    mur, ops = world.create("mur", tz=NEW_YORK), world.create("ops", tz="Asia/Taipei")
    mur.add(cron="30 * 1 11 *", name="rotate", message="Rotate logs", not_after="2026-11-01T02:00")
    mur.add(at="2026-10-31T09:00", name="once", message="記得吃藥")
    ops.add(cron="0 8 1 * *", name="digest", exec="uptime")

    found = forecast(world, mur, ops, start="2026-10-31", until="2026-11-01", zone=NEW_YORK)

    assert list(agenda(found)) == [
        "Sat 2026-10-31",
        "  09:00  mur  once    記得吃藥  [once]",
        "  20:00  ops  digest  uptime  [script, Sun 08:00 Taipei]",
        "Sun 2026-11-01",
        "  00:30 -04:00  mur  rotate  Rotate logs",
        "                ↳ until Sun 2026-11-01 02:00 -05:00",
        "  01:30 -04:00  mur  rotate  Rotate logs",
        "  ~ clocks go back 1h in America/New_York: 02:00 → 01:00",
        "  01:30 -05:00  mur  rotate  Rotate logs  [last run]",
        "",
        "5 firings, up to Sun 2026-11-01 23:59, in America/New_York time.",
    ]


def test_an_agenda_that_is_cut_short_says_so_and_leaves_out_what_is_paused(world, agent):
    agent.add(every="1h", message="tick")
    agent.pause(agent.add(every="1h", message="held").id)

    text = "\n".join(agenda(forecast(world, agent, count=2)))

    assert (text.count("tick"), text.count("held")) == (2, 0)
    assert "Only the next 2 of each entry" in text


@pytest.mark.parametrize(
    ("zone", "day", "words"),
    [
        (NEW_YORK, "2027-03-14T07:00Z", "forward 1h in America/New_York: 02:00 → 03:00"),
        ("Australia/Lord_Howe", "2026-04-04T15:00Z", "back 30m in Australia/Lord_Howe: 02:00 → 01:30"),
        ("America/Santiago", "2026-09-06T04:00Z", "forward 1h in America/Santiago: 00:00 → 01:00"),
    ],
)
def test_a_clock_change_is_found_to_the_second(zone, day, words):
    instant = int(at(day).timestamp())

    (change,) = changes_between([instant - 999_999, instant + 777_777], zone)

    assert (change.instant, change.words) == (instant, f"clocks go {words}")


def test_the_calendar_fills_its_month_and_puts_each_day_under_its_weekday(world, agent):
    agent.add(cron="0 9 * * mon", message="週會 💊 " * 9)
    agent.add(cron="*/5 * 30 * *", message="poll")

    lines = list(month_grids(forecast(world, agent, fills_month=True)))

    weekdays, *rows = [line.split("│")[1:-1] for line in lines if line.startswith("│")]
    assert lines[0].strip() == "September 2026"
    assert len({cell_len(line) for line in lines if line[:1] in tuple("│┌├└")}) == 1
    assert (weekdays[1].strip(), rows[0][1].strip()) == ("Tue", "1 today")
    assert sum(row[0].startswith("09:00 週會") for row in rows) == 4
    assert rows[-1][2].strip() == "288× poll"


def test_a_preview_counts_from_the_start_of_its_span(clock):
    assert preview(clock, {"every": "90m", "max_runs": "2"}, start="2027-01-04") == [
        "2027-01-04T01:30:00+00:00",
        "2027-01-04T03:00:00+00:00",
    ]
    assert preview(clock, {"cron": "@daily", "once": True}, start="2027-01-04") == ["2027-01-04T00:00:00+00:00"]
    assert preview(clock, {"cron": "30 2 * * *"}, start="2027-03-14", zone=NEW_YORK, count=2) == [
        "2027-03-14T03:00:00-04:00",
        "2027-03-15T02:30:00-04:00",
    ]
    with pytest.raises(SchedError, match="has passed"):
        preview(clock, {"at": "2025-01-01T10:00"})


def test_too_many_rows_are_refused_across_agents(world):
    both = [world.create(name) for name in ("mur", "ops")]
    for each in both:
        each.add(every="1s", message="tick")

    with pytest.raises(SchedError, match="100,000 rows"):
        forecast(world, *both, count=60_000)


@pytest.mark.parametrize("span", [{"count": 100_001}, {"until": "9000-01-01"}])
def test_a_sparse_entry_is_refused_only_where_its_rows_are_really_too_many(world, agent, span):
    agent.add(cron="0 9 * * mon", message="bounded", max_runs=3)
    agent.add(cron="0 9 * * mon", message="ends", not_after="2026-09-30")
    agent.add(at="2030-01-01T09:00", message="once")
    assert len(forecast(world, agent, **span).firings) == 3 + 4 + 1

    agent.add(cron="0 9 * * mon", message="for ever")
    with pytest.raises(SchedError, match="100,000 rows"):
        forecast(world, agent, **span)


def test_a_preview_needs_no_agent_and_writes_nothing(shell):
    done = shell("schedule", "next", "--cron", "0 8 1-7 * 1", "--tz", "asia/taipei", 2)

    assert done.stdout.count("  08:00") == 2
    assert "1#1" in done.stderr
    assert not shell.home.exists()
    assert "--cron" in shell("schedule", "next", "--cron", "61 * * * *", status=1).stderr
    assert "needs a trigger" in shell("schedule", "next", "--max-runs", 3, status=2).stderr


def test_the_ics_file_parses_back_to_the_same_instants_and_text(shell):
    agents.create(Home(shell.home), "mur", tz=NEW_YORK)
    message = "記得吃藥 💊; a, b \\ c\nEND:VEVENT\nBEGIN:VEVENT " + "long " * 40
    Owner(Home(shell.home), "mur").add({"cron": "*/30 1 * * *", "message": message})
    span = ["schedule", "next", "--from", "2032-11-06", "--until", "2032-11-08"]

    file = subprocess.run([COMMAND, *span, "--ics"], env=shell.env(), capture_output=True, check=True).stdout

    events = Calendar.from_ical(file).walk("VEVENT")
    assert [event.start for event in events] == [at(each["at"]) for each in shell.json(*span)]
    assert len({event["uid"] for event in events}) == len(events) == 8  # the repeated hour has four
    assert {event["description"] for event in events} == {message}
    assert max(map(len, file.split(b"\r\n"))) <= 75


@pytest.mark.parametrize("form", ["--count=3", "--calendar"])
def test_it_fits_a_narrow_terminal(shell, form):
    agents.create(Home(shell.home), "mur")
    Owner(Home(shell.home), "mur").add({"cron": "@daily", "message": "很長的句子 \x1b[2J" * 30, "max_runs": 3})

    text = rest_of(on_terminal(shell.env({"NO_COLOR": "1"}), "schedule", "next", form, columns=80))

    assert "很長" in text
    assert "\x1b" not in text
    assert max(map(cell_len, text.splitlines())) <= 80
