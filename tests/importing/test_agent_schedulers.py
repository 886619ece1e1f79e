"""The jobs of OpenClaw, Hermes and Claude Code fire when those programs would fire them."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.importing.support import accepted, firings, states
from tests.support.harness import at, put


def ms(text):
    return int(at(text).timestamp() * 1000)


def openclaw(schedule, **more):
    job = {"id": "a", "name": "Brief", "schedule": schedule, "payload": {"kind": "agentTurn", "message": "Brief me"}}
    return {"version": 1, "jobs": [job | more]}


def hermes(schedule, **more):
    return {"jobs": [{"id": "a", "name": "Brief", "prompt": "Brief me", "schedule": schedule} | more]}


def claude(cron, **more):
    return {"tasks": [{"id": "a", "cron": cron, "prompt": "Brief me", "createdAt": ms("2026-09-01T07:00Z")} | more]}


def cron(expression, **more):
    return {"kind": "cron", "expr": expression, **more}


ODD_DAYS_OR_FRIDAYS = ["09-01T09:00", "09-03T09:00", "09-04T09:00"]
FRIDAYS = ["09-04T09:00", "09-11T09:00", "09-18T09:00"]
EVERY_DAY = ["09-01T09:00", "09-02T09:00", "09-03T09:00"]


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (openclaw(cron("0 9 */2 * 5")), ODD_DAYS_OR_FRIDAYS),
        (openclaw(cron("0 9 1-31 * 5")), EVERY_DAY),
        (openclaw(cron("0 9 1-7 * +MON")), ["09-07T09:00", "10-05T09:00", "11-02T09:00"]),
        (openclaw(cron("0 30 9 * * 5", tz="America/Chicago")), ["09-04T14:30", "09-11T14:30", "09-18T14:30"]),
        (openclaw(cron("*/20 * * * * *")), ["09-01T08:00:20", "09-01T08:00:40", "09-01T08:01"]),
        (openclaw({"kind": "at", "at": "2026-09-02T10:00", "tz": "Asia/Tokyo"}), ["09-02T10:00"]),
        (openclaw({"kind": "at", "atMs": ms("2026-09-02T10:00+02:00")}), ["09-02T08:00"]),
        (
            openclaw({"kind": "every", "everyMs": 5_400_000, "anchorMs": ms("2026-08-31T00:10Z")}),
            ["09-01T09:10", "09-01T10:40", "09-01T12:10"],
        ),
        (
            openclaw({"kind": "every", "everyMs": 86_400_000}, createdAtMs=ms("2026-01-05T09:00Z")),
            EVERY_DAY,
        ),
        (hermes(cron("0 9 */2 * 5")), ODD_DAYS_OR_FRIDAYS),
        (hermes(cron("0 9 1-31 * 5")), EVERY_DAY),
        (hermes("0 9 * * 5 0"), FRIDAYS),
        (hermes("0 9 * * 5", repeat={"times": 5, "completed": 3}), FRIDAYS[:2]),
        (hermes({"kind": "once", "run_at": "2026-09-02T10:00:00.5+08:00"}), ["09-02T02:00"]),
        (hermes("in 2h", created_at="2026-09-01T07:30:00+00:00"), ["09-01T09:30"]),
        (hermes("2h", created_at="2026-09-01T07:30:00+00:00"), ["09-01T09:30", "09-01T11:30", "09-01T13:30"]),
        (hermes("2h", created_at="2026-09-01T07:30:00+00:00", repeat={"times": 1}), ["09-01T09:30"]),
        (hermes("every 2h", last_run_at="2026-09-01T07:15:00+00:00"), ["09-01T09:15", "09-01T11:15", "09-01T13:15"]),
        (
            hermes({"kind": "interval", "minutes": 45}, next_run_at="2026-09-01T08:20:00+00:00"),
            ["09-01T08:20", "09-01T09:05", "09-01T09:50"],
        ),
        (hermes("every friday 9am"), FRIDAYS),
        (hermes("daily at 9", repeat="forever"), EVERY_DAY),
        (hermes("Mon, Wed and Fri at 9am", repeat="once"), ["09-02T09:00"]),
        (hermes(cron("0 9 * * 5"), next_run_at="soon", last_run_at=0), FRIDAYS),
        (claude("0 9 */2 * 5", recurring=True), ODD_DAYS_OR_FRIDAYS),
        (claude("0 9 1-31 * 5", recurring=True), FRIDAYS),
        (claude("30 14 2 9 *"), ["09-02T14:30"]),
    ],
)
def test_job_fires_when_its_source_would(agent, file, expected):
    accepted(agent, file)

    assert firings(agent) == [f"2026-{each}" for each in expected]


@pytest.mark.parametrize(
    "file",
    [
        claude("30 7 1 9 *"),
        hermes("0 9 * * *", repeat={"times": 2, "completed": 2}),
        openclaw({"kind": "at", "at": "2026-01-01T00:00:00Z"}),
    ],
)
def test_job_that_is_over_does_not_come_back(agent, file):
    assert (states(accepted(agent, file)), agent.entries()) == (["ended"], [])


@pytest.mark.parametrize("file", [openclaw(cron("0 9 * * *"), enabled=False), hermes("0 9 * * *", state="paused")])
def test_disabled_job_comes_in_paused(agent, file):
    (job,) = agent.import_content(json.dumps(file)).jobs

    assert agent.accept(job.id)[0].state == "paused"


def test_one_bad_job_is_named_and_stops_no_other(agent):
    good = openclaw(cron("0 9 * * *"))["jobs"][0]
    bad = [
        good | {"id": "stream", "schedule": {"kind": "stream"}},
        good | {"id": "gated", "trigger": {"script": "return {fire: false}"}},
        good | {"id": "typed", "payload": {"kind": "agentTurn", "message": 7}},
        good | {"id": "zone", "schedule": cron("0 9 * * *", tz="Mars/Olympus")},
        good | {"id": "far", "schedule": {"kind": "at", "atMs": 1e300}},
        "text",
    ]

    report = accepted(agent, {"jobs": [*bad, good]})

    assert states(report) == ["refused"] * 6 + ["accepted"]
    assert [job.where for job in report.jobs[4:6]] == ["job far", "job number 6"]


def test_what_is_left_behind_is_in_the_report_and_in_the_review(agent):
    file = openclaw(cron("0 9 * * *"), agentId="ops", delivery={"mode": "webhook", "to": "https://example.com/s3"})

    (job,) = agent.import_content(json.dumps(file)).jobs

    assert job.notes == [
        "Its results went to a webhook. Here they go to the agent's channels.",
        "Not carried over: agentId.",
    ]
    assert set(job.notes) <= set(agent.proposals()[0].warnings)


def test_openclaw_command_keeps_its_arguments_variables_and_input(agent):
    payload = {"kind": "command", "argv": ["sh", "-c", 'echo "$0 $A $(cat)"', "$x;"], "env": {"A": "b"}, "input": "in"}

    (job,) = accepted(agent, openclaw(cron("0 9 * * *"), payload=payload)).jobs

    assert agent.fire(job.id).output == "$x; b in"


def test_hermes_job_has_the_zone_and_the_script_of_its_home(agent, tmp_path):
    put(tmp_path / "my hermes/config.yaml", "timezone: Asia/Tokyo")
    put(tmp_path / "my hermes/scripts/check.sh", 'basename "$PWD"')
    file = put(tmp_path / "my hermes/cron/jobs.json", hermes("0 9 * * *", script="check.sh", no_agent=True))

    (job,) = agent.import_file(file, accept=True).jobs

    assert firings(agent, 1) == ["2026-09-02T00:00"]
    assert agent.fire(job.id).output == "scripts"


@pytest.mark.parametrize("monitor", [{"monitor_url": "https://example.com"}, {"monitor_script": "check.sh"}])
def test_hermes_job_that_waits_for_a_change_does_not_become_a_turn_at_every_slot(agent, monitor):
    (job,) = accepted(agent, hermes("every 5m", **monitor)).jobs

    assert job.state == "refused" and "gate" in job.reason


def test_hermes_records_of_past_runs_are_not_named_as_left_behind(agent):
    (job,) = accepted(agent, hermes(cron("0 9 * * *"), failure_streak=2, last_delivery_unverified=["telegram"])).jobs

    assert job.notes == []


def test_hermes_schedule_that_is_plain_text_is_taken_with_a_note_that_it_may_not_have_run(agent):
    (job,) = accepted(agent, hermes("0 9 * * *")).jobs

    assert job.state == "accepted" and "may not have been running" in job.notes[0]


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [("every friday at teatime", "`teatime`"), ("every friday", "no time of day"), ({"expr": "0 9 * * *"}, "either")],
)
def test_hermes_schedule_that_cannot_be_read_is_refused_with_the_cause(agent, schedule, cause):
    (job,) = accepted(agent, hermes(schedule)).jobs

    assert job.state == "refused" and cause in job.reason


def test_folder_or_shell_that_this_machine_lacks_is_named(agent, tmp_path):
    (there,) = accepted(agent, hermes(cron("0 9 * * *"), workdir=str(tmp_path))).jobs
    (missing,) = accepted(agent, hermes("0 9 * * *", workdir="/nowhere/data")).jobs
    (line,) = accepted(agent, "SHELL=/nowhere/zsh\n@daily true").jobs

    assert there.notes == []
    assert missing.notes[-1].startswith("Its folder /nowhere/data does not exist here, so it will fail.")
    assert line.notes == ["/nowhere/zsh does not exist here."]


def test_file_from_a_machine_in_another_zone_is_noticed(agent):
    file = hermes(cron("0 9 * * *"), next_run_at="2026-09-02T09:00:00+09:00")

    assert "--tz" in agent.import_content(json.dumps(file)).jobs[0].notes[0]
    assert accepted(agent, file, tz="Asia/Tokyo").jobs[0].notes == []
    assert (firings(agent, 1), agent.proposals()) == (["2026-09-02T00:00"], [])


def test_claude_task_runs_in_its_project(agent):
    file = put(Path.home() / "game/.claude/scheduled_tasks.json", claude("0 9 * * *", recurring=True))

    (job,) = agent.import_file(file, accept=True).jobs

    assert agent.entry(job.id).fields["workdir"] == str(Path.home() / "game")


def real(outside_data, name):
    path = outside_data / "other-schedulers" / name
    return path, json.loads(path.read_text(encoding="utf-8"))


def test_real_hermes_jobs_fire_when_hermes_planned_to(world, agent, outside_data):
    path, theirs = real(outside_data, "hermes.json")
    world.clock.move_to(theirs["updated_at"])

    report = agent.import_file(path, accept=True)

    assert [job.next for job in report.jobs] == [at(job["next_run_at"]) for job in theirs["jobs"]]


def test_real_openclaw_jobs_fire_when_openclaw_planned_to(world, agent, outside_data):
    path, theirs = real(outside_data, "openclaw.json")
    world.clock.move_to("2026-02-19T19:00Z")

    report = agent.import_file(path, accept=True)

    for ours, job in zip(report.jobs, theirs["jobs"], strict=True):
        planned = datetime.fromtimestamp(job["state"]["nextRunAtMs"] / 1000, UTC)
        assert abs((ours.next - planned).total_seconds()) <= job["schedule"].get("staggerMs", 0) / 1000


def test_real_claude_tasks_keep_their_prompts(agent, outside_data):
    path, theirs = real(outside_data, "claude.json")

    agent.import_file(path, accept=True)

    assert [entry.fields["message"] for entry in agent.entries()] == [task["prompt"] for task in theirs["tasks"]]
    assert firings(agent, 1) == ["2026-09-01T08:05"] * 2
