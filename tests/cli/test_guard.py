"""Under MUR_AGENT, every command refuses unless it is listed here as the agent's. So a new one cannot forget to."""

import pytest
import typer
from typer.testing import CliRunner

from mur_sched.cli.root import app
from mur_sched.errors import SchedError
from tests.support.harness import contents

READS = ("list", "idle-list", "next", "runs", "log", "proposals")
AGENTS_OWN = {
    *("remind", "inbox", "usage", "mcp", "schema", "demo", "agent list", "agent touch", "agent hook"),
    *(f"{group} {verb}" for group in ("schedule", "agent schedule") for verb in (*READS, "show")),
}
# For commands that look at what they were given before they act.
ARGUMENTS = {
    **{name: ["mur", "1"] for name in ("allow", "deny", "permission allow", "permission deny")},
    "reply": ["mur", "1", "text"],
    "agent connect": ["mur", "claude", "--write"],
    "channel add": ["ops", "--webhook", "https://example.invalid/", "--no-test"],
}


def commands(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


def arguments_for(name, command):
    required = [each for each in command.params if each.required]
    return ARGUMENTS.get(name) or [
        word for each in required for word in ([each.opts[0], "1"] if each.opts[0].startswith("-") else ["mur"])
    ]


@pytest.fixture
def as_agent(world, agent, monkeypatch):
    agent.add(every="1h", message="mine", name="mur")
    world.create("other").add(every="1h", message="theirs")
    monkeypatch.setenv("MUR_AGENT", "mur")
    monkeypatch.setenv("PATH", "")  # a command that did not refuse would find no service manager or client
    return lambda *words: CliRunner().invoke(app, ["--home", str(world.path), *words])


def test_every_other_command_refuses_and_writes_nothing(as_agent, tmp_path):
    before, errors = contents(tmp_path), {}

    for name, command in commands(typer.main.get_command(app)):
        if name not in AGENTS_OWN and f"schedule {name}" not in AGENTS_OWN:
            errors[name] = as_agent(*name.split(), *arguments_for(name, command)).exception

    if "temporal" in str(errors["worker"]).lower():
        del errors["worker"]  # its extra is not installed, so it cannot start for anyone
    assert {"schedule accept", "agent grant", "run", "serve", "service install", "channel list"} <= errors.keys()
    assert {name: error for name, error in errors.items() if "Only the owner" not in str(error)} == {}
    assert contents(tmp_path) == before


@pytest.mark.parametrize("command", ["inbox", *(f"schedule {verb}" for verb in READS)])
def test_agent_reads_its_own_records_and_no_others(as_agent, tmp_path, command):
    before = contents(tmp_path)

    own, other = as_agent(*command.split(), "mur"), as_agent(*command.split(), "other")

    assert own.exit_code == 0
    assert isinstance(other.exception, SchedError) and "not found" in str(other.exception)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("command", ["agent list", "schedule list", "schedule next"])
def test_listing_all_agents_lists_only_itself(as_agent, command):
    listed = as_agent(*command.split(), "--json").stdout

    assert '"mur"' in listed and '"other"' not in listed


def test_agent_cannot_propose_or_signal_for_another(as_agent):
    for words in (["remind", "other", "--in", "1h", "--message", "hi"], ["agent", "touch", "other"]):
        assert "not found" in str(as_agent(*words).exception)
