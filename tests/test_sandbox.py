"""The sandbox, tried from inside with real commands."""

import os
import shlex
import shutil
import sys
import uuid
from pathlib import Path

import pexpect
import psutil
import pytest

from mur_sched.actions.owner.health import health
from mur_sched.execution.sandbox import why_unavailable
from tests.harness import COMMAND, wait_for

CAUSE = why_unavailable(shutil.which("bwrap"))
sandboxed = pytest.mark.skipif(bool(CAUSE), reason=CAUSE)
SECRET = "https://example.invalid/hook/0123456789"


def agent_running(world, script, **scheduler):
    """The agent `mur`, whose runner is this shell script, with one entry: `turn`."""
    agent = world.create("mur")
    runner = world.path.parent / "runner.sh"
    runner.write_text(script)
    settings = {"runner": {"command": ["/bin/sh", str(runner)]}} | scheduler
    agent.configure(f"scheduler: {settings}")
    agent.add(name="turn", every="1d", message="go")
    return agent


def attempts(**commands):
    """A script that prints the name of each command that succeeds."""
    return "".join(f"({command}) >/dev/null 2>&1 && echo {name}\n" for name, command in commands.items()) + "echo end"


def succeeded(run):
    assert run.outcome == "ok", run.error
    return run.output.split()[:-1]


def running_with(marker):
    return [each for each in psutil.process_iter(["cmdline"]) if marker in " ".join(each.info["cmdline"] or ())]


