import pytest

from mur_sched.actions.owner import agents
from mur_sched.actions.owner.health import health
from mur_sched.errors import SchedError
from tests.support.harness import put


def test_a_new_runner_takes_over_hand_written_entries_and_keeps_comments(world, agent):
    agent.write_profile("# mine\nlifecycle:\n  schedule:\n    - {name: tea, every: 1h, message: Tea}\n")
    world.tick()

    view = agents.update(world.home, "mur", command="echo Brewed", tz="Asia/Taipei")
    world.stop()
    world.tick("1h")

    assert (view.runner, view.timezone) == ("echo Brewed", "Asia/Taipei")
    assert agent.results() == ["Brewed"]
    assert agent.profile_path.read_text().startswith("# mine\n")


@pytest.mark.parametrize("change", [{}, {"runner": "clade"}, {"tz": "Taipei"}, {"runner": "llm", "command": "cat"}])
def test_a_bad_change_writes_nothing(world, agent, change):
    before = agent.profile_path.read_text()

    with pytest.raises(SchedError):
        agents.update(world.home, "mur", **change)

    assert agent.profile_path.read_text() == before


def test_an_agent_cannot_choose_its_own_runner(world, agent, monkeypatch):
    monkeypatch.setenv("MUR_AGENT", "mur")

    with pytest.raises(SchedError, match="Only the owner"):
        agents.update(world.home, "mur", command="sh")


def test_a_missing_program_is_reported_once_however_many_variants_use_it(world, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    world.create("coder", template="coder")

    assert sum("`claude` is not on" in finding.problem for finding in health(world.home, "coder").findings) == 1


def test_a_command_typed_without_its_group_is_pointed_to(shell):
    assert "Did you mean `mur-sched agent connect`?" in shell("connect", status=2).stderr


def test_status_names_apparmor_where_it_blocks_bubblewrap(world, tmp_path, monkeypatch):
    bwrap = put(tmp_path / "bin/bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    bwrap.chmod(0o755)
    monkeypatch.setenv("PATH", str(bwrap.parent))
    monkeypatch.setattr("mur_sched.execution.sandbox.bubblewrap._APPARMOR_RESTRICTION", put(tmp_path / "sysctl", "1\n"))
    world.create("mur", command="/bin/cat")

    (finding,) = [each for each in health(world.home, "mur").findings if "no sandbox" in each.problem]

    assert "uid map" in finding.problem and "AppArmor" in finding.remedy and "bwrap-userns-restrict" in finding.remedy
