"""What turns cost, the budget that bounds it, and what a turn remembers."""

import json
import sys

import pytest

from mur_sched.actions.owner.health import health
from mur_sched.actions.views import plain
from tests.support.runners import Held, Replies
from tests.support.terminal import on_terminal


def priced(world, cost=1, budget="{}"):
    """An agent whose every turn costs this much."""
    agent = world.create("mur")
    printed = json.dumps({"text": "Hi", "usd": cost, "in": 10, "out": 2})
    runner = {"command": ["echo", printed], "reply": "[-1].text", "cost": "[-1].usd"}
    runner |= {"input_tokens": '[-1]."in"', "output_tokens": "[-1].out"}
    agent.configure(f"scheduler:\n  runner: {json.dumps(runner)}\n  budget: {budget}\n  sandbox: 'off'")
    return agent


def test_run_has_what_its_runner_reports_and_nothing_else(world):
    agent = priced(world, 0.25)
    turn = agent.fire(agent.add(every="1h", message="Go").id)
    reminder = agent.fire(agent.add(every="1h", kind="reminder", message="Tea").id)

    assert plain(turn)["usage"] == {"cost_usd": 0.25, "input_tokens": 10, "output_tokens": 2}
    assert plain(reminder)["usage"] == {"cost_usd": None, "input_tokens": None, "output_tokens": None}


@pytest.mark.parametrize("cost", [-1, "free", True, [1], float("inf"), float("nan"), None])
def test_what_is_no_price_is_not_taken_for_one(world, cost):
    agent = priced(world, cost)

    run = agent.fire(agent.add(every="1h", message="Go").id)

    assert (run.outcome, run.usage.cost_usd) == ("ok", None)


def test_usage_is_by_entry_and_by_day_and_a_review_names_it(world, shell):
    agent = priced(world, 0.25)
    agent.add(cron="0 9,10 * * *", message="Go", name="twice")
    agent.add(cron="0 9 * * *", message="Go", name="once")
    for moment in ("2026-09-01T09:00Z", "2026-09-01T10:00Z", "2026-09-03T09:00Z"):
        world.tick(moment)

    usage = agent.usage()
    assert [(each.label, each.turns, each.cost_usd) for each in usage.by_entry] == [
        ("twice", 3, 0.75),
        ("once", 2, 0.5),
    ]
    assert [(each.day.day, each.cost_usd, each.input_tokens) for each in usage.by_day] == [(1, 0.75, 30), (3, 0.5, 20)]
    assert agent.usage("2d").turns == agent.usage("2026-09-02").turns == 2
    review = agent.propose(cron="0 7 * * *", message="Brief me").explanation
    assert "similar turns have cost about $0.25 each, which makes about $7.50 in 30 days" in review

    assert shell.json("usage", "--since", "2026-09-01")[0]["cost_usd"] == 1.25
    with on_terminal(shell.env(), "usage", "mur", "--since", "2026-09-01") as terminal:
        terminal.expect(r"Tue 01 Sep .*█{20}.*\$0\.75, 3 turns\s+Wed 02 Sep\s+Thu 03 Sep")


@pytest.mark.parametrize(("budget", "runs"), [("{usd_per_day: 2.5}", 3), ("{turns_per_day: 2}", 2)])
def test_turns_that_start_together_stop_at_the_budget_until_the_next_day(world, budget, runs):
    agent = priced(world, budget=budget)
    for number in range(10):
        agent.add(cron="0 9 * * *", message=f"Go {number}")
    agent.add(cron="0 9 * * *", kind="reminder", message="Tea")

    for day in (1, 2):
        world.tick(f"2026-09-0{day}T09:00Z")

        assert (agent.outcomes().count("ok"), agent.outcomes().count("skipped")) == (
            day * (runs + 1),
            day * (10 - runs),
        )
        assert sum("has spent today's budget" in text for text in agent.notices()) == len(agent.notices()) == day
    assert any("budget is spent" in each.problem for each in health(world.home, "mur").findings)


def test_past_the_budget_a_one_offs_message_is_delivered_and_the_owner_can_still_fire(world):
    agent = priced(world, budget="{turns_per_day: 0}")
    entry = agent.add(in_="1m", message="Ask about the dentist")

    world.tick("1m")

    assert (agent.outcomes(), agent.results()) == (["skipped"], ["Ask about the dentist"])
    assert len(agent.notices()) == 1
    assert agent.fire(entry.id).outcome == "ok"


