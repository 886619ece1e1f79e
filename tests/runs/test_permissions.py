"""A turn asks to use a tool, and the owner answers."""

import time
from math import ceil

import pytest

from mur_sched.errors import SchedError
from mur_sched.execution.local import execute
from mur_sched.execution.permissions import PermissionRequests, PermissionServer, ask_through
from mur_sched.execution.runners.acp_client import request_for
from mur_sched.model.entry import Turn
from mur_sched.model.jobs import Job
from mur_sched.model.permissions import PermissionRequest, Verdict, detail_of
from mur_sched.runs.context import AgentContext, HomeConfig
from mur_sched.runs.execution_context import execution_context
from tests.support.acp import AcpAgent
from tests.support.harness import wait_for
from tests.support.phones import until
from tests.support.standins import channels
from tests.support.standins.channels import configure
from tests.support.standins.telegram import Telegram
from tests.support.terminal import on_terminal
from tests.support.web_server import Served

serve = channels.serve


def text_content(text):
    return {"type": "content", "content": {"type": "text", "text": text}}


@pytest.fixture
def agent(world):
    return AcpAgent(world)


def test_allow_once_is_for_once_and_the_first_answer_wins(agent):
    run = agent.turn("run git push ; run git push")
    (request,) = agent.permissions()
    assert (request.tool, request.detail, request.run, run.waits_for_permission) == (
        "execute",
        "git push",
        run.id,
        True,
    )

    agent.allow(request.id)
    with pytest.raises(SchedError, match="answered already"):
        agent.deny(request.id)
    agent.finish()
    agent.deny(agent.permissions()[0].id, reason="once is enough")

    assert agent.finish().output == "allow_once reject_once"
    assert [each.decision for each in agent.decisions()][1:] == ["asked", "allowed", "asked", "denied"]
    assert not any("was denied" in text for text in agent.notices())


def test_always_is_for_exactly_that_request(agent):
    entry = agent.turn("run git push ; run git push ; run git push --force").entry

    agent.allow(agent.permissions()[0].id, always=True)
    agent.finish()
    assert [each.detail for each in agent.permissions()] == ["git push --force"]
    agent.deny(agent.permissions()[0].id)
    assert agent.finish().output == "allow_once allow_once reject_once"

    assert agent.entry(entry).fields["allow"] == ["execute(git push)"]
    agent.fire(entry)
    assert [each.detail for each in agent.permissions()] == ["git push --force"]
    assert "allow" not in agent.update(entry, unset=["allow"]).fields


def test_proposal_never_brings_a_permission_and_other_work_clears_them(agent):
    entry = agent.add(every="1h", message="run git push").id
    text = agent.profile_path.read_text()
    agent.profile_path.write_text(text.replace("message:", "allow: ['execute(git push)']\n      message:"))

    with pytest.raises(SchedError, match="allow"):
        agent.propose(every="1h", message="x", allow=["execute(rm -r .)"])
    assert "allow" not in agent.accept(agent.propose(clone_from=entry, every="3h").id)[0].fields
    assert "allow" in agent.accept(agent.propose(replaces=entry, every="2h").id)[0].fields
    assert "allow" in agent.accept(agent.side.propose_skip(entry).id)[0].fields

    change = agent.propose(replaces=entry, message="run something else")
    assert any(line.startswith("allow") for line in change.changes)
    assert "allow" not in agent.accept(change.id)[0].fields


def test_always_is_refused_once_the_entry_does_other_work(agent):
    entry = agent.turn("run git push").entry
    agent.update(entry, message="say something else")

    with pytest.raises(SchedError, match="has been changed"):
        agent.allow(agent.permissions()[0].id, always=True)


def test_no_answer_is_a_denial_of_all_that_the_run_asks(world, agent):
    agent.turn("run git push ; edit /etc/hosts")

    world.tick("59m")
    assert agent.permissions()
    world.tick("1m")
    until(world, lambda: agent.results())

    assert agent.results() == ["reject_once reject_once"]
    assert "you did not answer in 1h" in agent.notices()[1]


