"""The Python API, as a chat bot would use it, on the real clock."""

import asyncio
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from mur_sched.api import FieldsError, NotFoundError, SchedError, Scheduler, SendError, plain

SOON = {"every": "1s", "max_runs": 1}  # counts from acceptance, so it cannot lapse on a slow machine


@pytest.fixture
def make(tmp_path):
    def make(**options):
        scheduler = Scheduler(tmp_path / "home", **options)
        scheduler.create_agent("bot", tz="Asia/Taipei", exist_ok=True)
        return scheduler

    return make


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, 60))


def test_bot_hears_of_proposals_and_each_user_gets_their_own_result(make):
    async def bot():
        proposals, results = asyncio.Queue(), asyncio.Queue()

        async def runner(turn):
            tools = scheduler.tools(turn.agent, reply_to=turn.reply_to, scheduled=True)
            entries = (await tools.call("list_entries")).data["entries"]
            return f"{turn.message}: {[entry['reply_to'] for entry in entries]}"

        scheduler = make(runner=runner, on_proposal=proposals.put, on_result=results.put_nowait)
        async with scheduler.running():
            for user in ("ann", "bob"):
                ask = {"kind": "turn", "message": f"for {user}", "asked_for": "the same words", **SOON}
                assert not (await scheduler.tools("bot", reply_to=user).call("remind", json.dumps(ask))).is_error
            ids = [(await proposals.get()).id for _ in range(2)]
            assert results.empty()
            await asyncio.to_thread(scheduler.owner("bot").accept, *ids)
            return {message.reply_to: message.text for message in [await results.get(), await results.get()]}

    assert run(bot()) == {"ann": "for ann: ['ann']", "bob": "for bob: ['bob']"}


def test_run_serves_until_it_is_cancelled_and_then_lets_go(make):
    async def bot():
        results = asyncio.Queue()
        scheduler = make(on_result=results.put)
        scheduler.owner("bot").add({"message": "Tea", **SOON})
        serving = asyncio.create_task(scheduler.run())
        message = await results.get()
        with pytest.raises(SchedError):
            await make().run("bot")
        serving.cancel()
        await asyncio.gather(serving, return_exceptions=True)
        assert serving.cancelled()
        async with scheduler.running("bot"):
            return message

    message = run(bot())

    assert (message.agent, message.type, message.text) == ("bot", "result", "Tea")


def test_callback_that_raises_is_called_again_with_the_same_key(make):
    async def bot():
        keys, again = [], asyncio.Event()

        def flaky(message):
            keys.append(message.key)
            if len(keys) == 1:
                raise SendError("busy")
            again.set()

        scheduler = make(on_result=flaky)
        scheduler.owner("bot").add({"message": "Tea", **SOON})
        async with scheduler.running():
            await again.wait()
        return keys, scheduler.owner("bot").runs()

    (first, second), runs = run(bot())

    assert first == second and [each.outcome for each in runs] == ["ok"]


def test_failing_runner_fails_only_its_run_and_the_notice_names_the_chat(make):
    async def runner(turn):
        raise SystemExit(3)

    notices = []
    scheduler = make(runner=runner, on_notice=notices.append)
    entry = scheduler.owner("bot").add({"every": "1d", "message": "Pills", "reply_to": "ann"})

    assert run(scheduler.fire("bot", entry.id)).outcome == "failed"
    assert [(each.reply_to, "Pills" in each.text) for each in notices] == [("ann", True)]


def test_hosted_channel_is_named_like_any_other(make):
    sent = []
    scheduler = make(channels={"chat": sent.append})
    entry = scheduler.owner("bot").add({"every": "1d", "message": "Tea", "deliver": ["chat"]})

    run(scheduler.fire("bot", entry.id))

    assert [message.text for message in sent] == ["Tea"]


def test_drain_tells_of_waiting_proposals_and_survives_a_callback_that_raises(make, caplog):
    def on_proposal(proposal):
        raise ValueError(proposal.message)

    scheduler = make(on_proposal=on_proposal)
    scheduler.agent("bot").propose({"in": "1h", "message": "Tea"})

    run(scheduler.drain())

    assert "ValueError: Tea" in caplog.text


def test_propose_accept_forecast_and_touch(make):
    scheduler = make()
    agent, owner = scheduler.agent("bot"), scheduler.owner("bot")
    receipt = agent.propose({"cron": "0 9 * * *", "message": "Tea", "cancel_on": "build"})
    assert agent.forecast() == [] and not hasattr(agent, "accept")

    owner.accept(receipt.id, digest=receipt.digest)
    assert [plain(firing)["at"][10:] for firing in agent.forecast(2)] == ["T09:00:00+08:00"] * 2
    agent.touch("build")

    assert owner.entry(receipt.id).state == "cancelled"


def test_errors_are_typed(make):
    scheduler = make()

    with pytest.raises(FieldsError) as caught:
        scheduler.agent("bot").propose({"cron": "soon", "mesage": "Tea"})
    assert caught.value.problems.keys() == {"cron", "mesage"}
    with pytest.raises(NotFoundError):
        scheduler.tools("absent")
    with pytest.raises(FieldsError, match="reply_to"):
        scheduler.tools("bot", reply_to="")  # which must not mean every chat


def test_first_example_of_the_manual_runs(tmp_path):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]

    done = subprocess.run([sys.executable, "-c", example], cwd=tmp_path, capture_output=True, text=True, timeout=60)

    assert done.stdout.splitlines()[-1] == "chat-42: You asked me to: check the oven", done.stderr