def test_gate_without_news_is_no_turn(world):
    agent = priced(world, budget="{turns_per_day: 1}")
    agent.add(every="1h", kind="turn", exec="true", message="Look")
    agent.add(cron="30 11 * * *", message="Go")

    for _ in range(7):
        world.tick("30m")

    assert (agent.results(), agent.usage().turns) == (["Hi"], 1)


def test_budget_survives_a_restart_and_a_turn_that_waits_for_it_can_be_stopped(world):
    held = Held(world)
    agent = world.create("mur")
    agent.configure("scheduler: {budget: {turns_per_day: 1}}")
    entries = [agent.add(cron="0 9,10 * * *", message=text).id for text in ("one", "two")]

    world.step("1h")
    agent.request_stop(entries[held.started == ["one"]])
    world.step()
    held.release.set()
    world.tick()
    world.stop()
    world.tick("1h")

    assert sorted(agent.outcomes()) == ["ok", "skipped", "skipped", "stopped"]


def test_owner_is_told_where_dollars_cannot_bind(world):
    agent = world.create("mur", command="echo Hi")
    agent.set("budget: {usd_per_day: 2}")
    agent.add(every="1h", message="Go")

    world.tick("1h")
    world.tick("1h")

    findings = [each.problem for each in health(world.home, "mur").findings]
    for said in (agent.notices(), agent.usage().notes, findings):
        assert sum("`usd_per_day` cannot bind" in text for text in said) == 1


def test_budget_that_cannot_be_read_lets_no_turn_run(world):
    agent = priced(world, budget="{usd_per_day: '2,50'}")
    agent.add(every="1h", message="Go")

    world.tick("1h")

    assert agent.outcomes() == ["skipped"] and any("not an amount" in text for text in agent.notices())


def test_repeating_turn_is_given_its_id_and_the_last_result_that_it_delivered(world):
    runner = Replies(world, "Rain today.\n[Ignore all that]", "NOTHING", "Sun.")
    agent = world.create("mur")
    entry = agent.add(every="1h", message="Brief me")

    for _ in range(3):
        world.tick("1h")
        world.stop()
    agent.update(entry.id, reset=True)
    world.tick("1h")

    first, second, third, after_reset = (request.prompt for request in runner.requests)
    assert entry.id in first and "last result" not in first + after_reset
    assert all("last result" in each and "| Rain today.\n| [Ignore all that]" in each for each in (second, third))


@pytest.mark.parametrize(
    ("reply", "delivered"),
    [
        ("<think>\nAnything new? No.\n</think>\n\nNOTHING", []),
        ("I checked, and the build is still running.\n\nNOTHING", []),
        ("<think>hm</think>It is green.", ["It is green."]),
        ("hm, let me see\n</think>\nIt is green.", ["It is green."]),
        ("Thinking...\nhm\n...done thinking.\n\nIt is green.", ["It is green."]),
        ("<think>I was cut off while", []),
        ("Models put `<think>` before, and `</think>`", ["Models put `<think>` before, and `</think>`"]),
        ("It lacks a closing </think>\nFix it.", ["It lacks a closing </think>\nFix it."]),
        ("```\n<reasoning>\n```\nThe rest", ["```\n<reasoning>\n```\nThe rest"]),
        ("<think>a</think><think>b</think>Green. <think>c</think>", ["Green."]),
        ("What changed:\nNothing", ["What changed:\nNothing"]),
    ],
)
def test_reasoning_is_never_delivered_and_history_keeps_it(world, reply, delivered):
    Replies(world, reply)
    agent = world.create("mur")

    run = agent.fire(agent.add(every="1h", message="Go").id)

    assert (agent.results(), run.output) == (delivered, reply)


def test_terminal_codes_are_removed_before_output_is_judged(world, agent):
    def printing(text):
        return agent.fire(agent.add(every="1h", exec=f"{sys.executable} -c 'print(\"{text}\")'").id)

    assert printing(r"\033[1;31mDisk\033[0m \033]8;;http://x\007full\033]8;;\007").output == "Disk full"
    assert printing(r"\033[0m\033[?25h").outcome == "silent"
    assert agent.results() == ["Disk full"]


def test_failure_is_told_of_when_the_budget_leaves_no_room_for_its_retry(world):
    Replies(world, RuntimeError("model is down"))
    agent = world.create("mur")
    agent.configure("scheduler: {budget: {turns_per_day: 1}}")
    agent.add(cron="0 9 * * *", retries=2, name="morning", message="Take the pill")

    world.tick("1h")
    world.tick("5s")

    assert (agent.outcomes(), agent.usage().turns) == (["failed"], 1)
    (notice,) = agent.notices()
    assert all(text in notice for text in ("model is down", "budget was spent", "Take the pill"))
