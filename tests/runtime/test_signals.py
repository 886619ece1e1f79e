"""The runtime as a real process: a second one, a frozen one, a killed one, and one that is asked to stop."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from mur_sched.actions.owner import Owner, agents
from mur_sched.store.home import Home
from tests.benchmarks.faults.audit import children_of, written_entries
from tests.support.harness import is_gone, wait_for

# One child in the background, one in a session of its own, and one that has no environment and ignores SIGTERM.
FAMILY = f"""
sleep 600 & echo $! >> pids
"{sys.executable}" -c 'import os, time; os.setsid(); time.sleep(600)' & echo $! >> pids
env -i sh -c 'trap "" TERM; exec sleep 600' & echo $! >> pids
touch started; wait
"""


@pytest.fixture
def owner(shell):
    agents.create(Home(shell.home), "mur")
    yield lambda: Owner(Home(shell.home), "mur")
    for process in children_of(shell.home):
        process.kill()


def soon(owner, folder, command, **fields):
    return owner().add({"every": "1s", "late_limit": "5m", "exec": command, "workdir": str(folder), **fields}).id


def survivors(folder):
    return [pid for pid in map(int, (folder / "pids").read_text().split()) if not is_gone(pid)]


def outcomes(owner):
    return [run.outcome for run in reversed(owner().runs()) if run.outcome not in ("missed", "skipped", None)]


def test_second_runtime_is_refused_and_a_long_run_is_not_overlapped(shell, owner, tmp_path):
    soon(owner, tmp_path, "echo $MUR_RUN >> ran; sleep 600")
    first = shell.runtime()

    for command in (["run"], ["run", "mur"], ["run", "--drain"]):
        assert f"already running for mur (process {first.process.pid})" in shell(*command, status=1).stderr

    wait_for(lambda: "skipped" in [run.outcome for run in owner().runs()] and (tmp_path / "ran").exists())
    assert len((tmp_path / "ran").read_text().split()) == 1
    first.process.kill()


def test_status_fails_for_a_frozen_runtime_until_it_continues(shell, owner):
    process = shell.runtime().process
    process.send_signal(signal.SIGSTOP)
    try:
        wait_for(lambda: not owner().folder.runtime_is_alive())
        assert f"kill -CONT {process.pid}" in shell("status", status=1).stdout
    finally:
        process.send_signal(signal.SIGCONT)

    wait_for(lambda: shell.json("status", status=None)[0]["runtime"] == "alive")


def test_run_is_interrupted_by_a_kill_and_its_children_are_ended_before_the_next_slot(shell, owner, tmp_path):
    soon(owner, tmp_path, f"test -e started && echo again && exit 0\n{FAMILY}")
    runtime = shell.runtime().process
    wait_for((tmp_path / "started").exists)
    runtime.kill()
    runtime.wait()
    assert len(survivors(tmp_path)) == 3

    shell.runtime()

    assert survivors(tmp_path) == []
    wait_for(lambda: outcomes(owner)[:2] == ["interrupted", "ok"])


def test_timeout_leaves_no_child(shell, owner, tmp_path):
    entry = owner().add({"every": "1h", "exec": FAMILY, "workdir": str(tmp_path), "timeout": "1s"}).id

    assert shell.json("schedule", "fire", "mur", entry, status=None)["outcome"] == "timeout"

    assert survivors(tmp_path) == []


def test_adds_at_once_beside_a_runtime_are_all_kept_and_all_fire(shell, owner):
    shell.runtime()
    add = ["schedule", "add", "mur", "--every", "1s", "--max-runs", "1", "--late-limit", "5m", "--message"]

    with ThreadPoolExecutor(20) as pool:
        ids = set(pool.map(lambda number: shell.json(*add, f"note {number}")["id"], range(20)))

    assert written_entries(owner()).keys() == ids and len(ids) == 20
    wait_for(lambda: len(owner().inbox()) >= 20)
    assert sorted(item.text for item in owner().inbox()) == sorted(f"note {number}" for number in range(20))


def test_one_off_that_kills_its_runtime_does_so_once(shell, owner, tmp_path):
    owner().add({"in": "1s", "exec": "echo ran >> ran; kill -9 $PPID", "workdir": str(tmp_path)})
    assert shell.spawn("run").wait(60) == -9

    for _ in range(2):  # as a supervisor would
        shell("run", "--drain")

    assert outcomes(owner) == ["interrupted"]
    assert (tmp_path / "ran").read_text() == "ran\n"
    assert [item.type for item in owner().inbox()] == ["notice"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_signal_to_stop_lets_a_short_run_finish(number, shell, owner, tmp_path):
    if signal.getsignal(number) == signal.SIG_IGN:
        pytest.skip("the tests were started with this signal ignored")
    soon(owner, tmp_path, "touch started; until test -e go; do sleep 0.02; done; echo finished", max_runs=1)
    runtime = shell.runtime().process
    wait_for((tmp_path / "started").exists)

    runtime.send_signal(number)
    (tmp_path / "go").touch()

    assert runtime.wait(30) == 0
    assert [item.text for item in owner().inbox()] == ["finished"]
    assert owner().folder.lock_info() is None


def test_sigterm_ends_a_long_run_with_its_children_and_records_it(shell, owner, tmp_path):
    soon(owner, tmp_path, FAMILY, max_runs=1)
    runtime = shell.runtime().process
    wait_for((tmp_path / "started").exists)

    runtime.terminate()

    assert runtime.wait(30) == 0
    assert outcomes(owner) == ["interrupted"]
    assert survivors(tmp_path) == []


def test_runtime_that_waits_for_a_firing_by_hand_still_stops_when_asked(shell, owner, tmp_path):
    entry = owner().add({"every": "1h", "exec": "touch started; sleep 600", "workdir": str(tmp_path)}).id
    firing = shell.spawn("schedule", "fire", "mur", entry)
    wait_for((tmp_path / "started").exists)
    runtime = shell.spawn("run", "mur")
    with pytest.raises(subprocess.TimeoutExpired):
        runtime.wait(1)

    runtime.terminate()

    runtime.wait(30)
    assert firing.poll() is None
    firing.kill()
