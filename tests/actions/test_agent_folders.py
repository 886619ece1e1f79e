"""Renaming and removing an agent, also while a runtime serves it."""

import re
import shlex
import subprocess
from copy import deepcopy
from pathlib import Path

import pytest

from mur_sched.actions.owner import agent_folders
from mur_sched.actions.owner.clients import CLIENTS, client_status, connect
from mur_sched.api import Scheduler
from mur_sched.errors import SchedError
from tests.support.harness import Handle, contents
from tests.support.phones import ask, until
from tests.support.standins import channels
from tests.support.standins.channels import OWNER, configure
from tests.support.standins.telegram import Telegram

serve = channels.serve


def rename(world, name="mur", new_name="ada"):
    renamed = agent_folders.rename(world.home, name, new_name)
    world.tick()
    return Handle(world, new_name), renamed


async def echo(request):
    return f"{request.agent} got it"


def test_served_agent_keeps_its_history_and_fires_each_slot_once(world, agent):
    agent.add(every="1h", message="Stretch")
    waiting = agent.propose(cron="0 9 * * *", message="Later")
    world.tick("1h")

    ada, _ = rename(world)
    world.tick("1h")

    assert (ada.outcomes(), ada.results()) == (["ok", "ok"], ["Stretch", "Stretch"])
    assert {run.agent for run in ada.runs()} == {"ada"}
    assert [each.id for each in ada.proposals()] == [waiting.id]
    assert "name: ada" in ada.profile_path.read_text()
    assert [path.name for path in world.home.agents_path.iterdir()] == ["ada"]


@pytest.mark.parametrize(
    ("path", "is_named"),
    [
        ("~/{home.name}/agents/mur/drop", True),
        ("{home}/agents/mur", True),
        ("${{MUR_SCHED_HOME}}/agents/mur/notes.md", True),
        ("{home}/agents/mur-2/notes.md", False),
        ("~/project/agents/mur/notes.md", False),
    ],
)
def test_paths_into_its_old_folder_are_named_in_any_profile(world, agent, path, is_named):
    for each in (agent, world.create("other")):
        each.add(every="1h", exec=f"ls {path.format(home=world.home.path)}")

    _, renamed = rename(world)

    profiles = [step.partition(" names paths")[0] for step in renamed.todo if " names paths" in step]
    assert profiles == (["Its profile", "The profile of other"] if is_named else [])


def test_every_way_of_naming_it_follows_and_nothing_else_changes(world, agent):
    other = world.create("other")
    profile = """\
        # mine
        scheduler:
          may_propose: {{sends_to: [{0}]}}
        notifications:
          on_task_complete:
            - {{target: agent, name: {0}}}
        lifecycle:
          schedule:
            - {{id: first, every: 1h, message: mur, sends_to: {0}}}
            - {{id: second, every: 1h, message: 'agent:mur', deliver: ['agent:{0}']}}
        """
    other.write_profile(profile.format("ada"))
    expected = other.profile()
    other.write_profile(profile.format("mur"))

    _, renamed = rename(world)

    assert (other.profile().settings, other.profile().entries) == (expected.settings, expected.entries)
    assert other.profile_path.read_text().startswith("# mine\n")
    assert renamed.mended == ["other"]


def test_result_that_waits_for_it_reaches_it_under_the_new_name(world):
    world.use_runner(echo)
    agent, other = world.create("mur"), world.create("other")
    other.add(in_="1m", kind="reminder", message="News", sends_to="mur")
    profile = agent.profile_path.read_text()
    agent.write_profile("[")
    world.tick("1m")
    agent.write_profile(profile)

    ada, _ = rename(world)
    world.tick("1h")

    assert ada.results() == ["ada got it"]


def test_message_that_it_has_yet_to_send_is_sent_once(world, agent):
    sent = []

    async def phone(message):
        sent.append(message.agent)
        if len(sent) == 1:
            raise OSError("offline")

    world.host["channels"] = {"phone": phone}
    world.home.hosted_channels = ("phone",)
    agent.add(in_="1m", message="Pills", deliver=["phone"])
    world.tick("1m")

    rename(world)
    world.tick("1h")

    assert sent == ["mur", "ada"]


def test_button_that_was_sent_before_still_answers(world, agent, serve):
    telegram = serve(Telegram)
    telegram.clock, telegram.throttle_seconds = world.clock, 0
    configure(world.path, phone=telegram.channel(more="buttons: true"))
    ask(agent)
    card = deepcopy(telegram.with_buttons[-1])

    ada, _ = rename(world)
    namesake = world.create("mur")
    ask(namesake, "Another", cron="0 9 * * 1")
    telegram.tap(card, "Accept", OWNER)
    until(world, lambda: telegram.answers)

    assert ([each.summary for each in ada.entries()], namesake.entries()) == (["Stretch"], [])


@pytest.mark.parametrize("client", CLIENTS)
def test_connected_client_follows(world, agent, client):
    connect(world.home, "mur", client, write=True)

    ada, renamed = rename(world)

    assert (renamed.reconnected, client_status(ada.folder, client).off) == ([client], [])
    assert not any(re.search(rb'agents/mur|hook mur|"mur"', text) for text in contents(Path.home()).values())


@pytest.mark.parametrize("new_name", ["other", "mur", "../out", ""])
def test_name_that_is_taken_or_invalid_changes_nothing(world, agent, new_name):
    world.create("other")
    before = contents(world.path)

    with pytest.raises(SchedError):
        agent_folders.rename(world.home, "mur", new_name)

    assert contents(world.path) == before


def test_it_is_not_moved_in_the_middle_of_a_run(world, agent):
    entry = agent.add(in_="1m", exec="sleep 60")
    world.step("1m")

    with pytest.raises(SchedError, match=f"mur-sched stop mur {entry.id}"):
        agent_folders.remove(world.home, "mur")

    assert world.home.names() == ["mur"]


def test_removed_agent_fires_nothing_and_comes_back_whole(world, agent):
    agent.add(every="1h", message="Stretch")
    world.create("other").add(cron="0 0 1 1 *", message="News", sends_to="mur")
    world.tick("1h")

    removed = agent_folders.remove(world.home, "mur")
    world.tick("1h")
    assert (world.home.names(), list(world.runtime.agents)) == (["other"], ["other"])
    assert "other still sends to it" in removed.todo[0]

    subprocess.run(shlex.split(removed.restore), check=True)
    assert agent.results() == ["Stretch"]


def test_agent_with_a_damaged_database_and_profile_can_be_removed(world, agent):
    agent.folder.database.path.write_bytes(b"damaged" * 1000)
    agent.write_profile("[")

    removed = Scheduler(world.path).remove_agent("mur")

    assert (Path(removed.folder, "profile.yaml").read_text(), world.home.names()) == ("[", [])


def test_commands_say_what_they_did(agent, shell):
    assert shell("agent", "rename", "mur", "ada").stdout == "Renamed mur to ada.\n"
    assert "To bring it back: mv " in shell("agent", "remove", "ada").stdout