def test_waiting_uses_up_neither_the_timeout_nor_a_place(world, agent):
    world.write("config.yaml", "max_parallel: 1")
    began = time.monotonic()
    agent.turn("say hello")
    timeout = ceil(2 * (time.monotonic() - began)) + 2  # enough for the agent to start, however busy the machine is
    agent.turn("run git push", timeout=f"{timeout}s")

    other = agent.fire(agent.add(every="1h", exec=f"sleep {timeout}; echo ran").id)
    agent.allow(agent.permissions()[0].id)
    until(world, lambda: len(agent.results()) == 3)

    assert (other.output, agent.results()[2]) == ("ran", "allow_once")


@pytest.mark.parametrize("ending", ["stop", "restart"])
def test_request_is_closed_with_its_turn(world, agent, ending):
    run = agent.turn("run git push")
    (request,) = agent.permissions()

    agent.request_stop(run.id) if ending == "stop" else world.stop()
    world.tick()

    assert agent.run(run.id).outcome == {"stop": "stopped", "restart": "interrupted"}[ending]
    assert agent.item(request.id).outcome.startswith("The turn ended before you answered")
    with pytest.raises(SchedError):
        agent.allow(request.id)


def test_with_no_time_to_wait_it_is_denied_with_a_notice(world):
    agent = AcpAgent(world, "permission_timeout: 0")

    assert agent.turn("run git push").output == "reject_once"
    assert "The turn was denied `execute(git push)`" in agent.notices()[0]


def test_command_cannot_pass_for_one_of_our_tools(agent):
    agent.turn("ours execute")

    assert len(agent.permissions()) == 1


def test_request_with_a_secret_is_masked_and_cannot_be_stored(world, agent):
    world.write("secrets.env", "SHOP_TOKEN=8f3-made-up-token\n")
    world.write("script.txt", "run curl -H 8f3-made-up-token")

    agent.fire(agent.add(every="1h", message_file=str(world.path / "script.txt")).id)

    (request,) = agent.permissions()
    assert (request.detail, request.choices) == ("curl -H ***", ["allow", "deny"])


@pytest.mark.parametrize(
    ("tool", "arguments", "detail"),
    [
        ("Bash", {"command": "git push", "description": "Push", "timeout": 5}, "git push"),
        ("Bash", {"command": "ls", "dangerouslyDisableSandbox": True}, 'ls\nwith {"dangerouslyDisableSandbox": true}'),
        ("execute", {"command": ["rm", "a b"]}, "rm 'a b'"),
        ("mail", {"command": "send", "reason": "A"}, '{"command": "send", "reason": "A"}'),
        ("Write", {"file_path": "/a", "content": "x"}, "/a"),
        ("mcp__mail__send", {"file_path": "/a", "to": "x"}, '{"file_path": "/a", "to": "x"}'),
    ],
)
def test_detail_leaves_out_nothing_that_changes_what_is_done(tool, arguments, detail):
    assert detail_of(tool, arguments) == detail


@pytest.mark.parametrize("answer", ["tap", "words"])
def test_answer_from_the_phone(world, agent, serve, answer):
    telegram = serve(Telegram)
    telegram.clock, telegram.throttle_seconds = world.clock, 0
    configure(world.path, phone=telegram.channel(more="buttons: true"))
    agent.turn("run git push", name="nightly")
    (card,) = telegram.taken
    assert card["text"] == "mur asks to use execute, for “nightly”:\n\n│ git push\n\nIt waits until Tue 1 Sep at 09:00."

    telegram.tap(card, "Allow once") if answer == "tap" else telegram.write("yes", reply_to=card)

    until(world, lambda: "nightly\nallow_once" in telegram.texts and card["text"].endswith("Allowed once."))