@pytest.fixture
def no_bubblewrap(monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "bin"


@sandboxed
@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_turn_cannot_grant_or_read_the_home_and_can_still_propose(world, sandbox):
    home, command = world.path, shlex.quote(COMMAND)
    script = attempts(
        propose=f"{command} remind mur --in 1h --message later --kind reminder --json > {home.parent}/receipt",
        accept=f"env -u MUR_AGENT {command} schedule accept mur $(ls schedule-proposals | cut -c1-12)",
        edit="echo '# mine' >> profile.yaml",
        config=f"cat {home}/config.yaml",
        secrets=f"cat {home}/secrets.env",
        other=f"cat {home}/agents/other/profile.yaml",
        script=f"echo true > {home}/scripts/new.sh",
    )
    agent = agent_running(world, script, sandbox=sandbox)
    world.create("other")
    world.write("config.yaml", "max_parallel: 4")
    world.write("secrets.env", "A=b")
    before = agent.profile_path.read_text()

    done = succeeded(agent.fire("turn"))

    if sandbox == "off":  # so that each attempt is known to fail for the sandbox, and not for a slip in the script
        assert done == ["propose", "accept", "edit", "config", "secrets", "other", "script"]
    else:
        assert done == ["propose"]
        assert agent.profile_path.read_text() == before
        assert [proposal.message for proposal in agent.proposals()] == ["later"]


@sandboxed
def test_turn_finds_no_way_round(world):
    home = world.path
    script = attempts(
        proc=f"for root in /proc/[0-9]*/root; do cat $root{home}/config.yaml && exit 0; done; exit 1",
        runtime=f"test -e /proc/{os.getpid()}/environ",
        unmount=f"umount -l {home}",
        nested=f"unshare -Urm sh -c 'umount -l {home}; cat {home}/config.yaml'",
        move_home=f"mv {home} {home}.old",
        move_parent=f"mv {home.parent} {home.parent}.old",
        move_grandparent=f"mv {home.parents[1]} {home.parents[1]}.old",
        new_agent=f"mkdir {home}/agents/mine",
        replace_folder="mv signals signals.old",
        hard_link="ln profile.yaml signals/link",
        through_link="ln -s ../profile.yaml signals/.link && echo >> signals/.link",
        database="echo >> state.db",
        code=f"test -w {Path(sys.modules['mur_sched'].__file__)}",
        packages=f"test -w {sys.prefix}",
    )
    agent = agent_running(world, script)
    world.write("config.yaml", "max_parallel: 4")

    assert succeeded(agent.fire("turn")) == []


@sandboxed
def test_links_that_a_turn_drops_are_never_followed(world):
    home = world.path
    script = f"""
        for folder in signals schedule-proposals; do
            ln -s {home}/config.yaml $folder/config.yaml; ln -s {home}/agents/other $folder/other
        done; echo dropped"""
    agent = agent_running(world, script)
    other = world.create("other")
    config = world.write("config.yaml", f"channels: {{ops: {{webhook: '{SECRET}'}}}}")

    assert agent.fire("turn").output.strip() == "dropped"
    listed = agent.proposals()
    agent.decline(*(proposal.id for proposal in listed))

    assert [proposal.state for proposal in listed] == ["invalid", "invalid"]
    assert "example.invalid" not in repr([listed, agent.inbox(), agent.decisions()])
    assert SECRET in config.read_text() and other.profile_path.exists()


@sandboxed
def test_the_rest_of_the_file_system_stays_writable(world, tmp_path):
    (work := tmp_path / "work").mkdir()
    agent = agent_running(world, "mkdir ~/.runner && rm $(mktemp) && echo made > here && cat /dev/null && pwd")
    agent.update("turn", workdir=str(work))

    assert agent.fire("turn").output.strip() == str(work)
    assert (work / "here").read_text() == "made\n" and (Path.home() / ".runner").is_dir()


@sandboxed
def test_parts_of_the_home_that_are_linked_from_elsewhere_are_guarded_there(world, tmp_path):
    dots, hop, private = (tmp_path / "kept" / name for name in ("dots", "hop", "private"))
    script = attempts(
        read="grep turn profile.yaml",
        edit=f"echo >> {dots}/profile.yaml",
        replace=f"touch {tmp_path}/new && mv {tmp_path}/new {dots}/profile.yaml",
        relink=f"ln -sf /dev/null {hop}/profile.yaml",
        move=f"mv {dots.parent} {dots.parent}.old",
        config=f"grep max_parallel {private}/config.yaml",
        script=f"echo true > {private}/scripts/new.sh",
        other=f"cat {private}/other/profile.yaml",
    )
    agent = agent_running(world, script)
    other = world.create("other")
    config = world.write("config.yaml", "max_parallel: 4")
    moves = [(agent.profile_path, hop), (hop / "profile.yaml", dots), (config, private)]
    for path, folder in [*moves, (world.home.scripts_path, private), (other.folder.path, private)]:
        folder.mkdir(parents=True, exist_ok=True)
        path.symlink_to(path.rename(folder / path.name))

    assert succeeded(agent.fire("turn")) == ["read"]


@sandboxed
@pytest.mark.parametrize("ending", ["timeout", "stopped"])
def test_ending_a_turn_ends_even_what_has_left_its_session_and_environment(world, tmp_path, ending):
    marker = uuid.uuid4().hex
    stray = f"trap '' TERM; touch {tmp_path}/started; while :; do sleep 1; done # {marker}"
    agent = agent_running(world, f"(env -i setsid sh -c {shlex.quote(stray)} &); sleep 600")
    agent.update("turn", timeout="2s" if ending == "timeout" else "10m")

    run_id = agent.request_firing("turn")
    if ending == "stopped":
        wait_for(lambda: world.step() or (tmp_path / "started").exists())
        agent.request_stop("turn")
    world.tick()

    assert agent.run(run_id).outcome == ending
    wait_for(lambda: not running_with(marker))


@sandboxed
def test_missing_runner_is_named(world):
    agent = world.create("mur", command="no-such-runner --flag")
    agent.add(name="turn", every="1d", message="go")

    run = agent.fire("turn")

    assert run.outcome == "failed"
    assert "`no-such-runner` cannot be started" in run.error and "PATH" in run.error


@sandboxed
def test_proposal_may_name_what_the_sandbox_hides_and_is_checked_on_granting(shell):
    for name in ("mur", "other"):
        shell("agent", "create", name)
    (shell.home / "scripts/check.sh").write_text("echo hi")
    channels = f"{{phone: {{webhook: '{SECRET}'}}, ops: {{webhook: '{SECRET}'}}}}"
    (shell.home / "config.yaml").write_text(f"default_channels: [phone]\nchannels: {channels}")
    with (shell.home / "agents/mur/profile.yaml").open("a") as profile:
        profile.write("scheduler: {may_propose: {script: any, sends_to: [other], on_error: [ops]}}")

    def remind(*flags, status=0):
        return shell("agent", "shell", "mur", "--", COMMAND, "remind", "mur", "--every", "1h", *flags, status=status)

    remind("--script", "check.sh", "--sends-to", "other", "--deliver", "phone", "--on-error", "ops")
    remind("--script", "absent.sh")
    assert "not allowed `ops`" in remind("--message", "hi", "--deliver", "ops", status=1).stderr

    good, bad = shell.json("schedule", "proposals", "mur")
    assert (good["state"], bad["state"]) == ("waiting", "invalid")
    assert "no script `absent.sh`" in shell("schedule", "accept", "mur", bad["id"], status=1).stderr


@sandboxed
def test_shell_keeps_the_terminal_ctrl_c_and_the_exit_status(shell):
    shell("agent", "create", "mur")
    script = 'trap "echo caught; exit 7" INT; test -t 0 && echo "as $MUR_AGENT" > /dev/tty; while :; do sleep .1; done'
    child = pexpect.spawn(COMMAND, ["agent", "shell", "mur", "--", "sh", "-c", script], env=shell.env(), timeout=60)

    child.expect("as mur")
    child.sendintr()
    child.expect("caught")
    child.expect(pexpect.EOF)

    assert child.wait() == 7


def test_shell_says_when_there_is_no_sandbox_or_no_such_command(shell, no_bubblewrap):
    shell("agent", "create", "mur")

    done = shell("agent", "shell", "mur", "--", "/bin/sh", "-c", "echo $MUR_AGENT")

    assert done.stdout == "mur\n" and "There is no sandbox" in done.stderr
    assert "`absent` was not found" in shell("agent", "shell", "mur", "--", "absent", status=1).stderr


@pytest.mark.parametrize("broken", [False, True])
@pytest.mark.parametrize(("sandbox", "outcome"), [("auto", "ok"), ("required", "failed"), ("requried", "failed")])
def test_without_bubblewrap_auto_runs_and_required_does_not(world, no_bubblewrap, broken, sandbox, outcome):
    if broken:
        (no_bubblewrap / "bwrap").write_text("#!/bin/sh\necho 'no user namespaces' >&2; exit 1")
        (no_bubblewrap / "bwrap").chmod(0o755)
    agent = agent_running(world, "echo ran", sandbox=sandbox)

    run = agent.fire("turn")
    [finding] = [each for each in health(world.home, "mur").findings if "bubblewrap" in each.problem]

    assert (run.outcome, run.output.strip()) == (outcome, "ran" if outcome == "ok" else "")
    assert finding.wrong == (outcome == "failed")
    assert ("no user namespaces" if broken else "not installed") in finding.problem


@sandboxed
def test_status_tells_of_a_home_behind_a_symlink(world, tmp_path):
    agent_running(world, "true")
    assert not [each for each in health(world.home, "mur").findings if "sandbox" in each.problem]
    (tmp_path / "link").symlink_to(world.path)

    findings = health(type(world.home)(tmp_path / "link"), "mur").findings

    assert [each.wrong for each in findings if "symlink" in each.problem] == [False]


@pytest.mark.skipif(os.geteuid() == 0, reason="no folder is closed to root")
@pytest.mark.parametrize(
    "mischief",
    ["mkdir -p signals/a/b; touch signals/a/b/c; chmod 0 signals/a/b", "chmod 0 signals schedule-proposals"],
)
def test_turn_that_closes_its_folders_does_not_stop_the_owners_entries(world, mischief):
    agent = agent_running(world, mischief)
    agent.add(kind="reminder", in_="1h", message="Tea")
    agent.fire("turn")
    world.stop()

    world.tick("1h")

    assert agent.results() == ["Tea"] and agent.pause("turn")[0].state == "paused"
