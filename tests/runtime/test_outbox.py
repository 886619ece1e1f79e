"""The outbox: routing, retries, giving up, and handing a result to another agent."""

import logging
import random
import resource

import pytest

from mur_sched.actions.owner import agent_folders, outbox
from mur_sched.actions.owner.health import health
from mur_sched.channels.base import SendError
from mur_sched.errors import FieldsError
from tests.support.deliveries import remind, states
from tests.support.harness import wait_for
from tests.support.standins import channels
from tests.support.standins.channels import Slack, configure

serve = channels.serve


def problems(agent):
    found = health(agent.world.home, agent.name).findings
    return [f"{each.problem} {each.remedy}" for each in found if each.wrong and "runtime" not in each.problem]


def test_webhook_gets_the_result_with_its_token_and_key(world, agent, serve):
    hook = serve()
    world.write("secrets.env", "OPS_TOKEN=first-token\n")
    configure(world.path, ops=f'{{webhook: "{hook.url}/in", token_env: OPS_TOKEN}}')

    entry = remind(agent, "記得吃藥 💊", reply_to="chat-7")

    (request,) = hook.requests
    assert request.headers["Authorization"] == "Bearer first-token"
    assert request.body == {
        "key": request.headers["Idempotency-Key"],
        "agent": "mur",
        "type": "result",
        "text": "記得吃藥 💊",
        "at": "2026-09-01T08:01:00Z",
        "entry": entry.id,
        "run": agent.runs()[0].id,
        "reply_to": "chat-7",
        "proposal": None,
        "late": 0,
    }
    assert states(agent) == {"ops": "sent"}


def test_token_file_is_read_for_each_send(world, agent, serve):
    hook = serve()
    configure(world.path, ops=f'{{webhook: "{hook.url}", token_file: ops.token}}')
    for token in ("first-token", "second-token"):
        world.write("ops.token", token + "\r\n")
        remind(agent)

    assert [each.headers["Authorization"] for each in hook.requests] == ["Bearer first-token", "Bearer second-token"]


def test_send_is_retried_under_one_key_and_the_turn_is_not(world, serve):
    agent, hook = world.create("echo", command="echo green"), serve()
    configure(world.path, ops=hook)
    hook.fail_with(500)

    remind(agent)
    assert (agent.outcomes(), states(agent), agent.results()) == (["ok"], {"ops": "pending"}, ["green"])
    hook.mend()
    world.tick(1)

    assert (agent.outcomes(), states(agent), hook.texts) == (["ok"], {"ops": "sent"}, ["green"])
    assert len(hook.requests) == 2
    assert len({each.headers["Idempotency-Key"] for each in hook.requests}) == 1


def test_dead_channel_is_tried_less_and_less_often(world, agent, serve):
    configure(world.path, ops=(hook := serve()))
    hook.fail_with(503)
    remind(agent)

    for _ in range(30):
        world.tick(2)

    assert 6 <= len(hook.requests) <= 11


def test_channel_that_fails_half_its_requests_is_emptied_in_order_of_seconds(world, agent, serve):
    configure(world.path, ops=(hook := serve()))
    coin = random.Random(1)
    hook.interfere = lambda request: coin.random() < 0.5 and (500, "")
    entries = "".join(f"  - {{at: '2026-09-01T08:01', message: note {n}}}\n" for n in range(80))
    agent.write_profile(f"lifecycle:\n  schedule:\n{entries}")
    world.tick()

    world.tick("1m")
    for _ in range(20):
        world.tick(1)

    assert sorted(hook.texts) == sorted(f"note {n}" for n in range(80))


def test_messages_that_always_fail_do_not_starve_those_behind_them(world, agent, serve):
    configure(world.path, ops=(hook := serve()))
    hook.fail_with(500)
    for text in ["bad"] * 9 + ["good"]:
        remind(agent, text)

    hook.interfere = lambda request: request.body["text"] == "bad" and (500, "")
    world.tick("6m")
    world.tick("6m")

    assert hook.texts == ["good"]


def test_retry_after_holds_the_channel_even_across_a_restart(world, agent, serve):
    configure(world.path, ops=(hook := serve()))
    hook.fail_with(429, "", ("Retry-After", "300"))
    remind(agent, "first")
    hook.mend()

    remind(agent, "second")
    world.stop()
    world.tick("3m")
    assert len(hook.requests) == 1

    world.tick("61s")
    assert hook.texts == ["first", "second"]


def test_new_runtime_tries_what_an_earlier_one_left_in_backoff(world, agent, serve):
    configure(world.path, ops=(hook := serve()))
    hook.fail_with(500)
    remind(agent)
    world.stop()
    hook.mend()

    world.tick()

    assert hook.texts == ["Stretch"]


