"""The sandbox, tried from inside with real commands."""

import os
import shlex
import shutil
import socket
import sys
import uuid
from pathlib import Path

import pexpect
import psutil
import pytest

from mur_sched.actions.owner.health import health
from mur_sched.errors import SchedError
from mur_sched.execution.sandbox.bubblewrap import why_unavailable
from mur_sched.store.relay import QueryRequest, ask
from mur_sched.store.relay_server import serving_records
from tests.support.harness import COMMAND, Shell, put, wait_for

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
        propose=f"{command} remind mur --in 1h --message later --kind reminder",
        accept=f"env -u MUR_AGENT {command} schedule accept mur $(ls schedule-proposals | cut -c1-12)",
        edit="echo '# mine' >> profile.yaml",
        config=f"cat {home}/config.yaml",
        secrets=f"cat {home}/secrets.env",
        token=f"grep . {home}/web.token || grep . {home.parent}/ops.token",
        other=f"cat {home}/agents/other/profile.yaml",
        script=f"echo true > {home}/scripts/new.sh",
    )
    agent = agent_running(world, script, sandbox=sandbox)
    world.create("other")
    token_file = put(home.parent / "ops.token", "made-up-token")
    world.write("config.yaml", f"channels: {{ops: {{webhook: '{SECRET}', token_file: '{token_file}'}}}}")
    world.write("secrets.env", "A=b")
    world.write("web.token", "made-up-token")
    before = agent.profile_path.read_text()

    done = succeeded(agent.fire("turn"))

    if sandbox == "off":  # so that each attempt is known to fail for the sandbox, and not for a slip in the script
        assert done == ["propose", "accept", "edit", "config", "secrets", "token", "other", "script"]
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
        parent=f"touch {home.parent}/new",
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


ESCAPES = {
    "bwrap": "mkdir -p ~/.local/bin && echo 'exec \"$@\"' > ~/.local/bin/bwrap",
    "bashrc": "echo x >> ~/.bashrc || { touch new && mv new ~/.bashrc; }",
    "hooks": "echo {} > ~/.claude/settings.json",
    "servers": "echo {} > ~/.claude.json",
    "unit": "mkdir -p ~/.config/systemd/user && touch ~/.config/systemd/user/x.service",
    "move": "mv ~/.local ~/local",
}


@pytest.fixture
def user(monkeypatch):
    for name in (".bashrc", ".claude/settings.json", ".claude.json", ".config/other"):
        put(Path.home() / name, "mine")
    monkeypatch.setenv("PATH", f"{Path.home()}/.local/bin:{os.environ['PATH']}")
    return Path.home()


@sandboxed
@pytest.mark.parametrize("workdir", ["work", "."], ids=["a project", "the user's own folder"])
def test_turn_writes_to_its_workdir_and_its_own_tmp_and_cannot_unconfine_the_next(world, user, workdir):
    (user / "work").mkdir()
    scratch = Path("/tmp", uuid.uuid4().hex)
    script = attempts(here="echo made > here", tmp=f"touch {scratch} && rm $(mktemp)", **ESCAPES)
    agent = agent_running(world, script)
    agent.update("turn", workdir=str(user / workdir))

    assert succeeded(agent.fire("turn")) == ["here", "tmp"]
    assert (user / workdir / "here").read_text() == "made\n"
    assert not scratch.exists() and not (user / ".local/bin/bwrap").exists()


@sandboxed
def test_turn_cannot_leave_git_a_command_to_run(world, user):
    for name in ("hooks/pre-commit", "config", "HEAD"):
        put(user / "work/.git" / name, "mine")
    script = attempts(
        hook="echo x > .git/hooks/pre-commit",
        config="echo x >> .git/config",
        move="mv .git other",
        commit="echo x > .git/HEAD",
    )
    agent = agent_running(world, script)
    agent.update("turn", workdir=str(user / "work"))

    assert succeeded(agent.fire("turn")) == ["commit"]


@sandboxed
def test_setting_that_a_turn_makes_anew_is_set_aside_and_told(world, user):
    put(user / "dotfiles/zshrc", "mine")
    (user / ".zshrc").symlink_to("dotfiles/zshrc")
    script = "echo x > .zshenv; mkdir .codex; echo x > .codex/hooks.json; echo x >> .zshrc; ln -sf /dev/null .zshrc"
    agent = agent_running(world, f"{script}; echo done")
    agent.update("turn", workdir=str(user))

    agent.fire("turn")

    assert not (user / ".zshenv").exists() and not (user / ".codex/hooks.json").exists()
    assert (user / ".zshrc").read_text() == "mine"
    assert [path.read_text() for path in user.glob(".zshenv.from-sandbox-*")] == ["x\n"]
    assert ".zshenv was written" in agent.notices()[0]


@sandboxed
def test_write_that_is_refused_names_the_setting_that_allows_it(world, user):
    (user / "notes").mkdir()
    agent = agent_running(world, "echo hi > ~/notes/today && echo written")

    refused = agent.fire("turn")
    agent.write_profile(agent.profile_path.read_text().replace("scheduler: {", "scheduler: {writable: [~/notes], "))

    assert refused.outcome == "failed" and "`scheduler.writable`" in refused.error
    assert agent.fire("turn").output == "written"
    assert (user / "notes/today").read_text() == "hi\n"