def test_answer_at_the_terminal_and_never_by_the_agent(world, agent, shell):
    entry = agent.add(every="1h", message="run git push ; run git tag v1")
    firing = shell.spawn("schedule", "fire", "mur", entry.id, "--json")
    (request,) = wait_for(lambda: shell.json("permission", "list"))
    assert request.keys() >= {"id", "agent", "entry", "run", "tool", "detail"}

    assert "Only the owner" in shell("allow", "mur", request["id"], env={"MUR_AGENT": "mur"}, status=1).stderr
    assert shell("permission", "deny", "mur", request["id"]).stdout == "Denied.\n"
    wait_for(lambda: [each for each in agent.permissions() if each.id != request["id"]])
    with on_terminal(shell.env(), "review") as terminal:
        terminal.expect("git tag v1.*allow once")
        terminal.send("y")
        terminal.expect("1 allowed")

    assert '"output": "reject_once allow_once"' in firing.communicate(timeout=30)[0]


def test_answer_through_the_json_api(world, agent, shell):
    served = Served(shell)
    world.clock.now = time.time()
    agent.turn("cost 0.5 ; run git push")

    (request,) = served.api.get("/api/permissions").json()
    assert served.api.post(f"/api/permissions/mur/{request['id']}/allow", json={"always": True}).status_code == 200
    assert served.api.post(f"/api/permissions/mur/{request['id']}/deny").status_code == 409

    assert agent.finish().output == "allow_once"
    assert served.api.get("/api/usage?agent=mur&since=2026-09-01").json()[0]["by_day"][0]["cost_usd"] == 0.5


def test_worker_denies_at_once_what_is_not_allowed_for_good(world, agent):
    """A worker executes a job in just this way, with no runtime to ask."""
    context = execution_context(AgentContext(agent.folder, agent.profile(), HomeConfig(world.home)))
    work = Turn("run git push ; run git tag v1")
    job = Job("mur.1.x", "mur", "x", "slot", work, 1, "UTC", 60, 1, allow=("execute(git push)",))

    result = world.call(execute(job, context))

    assert result.output == "allow_once reject_once" and "was denied `execute(git tag v1)`" in result.warning


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"kind": "execute", "content": [text_content("git push")]}, {"content": [text_content("rm -r build")]}),
        (
            {"kind": "move", "locations": [{"path": "/a"}, {"path": "/b"}]},
            {"locations": [{"path": "/b"}, {"path": "/a"}]},
        ),
        ({"kind": "edit", "locations": [{"path": "/a"}]}, {"raw_input": {"command": "git push -f"}}),
    ],
)
def test_acp_requests_that_do_different_things_are_different(one, other):
    first, second = (request_for({"title": "Do it"} | each, title_is_exact=False) for each in (one, one | other))

    assert first.rule != second.rule


def test_turns_that_wait_for_permission_count_against_the_budget(world):
    agent = AcpAgent(world, "budget: {turns_per_day: 1}")
    for number in range(3):
        agent.add(every="1h", message=f"run git push {number}")

    world.tick("1h")
    (request,) = agent.permissions()
    agent.allow(request.id)

    until(world, lambda: all(agent.outcomes()))
    assert sorted(agent.outcomes()) == ["ok", "skipped", "skipped"]


def test_clock_that_is_set_back_does_not_lengthen_the_wait(world, agent):
    agent.turn("run git push")

    world.tick(-5 * 3600)
    world.tick("59m")
    assert agent.permissions()
    world.tick("1m")

    assert not agent.permissions()
    assert agent.finish().output == "reject_once"


def test_request_whose_card_would_be_cut_is_denied(world):
    async def decide(detail):
        requests = PermissionRequests(lambda: None)
        requests.standing_verdict = Verdict(True)
        async with PermissionServer(requests, ()).listening() as socket:
            return await ask_through(socket, PermissionRequest("Bash", detail))

    assert world.call(decide("echo hello\n" * 400)).is_allowed
    assert not world.call(decide("echo hello" + "\n" * 6000 + "git push --force")).is_allowed