def test_refusal_gives_up_at_once_with_one_notice_elsewhere_and_can_be_resent(world, agent, serve):
    gone, phone = serve(), serve()
    configure(world.path, "gone, phone", gone=gone, phone=phone)
    gone.fail_with(410, "no such hook")
    remind(agent, "first")
    remind(agent, "second")

    (notice,) = agent.notices()
    assert "to gone was given up: HTTP 410 Gone: no such hook" in notice
    assert states(agent) == {"gone": "failed", "phone": "sent"}
    assert sorted(phone.texts) == sorted(["first", notice, "second"])
    assert [each.body["text"] for each in gone.requests] == ["first", "second"]
    assert "`mur-sched channel resend gone`" in problems(agent)[0]

    gone.mend()
    assert [each.count for each in outbox.resend(world.home, "gone")] == [2]
    world.tick()

    assert gone.taken == [each.body for each in gone.requests[:2]]
    assert phone.texts[-1] == "Delivery to gone works again."
    assert (agent.outcomes(), problems(agent)) == (["ok", "ok"], [])


def test_channel_that_stays_down_is_given_up_after_a_day_of_trying(world, agent, serve):
    configure(world.path, ops=(hook := serve()))
    hook.fail_with(500)
    remind(agent)

    world.tick("3d")  # asleep
    assert states(agent) == {"ops": "pending"}
    for _ in range(20):
        world.tick("5m")

    assert states(agent) == {"ops": "failed"}
    assert len(agent.notices()) == 1
    outbox.discard(world.home)
    assert (problems(agent), outbox.resend(world.home)) == ([], [])


def test_notices_about_dead_channels_do_not_feed_each_other(world, agent, serve):
    one, two = serve(), serve()
    configure(world.path, "one, two", one=one, two=two)
    one.fail_with(404)
    two.fail_with(404)

    remind(agent)
    for _ in range(3):
        world.tick("2d")

    assert (len(one.requests), len(two.requests), len(agent.notices())) == (2, 2, 4)


def test_best_effort_failure_gives_no_notice(world, agent, serve):
    configure(world.path, ops=(hook := serve()))
    hook.fail_with(404)

    remind(agent, best_effort=True)

    assert (states(agent), agent.notices(), problems(agent)) == ({"ops": "failed"}, [], [])


def test_redirect_is_not_followed(world, agent, serve):
    hook, elsewhere = serve(), serve()
    configure(world.path, ops=hook)
    hook.fail_with(307, "", ("Location", elsewhere.url))

    remind(agent)

    assert (states(agent), elsewhere.requests) == ({"ops": "failed"}, [])


def test_missing_secret_is_told_at_once_and_the_result_waits_for_it(world, agent, serve):
    hook = serve()
    configure(world.path, ops='{webhook: "${OPS_URL}"}')
    remind(agent)
    assert "is waiting: ${OPS_URL} is not set" in agent.notices()[0]

    world.write("secrets.env", f"OPS_URL={hook.url}\n")
    world.tick()
    world.tick(1)

    assert hook.texts == ["Stretch"]


def test_unknown_channel_is_refused_with_those_that_exist(world, agent, serve):
    configure(world.path, phone=serve(), ops=serve())

    with pytest.raises(FieldsError, match=r"Did you mean `phone`\? Channels: ops, phone"):
        agent.add(every="1h", message="x", deliver="phnoe")


def test_entry_overrides_profile_which_overrides_config(world, agent, serve):
    hooks = {name: serve() for name in ("home", "results", "errors", "own")}
    configure(world.path, **hooks)
    remind(agent, "a")
    agent.configure("notifications: {on_task_complete: [results], on_error: [errors]}")
    remind(agent, "b")
    remind(agent, "c", deliver="own")
    remind(agent, "d", deliver=[])
    remind(agent, None, exec="exit 3", deliver="own")
    remind(agent, None, exec="exit 4", on_error="own")

    assert (hooks["home"].texts, hooks["results"].texts) == (["a"], ["b"])
    assert ["exit 3" in text for text in hooks["errors"].texts] == [True]
    assert [text == "c" or "exit 4" in text for text in hooks["own"].texts] == [True, True]


