"""A run's processes: how they start, and that they all end."""

import sys

import pytest

from tests.support.harness import is_gone, wait_for


@pytest.mark.parametrize("ending", ["timeout", "stopped"])
def test_timeout_and_stop_end_the_whole_process_tree(world, agent, tmp_path, ending):
    pids = tmp_path / "pids"
    detached = f"{sys.executable} -c 'import os, time; os.setsid(); time.sleep(60)'"
    children = [detached, "env -i sleep 60", "(trap '' TERM; sleep 60)"]
    command = "".join(f"{child} & echo $! >> {pids}; " for child in children) + "wait"
    agent.add(in_="1m", exec=command, timeout="2s" if ending == "timeout" else "1m")
    world.step("1m")
    wait_for(lambda: pids.exists() and len(pids.read_text().split()) == 3)

    if ending == "stopped":
        agent.request_stop(0)
    world.tick()

    assert agent.outcomes() == [ending]
    assert all(is_gone(int(pid)) for pid in pids.read_text().split())
    assert len(agent.notices()) == (ending == "timeout")


def test_runner_has_no_terminal_to_ask_on(world):
    agent = world.create("asker", command="bash -c 'cat >/dev/null; read answer </dev/tty || read answer'")
    agent.add(in_="1m", message="deploy")

    world.tick("1m")

    assert agent.outcomes() == ["failed"]
    assert "deploy" in agent.notices()[0]


@pytest.mark.parametrize("work", ["script", "turn"])
@pytest.mark.parametrize("ending", ["timeout", "stopped"])
def test_run_that_is_ended_keeps_what_it_printed(world, tmp_path, work, ending):
    (folder := tmp_path / "work").mkdir()
    command = "echo so far; echo trouble >&2; touch started; sleep 600"
    agent = world.create("mur", command=f"sh -c '{command}'")
    fields = {"exec": command} if work == "script" else {"message": "go"}
    agent.add(every="1d", workdir=str(folder), timeout="3s" if ending == "timeout" else "1h", **fields)

    run_id = agent.request_firing(0)
    wait_for(lambda: world.step() or (folder / "started").exists())
    if ending == "stopped":
        agent.request_stop(0)
    world.tick()

    run = agent.run(run_id)
    assert (run.outcome, run.output) == (ending, "so far") and "\ntrouble" in run.error


def test_script_that_finished_while_the_runtime_was_frozen_is_judged_by_its_result(shell, agent, tmp_path):
    script = f"kill -STOP $PPID; echo finished; (sleep 3; kill -CONT $PPID) >/dev/null 2>&1 & echo >> {tmp_path}/runs"
    shell("schedule", "add", "mur", "--in", "1s", "--timeout", "2s", "--retries", "1", "--exec", f"sleep 0.2; {script}")

    assert shell.runtime().next_event("run")["outcome"] == "ok"
    assert (tmp_path / "runs").read_text() == "\n"


def test_process_whose_environment_cannot_be_read_is_found_after_a_crash(shell, agent, tmp_path):
    pid_path = tmp_path / "pid"
    runtime = shell.runtime()
    entry = agent.add(every="1h", exec=f"exec env -i /bin/sh -c 'echo $$ > {pid_path}; /bin/sleep 60; :'")
    agent.request_firing(entry.id)
    pid = int(wait_for(lambda: pid_path.exists() and pid_path.read_text()))
    wait_for(lambda: any(record.read_text() for record in shell.home.glob("processes/*")))

    runtime.process.kill()
    runtime.process.wait()
    shell("run", "--drain")

    assert is_gone(pid) and not list((shell.home / "processes").iterdir())
