"""The installed command, as a person and a script use it."""

from datetime import timedelta

import pexpect
from rich.cells import cell_len

from tests.support.harness import COMMAND, at


def test_the_whole_loop(shell):
    shell("agent", "create", "mur", "--tz", "Asia/Taipei")
    asked = shell.json("remind", "mur", "--in", "1h", "--message", "記得吃藥 💊", "--asked-for", "叫我吃藥")
    assert (asked["state"], asked["runtime_alive"], asked["cron"]) == ("waiting", False, None)
    assert at(asked["next"][0]).utcoffset() == timedelta(hours=8)
    assert "not a schedule" in asked["note"]

    heading, words, firing, *_ = shell("agent", "schedule", "proposals", "mur").stdout.splitlines()
    assert heading.startswith(asked["id"]) and heading.endswith("→  記得吃藥 💊")
    assert words == "      asked for: 叫我吃藥"
    assert firing.endswith("+08:00 (in 60 minutes), and does not repeat")

    accepted = shell("schedule", "accept", "mur", asked["id"])
    assert "mur-sched run" in accepted.stderr
    runtime = shell.runtime()
    shell("schedule", "update", "mur", "0", "--in", "2s")
    event = runtime.next_event()

    assert (event["event"], event["agent"], event["entry"], event["outcome"]) == ("run", "mur", asked["id"], "ok")
    (run,) = shell.json("schedule", "runs", "mur")
    assert (run["due"], run["output"], run["deliveries"]) == (event["due"], "記得吃藥 💊", [])
    assert [item["text"] for item in shell.json("inbox") if item["type"] == "result"] == ["記得吃藥 💊"]
    assert [entry["id"] for entry in shell.json("schedule", "prune", "mur")] == [asked["id"]]


def test_list_is_aligned_and_says_what_each_bound_means(shell):
    shell("agent", "create", "mur")
    shell("agent", "create", "other")
    shell("schedule", "add", "mur", "0 10 1 9 *", "記得吃藥 👨‍👩‍👧", "--once", "--sends-to", "other")
    shell("schedule", "add", "mur", "--every", "1h", "[red]plain\x1b[2J", "--max-runs", "3", "--sends-to", "other")

    header, first, once, second, counted = shell("schedule", "list", "mur").stdout.splitlines()

    assert {"IDX", "CRON", "MESSAGE", "SENDS_TO"} <= set(header.split())
    assert {cell_len(row.removesuffix("other")) for row in (first, second)} == {header.index("SENDS_TO")}
    assert "[red]plain<U+001B>[2J" in second
    assert once.strip().startswith("↳ once, on ") and counted.strip() == "↳ at most 3 runs"


def test_refusals_name_the_flag_and_write_nothing(shell):
    shell("agent", "create", "mur")
    profile = shell.home / "agents" / "mur" / "profile.yaml"
    before = profile.read_text()

    errors = shell("schedule", "add", "mur", "0 25 * * *", "x", "--not-after", "03/04/2027", status=1).stderr

    assert "WHEN: " in errors and "--not-after: " in errors
    assert "not found" in shell("schedule", "remove", "mur", "nosuchid", status=1).stderr
    assert "Did you mean `mur`?" in shell("schedule", "list", "mru", status=1).stderr
    assert "Mars" in shell("schedule", "add", "mur", "@daily", "x", status=1, env={"TZ": "Mars/Olympus"}).stderr
    shell("agent", "create", "../escape", status=1)
    shell("agent", "create", "mur", status=1)
    shell("schedule", "accept", "mur", status=2)
    assert profile.read_text() == before
    assert shell.home.stat().st_mode & 0o777 == 0o700


def test_send_and_fire_work_with_and_without_a_runtime(shell):
    shell("agent", "create", "mur", "--command", "tail -n 1")
    shell("schedule", "add", "mur", "@yearly", "by hand", "--name", "note")

    for _ in range(2):
        assert shell("agent", "send", "mur", "hello").stdout == "hello\n"
        assert shell.json("schedule", "fire", "mur", "note")["output"] == "by hand"
        if len(shell.json("schedule", "runs", "mur")) == 2:
            shell.runtime()


def test_idle_commands(shell):
    shell("agent", "create", "mur")
    shell("schedule", "idle-add", "mur", "--after-secs", "3600", "--message", "open?", "--no-respect-quiet-hours")

    (idle,) = shell.json("schedule", "idle-list", "mur")

    assert (idle["after_secs"], idle["cooldown_secs"], idle["respect_quiet_hours"]) == (3600, 600, False)
    assert shell.json("schedule", "list", "mur") == []
    shell("schedule", "idle-remove", "mur", "0")
    assert shell.json("schedule", "idle-list", "mur") == []


def test_drain_handles_what_is_due_and_exits(shell):
    shell("agent", "create", "mur")
    (shell.home / "agents" / "mur" / "profile.yaml").write_text(
        "lifecycle: {schedule: [{every: 1s, since: 2020-01-01, exec: sleep 1.5; echo slow}]}"
    )

    shell("run", "--drain")

    assert [run["outcome"] for run in shell.json("schedule", "runs", "mur")] == ["ok", "missed"]


def test_status_gives_each_problem_a_remedy(shell):
    shell("agent", "create", "mur", "--command", "true")
    runtime = shell.runtime()
    assert "No channel" in shell("status").stdout
    runtime.process.terminate()
    runtime.process.wait()
    (shell.home / "agents" / "mur" / "profile.yaml").write_text(
        "lifecycle: {schedule: [{every: 1h, since: 2020-01-01, exec: 'false'}, {cron: never, message: x}]}"
    )
    shell("schedule", "fire", "mur", "0", status=1)

    (report,) = shell.json("status", status=1)

    problems = " ".join(finding["problem"] for finding in report["findings"] if finding["wrong"] and finding["remedy"])
    for problem in ["No runtime", "overdue", "failing", "invalid"]:
        assert problem in problems


def test_demo_runs_the_real_loop(shell):
    assert "result\n      Take your pills 💊" in shell("demo").stdout
    assert not shell.home.exists()


def test_demo_asks_the_person_at_a_terminal(shell):
    demo = pexpect.spawn(COMMAND, ["demo"], env=shell.env(), encoding="utf-8", timeout=60)

    demo.expect("Accept it?")
    demo.sendline("n")

    assert "Declined" in demo.read()


def test_everyday_commands_load_no_heavy_library(shell):
    shell("agent", "create", "mur")

    for arguments in (["schedule", "list", "mur"], ["remind", "mur", "--in", "1h", "--message", "x"]):
        loaded = shell(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.split()
        assert "msgspec" in loaded
        assert not {"asyncio", "apprise", "mcp", "pydantic", "httpx", "fastapi", "temporalio"} & set(loaded)