def test_inline_targets_are_sent_to_and_never_stored(world, agent, serve, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    hook, slack = serve(), serve(Slack)
    monkeypatch.setenv("TEAM_HOOK", f"{slack.url}/services/T1/B1/hush-slack")
    agent.configure(f"""
        notifications:
          on_task_complete:
            - {{target: webhook, url: "{hook.url}/hush-0123456789abcdef"}}
            - {{target: slack, webhook_url_env: TEAM_HOOK}}
    """)
    hook.fail_with(404, "Cannot POST /hush-0123456789abcdef")

    remind(agent, "<!channel> & " * 600)

    assert "".join(slack.texts).count("&lt;!channel&gt; &amp;") == 600
    assert hook.requests[0].path == "/hush-0123456789abcdef"
    assert b"hush" not in agent.folder.database.path.read_bytes()
    assert "hush" not in f"{world.events} {problems(agent)} {caplog.text}"


def test_unsupported_target_is_reported(world, agent):
    agent.configure("notifications: {on_task_complete: [{target: commander}]}")
    world.tick()

    assert "`commander` is unsupported" in agent.notices()[0]


def test_token_in_an_error_is_masked_everywhere(world, agent, serve):
    configure(world.path, ops=(hook := serve()))
    world.write("scripts/leak.sh", "echo 'curl -H \"Authorization: Bearer hush.0123456789\" failed' >&2; exit 1")

    remind(agent, None, script="leak.sh")

    assert "Bearer ***" in hook.texts[0]
    assert "hush" not in f"{agent.runs()} {agent.inbox()} {world.events} {hook.texts}"


def test_python_callable_is_a_channel_and_may_ask_to_wait(world, agent):
    keys = []

    async def chat(message):
        keys.append(message.key)
        if len(keys) == 1:
            raise RuntimeError("not yet")
        if len(keys) == 2:
            raise SendError("slow down", retry_after=60)

    world.host["channels"], world.home.hosted_channels = {"chat": chat}, ["chat"]
    remind(agent, deliver="chat")
    assert agent.runs()[0].deliveries[0].error == "RuntimeError: not yet"
    world.tick(1)
    world.tick(30)
    assert len(keys) == 2
    world.tick(31)

    assert (states(agent), len(keys), len(set(keys))) == ({"chat": "sent"}, 3, 1)


def test_what_a_callback_missed_waits_for_its_program(world, agent):
    async def broken(message):
        raise RuntimeError

    world.host = {"channels": {"python:result": broken}, "listeners": {"result": "python:result"}}
    remind(agent)
    world.stop()
    world.host = {}
    world.tick("3d")

    assert [(each.state, each.attempts) for each in agent.runs()[0].deliveries] == [("pending", 1)]


def test_result_goes_round_a_ring_of_agents_once(world):
    first, second, third = world.create("a"), world.create("b", command="tail -n 1"), world.create("c")
    for name, to in (("b", "c"), ("c", "a")):
        handle = second if name == "b" else third
        handle.configure(f"notifications: {{on_task_complete: [{{target: agent, name: {to}}}]}}")

    remind(first, "pass it on", sends_to="b")
    world.tick("1h")

    assert [each.results() for each in (first, second, third)] == [["pass it on"]] * 3
    assert [run.cause for each in (first, second, third) for run in each.runs()] == ["slot", "agent", "agent"]


def test_result_waits_for_a_paused_agent(world, agent):
    other = world.create("other")
    other.pause()
    remind(agent, sends_to="other")
    assert other.runs() == []

    other.resume()
    world.tick(1)

    assert other.results() == ["Stretch"]


def test_hanging_channel_delays_no_firing_and_no_other_channel(shell, agent, serve):
    stuck, phone = serve(), serve()
    stuck.hang()
    configure(shell.home, "stuck, phone", stuck=stuck, phone=phone)
    runtime = shell.runtime()
    shell("schedule", "add", "mur", "--every", "1s", "--max-runs", "2", "--message", "tick")

    wait_for(lambda: phone.texts.count("tick") == 2)
    runtime.process.terminate()

    assert runtime.process.wait(30) == 0
    assert len(stuck.requests) == 1


def test_fire_and_drain_see_sends_through_and_exit(shell, world, serve):
    hook = serve()
    hook.fail_with(500)
    world.create("a")
    world.create("b", command="tail -n 1")
    configure(shell.home, ops=hook)
    shell("schedule", "add", "a", "--every", "1h", "--message", "hello", "--sends-to", "b")

    run = shell.json("schedule", "fire", "a", "0")
    assert {each["channel"]: each["state"] for each in run["deliveries"]} == {"ops": "pending", "agent:b": "sent"}
    hook.mend()
    shell("run", "--drain")

    assert sorted((body["agent"], body["text"]) for body in hook.taken) == [("a", "hello"), ("b", "hello")]


def test_runtime_with_no_channel_loads_no_sending_library(shell, agent):
    agent.add(every="1h", message="hello")

    imports = shell("schedule", "fire", "mur", "0", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr

    assert "runtime.outbox.relay" in imports
    assert "apprise" not in imports and "httpx" not in imports


def test_rotated_token_is_masked(world, agent, serve):
    configure(world.path, ops=f'{{webhook: "{(hook := serve()).url}", token_file: ops.token}}')
    token = world.write("ops.token", "first-0123456789")
    world.tick()

    token.write_text("second-0123456789")
    remind(agent, None, exec=f"cat {token}")

    assert hook.texts == ["***"]


def test_full_disk_does_not_repeat_the_first_part_of_a_long_message(world, agent, serve, monkeypatch):
    monkeypatch.setenv("TEAM_HOOK", (slack := serve(Slack)).url)
    agent.configure("notifications: {on_task_complete: [{target: slack, webhook_url_env: TEAM_HOOK}]}")
    slack.fail_with(500)
    remind(agent, "a" * 4000 + "b")
    slack.mend()

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))  # every write to a file fails
    try:
        for _ in range(3):
            world.tick("5m")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    world.tick("5m")

    assert [text[0] for text in slack.texts] == ["a", "b"]
    assert list(states(agent).values()) == ["sent"]


def test_result_for_an_agent_that_was_removed_is_told_of_at_once(world, agent):
    world.create("other")
    agent.add(every="1h", message="News", sends_to="other")
    world.tick("1h")

    agent_folders.remove(world.home, "other")
    world.tick("1h")

    (notice,) = agent.notices()
    assert "to agent:other is waiting" in notice and "was not found" in notice
