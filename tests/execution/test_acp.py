"""Turns of an agent that speaks the Agent Client Protocol."""

import subprocess
import sys

import pytest

from mur_sched.execution.runners.conversations import StoredConversation, usage_of_turn
from mur_sched.model.usage import Usage
from tests.support.acp import AcpAgent
from tests.support.harness import is_gone, put, wait_for
from tests.support.phones import until


@pytest.fixture
def agent(world):
    return AcpAgent(world)


def test_reply_is_what_follows_the_last_tool_and_has_no_thoughts(agent):
    run = agent.turn("think hmm ; say One moment. ; ours ; say 你好 ; remind")

    assert (run.outcome, agent.results()) == ("ok", ["你好allow_once"])
    assert [each.summary for each in agent.proposals()] == ["Tea"]
    assert not any(item.choices == ["allow", "always", "deny"] for item in agent.inbox())


def test_conversation_goes_on_and_each_turn_has_its_own_cost(agent):
    first = agent.turn("cost 0.25 ; say Noted", conversation="main")
    second = agent.turn("cost 0.5 ; recall", conversation="main")

    assert second.output == "cost 0.25 ; say Noted"
    assert [(run.usage.cost_usd, run.usage.input_tokens) for run in (first, second)] == [(0.25, None), (0.5, None)]

    for session in agent.state.glob("*.session"):
        session.unlink()
    third = agent.turn("cost 1 ; recall", conversation="main")
    assert (third.output, third.usage.cost_usd) == ("It is our first talk.", 1)
    assert "no longer has the conversation" in agent.notices()[0]


def test_replies_to_a_result_go_on_from_its_conversation_and_each_costs_once(world, agent):
    agent.turn("cost 1 ; say Shall I push?")

    for script in ("cost 0.5 ; recall", "cost 0.5 ; say Pushed."):
        agent.request_reply(agent.inbox()[0].id, script)
        world.tick()

    assert (agent.results()[1], agent.usage().cost_usd) == ("cost 1 ; say Shall I push?", 2)


def test_agent_that_cannot_continue_says_so(agent):
    put(agent.state / "cannot-load", "")

    assert agent.turn("say Hi", conversation="main").outcome == "ok"
    assert "cannot continue a conversation" in agent.notices()[0]


def test_reply_past_a_megabyte_is_cut_and_keeps_its_end(agent):
    run = agent.turn("big 1100000")

    assert run.outcome == "ok" and run.output.endswith("The end.") and "cut here" in run.output
    assert len(agent.results()[0]) <= 16_000


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("cost 0.1 ; crash", "exited with status 3 before it had finished the turn.\npanic: the model went away"),
        ("cost 0.1 ; fail", "reported an error: out of credit"),
        ("cost 0.1 ; refuse", "refused the task"),
    ],
)
def test_failure_has_the_agents_own_words_and_its_cost(agent, script, said):
    run = agent.turn(script)

    assert (run.outcome, run.usage.cost_usd) == ("failed", 0.1) and said in run.error


@pytest.mark.parametrize(
    ("command", "said"), [("no-such-agent", "cannot be started"), ("echo hello", "exited with status 0")]
)
def test_program_that_is_no_agent_fails_plainly(world, command, said):
    agent = world.create("other", acp=command)

    run = agent.fire(agent.add(every="1h", message="Hi").id)

    assert run.outcome == "failed" and said in run.error and "Traceback" not in run.error


def test_stop_cancels_through_the_protocol(world, agent):
    entry = agent.add(every="1h", message="say So far ; hang")
    agent.request_firing(entry.id)
    until(world, agent.heard)

    agent.request_stop(entry.id)
    world.tick()

    assert (agent.runs()[0].outcome, agent.runs()[0].output) == ("stopped", "So far")
    assert agent.heard()[-1] == {"cancelled": True}


def test_killed_runtime_leaves_no_agent_and_its_request_is_closed(world, shell):
    agent = AcpAgent(world, "sandbox: 'off'")
    runtime = shell.runtime()
    agent.request_firing(agent.add(every="1h", message="run git push ; hang").id)
    (request,) = wait_for(agent.permissions)

    runtime.process.kill()
    runtime.process.wait()
    wait_for(lambda: is_gone(agent.heard()[0]["pid"]))

    assert shell.json("permission", "list") == []
    assert "the runtime ended" in shell("permission", "allow", "mur", request.id, status=1).stderr
    shell("run", "--drain")
    assert "The runtime ended" in agent.item(request.id).outcome
    assert "waiting for permission to use `execute(git push)`" in agent.notices()[-1]


def test_runtime_never_loads_the_sdk():
    check = "import sys, mur_sched.runtime.loop; sys.exit('acp' in sys.modules or 'pydantic' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_figure_that_one_turn_leaves_out_is_not_counted_again_by_the_next():
    stored = StoredConversation(None, "").updated("talk", Usage(5, 100, 10))
    stored = StoredConversation(stored, "").updated("talk", Usage(None, 150, 15))

    usage = usage_of_turn(Usage(6, 200, 20), StoredConversation(stored, "").usage, ("cost", "input_tokens"))

    assert (usage.cost_usd, usage.input_tokens) == (1, 50)