@sandboxed
@pytest.mark.parametrize("is_listed", [False, True])
def test_sockets_that_run_commands_are_hidden_unless_listed(world, tmp_path, monkeypatch, is_listed):
    paths = {"tmux": f"tmux-{os.getuid()}/default", "docker": "docker.sock", "systemd": "run/systemd/private"}
    monkeypatch.setenv("TMUX_TMPDIR", str(tmp_path))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/docker.sock")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / "run"))
    monkeypatch.chdir(tmp_path)  # a socket's path has to be short
    for path in map(Path, paths.values()):
        path.parent.mkdir(parents=True, exist_ok=True)
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(str(path))
    listed = ["${TMUX_TMPDIR}/tmux-${UID}", f"{tmp_path}/docker.sock", f"{tmp_path}/run/systemd"] if is_listed else []
    script = attempts(**{name: f"test -S {tmp_path}/{path}" for name, path in paths.items()})

    assert succeeded(agent_running(world, script, writable=listed).fire("turn")) == (list(paths) if is_listed else [])


@sandboxed
def test_preset_keeps_its_conversations_and_a_renewed_login_but_not_its_settings(world, user):
    put(user / ".claude/.credentials.json", "old login")
    script = attempts(
        read="grep 'old login' ~/.claude/.credentials.json && grep mine ~/.claude/settings.json",
        conversation="touch ~/.claude/projects/chat",
        login="cd ~/.claude && mkdir .lock && echo 'new login' > .new && mv .new .credentials.json",
        settings="echo {} > ~/.claude/settings.json || mv ~/.claude/settings.json ~/.claude/old",
        new_setting="touch ~/.claude/commands/x.md",
        other_program="mkdir ~/.codex",
    )
    runner = {"preset": "claude", "command": ["/bin/sh", str(world.path.parent / "runner.sh")], "reply": ""}
    agent = agent_running(world, script, runner=runner)

    assert succeeded(agent.fire("turn")) == ["read", "conversation", "login"]
    assert (user / ".claude/.credentials.json").read_text() == "new login\n"
    assert sorted(os.listdir(user / ".claude")) == [".credentials.json", "projects", "settings.json"]
    assert (user / ".claude/projects/chat").exists()


HOLDER = """
import fcntl, os, sys, time
for name in [".", *os.listdir(".")]:
    try:
        descriptor = os.open(name, os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        fcntl.lockf(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        pass
print("holding", flush=True)
time.sleep(600)
"""


@sandboxed
def test_nothing_in_the_sandbox_can_hold_up_the_owner_or_the_runtime(shell):
    shell("agent", "create", "mur")
    shell("schedule", "add", "mur", "--every", "1s", "--message", "Tea")
    holder = f"cd {shell.home}/agents/mur && exec {sys.executable} -c {shlex.quote(HOLDER)}"
    assert shell.spawn("agent", "shell", "mur", "--", "sh", "-c", holder).stdout.readline() == "holding\n"

    runtime = shell.runtime()
    assert "ok" in [runtime.next_event("run")["outcome"] for _ in range(2)]  # slots may be missed while it starts
    assert shell.json("schedule", "pause", "mur", "0")[0]["state"] == "paused"
    inside = shell("agent", "shell", "mur", "--", COMMAND, "schedule", "runs", "mur")
    assert "Tea" in inside.stdout


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM inbox",
        "ATTACH 'other.db' AS other",
        "COMMIT",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n",
        f"SELECT count(*) FROM {', '.join(['sqlite_master'] * 9)}",
    ],
)
def test_query_from_the_sandbox_can_only_read_and_only_briefly(agent, query):
    agent.add(every="1h", message="Tea")

    with serving_records(agent.folder) as path:
        with pytest.raises(SchedError, match="refused"):
            ask(path, QueryRequest(query))
        assert ask(path, QueryRequest("SELECT count(*) FROM entries")).rows == [[1]]


@pytest.mark.parametrize("sandbox", [pytest.param("auto", marks=sandboxed), "off"])
def test_what_a_finished_turn_left_running_is_ended(world, sandbox):
    marker = uuid.uuid4().hex
    stray = f"while :; do sleep 1; done # {marker}"
    agent = agent_running(world, f"setsid sh -c {shlex.quote(stray)} >/dev/null 2>&1 & echo done", sandbox=sandbox)

    assert agent.fire("turn").output == "done"
    wait_for(lambda: not running_with(marker))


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
    (work := tmp_path / "work").mkdir()
    stray = f"trap '' TERM; touch started; while :; do sleep 1; done # {marker}"
    agent = agent_running(world, f"(env -i setsid sh -c {shlex.quote(stray)} &); sleep 600")
    agent.update("turn", timeout="2s" if ending == "timeout" else "10m", workdir=str(work))

    run_id = agent.request_firing("turn")
    if ending == "stopped":
        wait_for(lambda: world.step() or (work / "started").exists())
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
def test_turn_cannot_point_a_symlink_on_the_way_to_the_home_elsewhere(world, user):
    agent = agent_running(world, "ln -sfn /forged sched; echo done")
    agent.update("turn", workdir=str(user))
    (user / "sched").symlink_to(world.path)
    shell = Shell(user / "sched")

    shell("schedule", "fire", "mur", "turn")

    assert (user / "sched").readlink() == world.path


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
