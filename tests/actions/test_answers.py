"""Done, Snooze, `nag` and replies, through the terminal, the Python API and the agent's tools."""

import pytest

from mur_sched.actions.owner.standing_grants import set_standing_grants
from mur_sched.cli.render.records import run_card
from mur_sched.errors import SchedError
from tests.support.harness import at
from tests.support.phones import remind
from tests.support.runners import Replies
from tests.support.standins import channels
from tests.support.standins.channels import configure

serve = channels.serve


@pytest.fixture
def hook(world, serve):
    configure(world.path, hook=(hook := serve()))
    return hook


def pass_minutes(world, count, step=10):
    for _ in range(count // step):
        world.tick(f"{step}m")


def test_done_ends_one_occurrence_and_history_says_which(world, agent):
    entry = agent.add(cron="0 9 * * *", message="Pill")
    world.tick("1h")
    world.tick("5m")
    agent.done()

    world.tick("2026-09-02T09:00Z")

    assert [(run.answer, run.answered_at) for run in agent.runs()] == [(None, None), ("done", at("2026-09-01T09:05Z"))]
    assert [item.answer for item in agent.inbox()] == ["done", None]
    assert agent.entry(entry.id).state == "active"


def test_first_answer_wins(world, agent):
    item = remind(agent)
    first = agent.done(item)
    world.tick("1m")

    assert agent.done(item) == first
    with pytest.raises(SchedError, match="answered already"):
        agent.snooze(item)
    assert [each.decision for each in agent.decisions()].count("done") == 1


def test_repeats_are_deliveries_of_one_item_and_stop_at_twelve(world, agent, hook):
    remind(agent, nag="10m")

    pass_minutes(world, 200)

    assert hook.texts == ["Take the pill"] * 13
    assert len({body["key"] for body in hook.taken}) == 13
    assert (len(agent.runs()), len(agent.inbox())) == (1, 1)


def test_notice_that_goes_with_a_run_is_told_apart_from_its_result(world, agent, hook, tmp_path):
    news = tmp_path / "news"
    agent.add(every="1h", exec=f"cat {news}")
    world.tick("1h")
    news.write_text("Back")
    world.tick("1h")

    recovered, failed = ([*run_card(run)] for run in agent.runs())
    assert [line.strip() for line in recovered[-2:]] == ["→ hook: sent", "→ hook, a notice: sent"]
    assert failed[-1].strip() == "→ hook, a notice: sent"


def test_repeats_stop_at_the_next_slot(world, agent, hook):
    agent.add(cron="10,40 8 * * *", message="Pill", nag="10m")

    pass_minutes(world, 40)

    assert [body["at"][11:16] for body in hook.taken] == ["08:10", "08:10", "08:10", "08:40"]


@pytest.mark.parametrize("change", ["done", "snooze", "pause", "pause entry", "remove", "no nag"])
def test_repeats_stop(world, agent, hook, change):
    entry = agent.add(cron="10 8 * * *", message="Pill", nag="10m")
    pass_minutes(world, 20)

    {
        "done": agent.done,
        "snooze": lambda: agent.snooze(span="5h"),
        "pause": agent.pause,
        "pause entry": lambda: agent.pause(entry.id),
        "remove": lambda: agent.remove(entry.id),
        "no nag": lambda: agent.update(entry.id, unset=["nag"]),
    }[change]()
    pass_minutes(world, 30)

    assert hook.texts == ["Pill"] * 2


def test_repeats_survive_a_restart_and_downtime_gives_one(world, agent, hook):
    remind(agent, nag="10m")
    world.stop()

    world.tick("55m")
    world.tick("5m")

    assert len(hook.taken) == 3


def test_repeats_go_on_when_the_clock_is_set_back(world, agent, hook):
    remind(agent, nag="10m")

    world.tick(-7200)
    world.tick("10m")

    assert hook.texts.count("Take the pill") == 2


def test_reminder_under_a_standing_grant_repeats_after_it_is_cleared_away(world, agent, hook):
    set_standing_grants(agent.owner, on=["reminders"])
    agent.propose(in_="10m", kind="reminder", message="Pill", nag="10m", asked_for="in 10 minutes, and nag me")
    world.tick()

    pass_minutes(world, 30)

    assert hook.texts.count("Pill") == 3


@pytest.mark.parametrize("is_snoozed", [False, True])
def test_removing_a_standing_grants_entry_stops_its_repeats(world, agent, hook, is_snoozed):
    agent.configure("scheduler: {auto_accept: [{kind: reminder, within: 30d}]}")
    entry = agent.propose(cron="10 8 * * *", max_runs=5, message="Pill", nag="10m").id
    world.tick()
    world.tick("10m")
    if is_snoozed:
        agent.snooze()

    agent.remove(entry)
    pass_minutes(world, 40)

    assert hook.texts.count("Pill") == 1 + is_snoozed


def test_new_firing_ends_the_repeats_of_the_one_before(world, agent, hook):
    entry = agent.add(cron="10 8 * * *", message="Old", nag="10m")
    world.tick("10m")

    agent.update(entry.id, cron="15 8 * * *", message="New")
    pass_minutes(world, 20, step=5)

    assert hook.texts == ["Old", "New", "New"]


def test_reply_to_a_turns_question_stops_its_repeats_and_is_never_met_with_silence(world, hook):
    Replies(world, "Shall I push?", "NOTHING")
    agent = world.create("mur")
    item = remind(agent, "Check", kind="turn", nag="10m")

    agent.request_reply(item, "Yes")
    pass_minutes(world, 30)

    assert hook.texts == ["Shall I push?", "mur had nothing to add."]


def test_tomorrow_said_just_after_midnight_is_the_coming_day(world, agent):
    world.tick("2026-09-01T22:59Z")
    remind(agent)
    world.tick("70m")

    assert agent.snooze(span="tomorrow").next == at("2026-09-02T23:00Z")


def test_snoozing_again_moves_the_snooze(world, agent):
    item = remind(agent)

    agent.snooze(item, "10m")
    agent.snooze(item, "1h")
    pass_minutes(world, 90)

    assert [(each.at, each.answer) for each in agent.inbox()] == [
        (at("2026-09-01T08:01Z"), "snoozed"),
        (at("2026-09-01T09:01Z"), None),
    ]


def test_snoozes_do_not_pile_up_in_the_profile(world, agent):
    remind(agent)
    before = agent.profile_path.read_text()

    for _ in range(5):
        agent.snooze()
        world.tick("10m")
    agent.snooze()
    agent.done()
    world.tick("10m")

    assert (agent.profile_path.read_text(), len(agent.results())) == (before, 6)
    assert agent.runs()[-1].answer == "done"


def test_snoozed_reminder_nags_when_it_comes_back(world, agent, hook):
    remind(agent, nag="10m")

    agent.snooze(span="1h")
    pass_minutes(world, 80)

    assert len(hook.taken) == 4


def test_tomorrow_is_at_the_time_when_it_first_came_across_a_clock_change(world):
    agent = world.create("berlin", tz="Europe/Berlin")
    world.tick("2026-10-24T08:59+02:00")
    remind(agent)
    world.tick("3h")

    assert agent.snooze(span="tomorrow").next == at("2026-10-25T09:00+01:00")


def test_agent_marks_done_only_what_it_proposed(world, agent, hook):
    owners = agent.add(in_="5m", message="Bins")
    (pill,) = agent.accept(agent.propose(in_="1m", message="Pill", nag="10m", asked_for="pill in a minute").id)
    world.tick("1m")
    world.tick("4m")

    with pytest.raises(SchedError, match="only the owner"):
        agent.side.done(owners.id)
    agent.side.done(pill.id)
    pass_minutes(world, 20)

    assert [run.answer for run in agent.side.runs()] == [None, "done"]
    assert hook.texts.count("Pill") == 1


def test_reply_continues_the_conversation_that_made_the_result(world):
    requests = []

    async def runner(request):
        requests.append(request)
        return "Shall I push?" if len(requests) == 1 else "Pushed."

    world.use_runner(runner)
    agent = world.create("mur")
    item = remind(agent, "Check the build", kind="turn")

    agent.request_reply(item, "Yes, push it")
    world.tick()

    assert agent.results() == ["Shall I push?", "Pushed."]
    assert all(text in requests[1].prompt for text in ("Check the build", "Shall I push?", "Yes, push it"))


def test_commands(shell, world):
    agent = world.create("echo", command="cat")
    first, second = remind(agent, "first"), remind(agent, "second")
    world.stop()

    assert "“second”: Done" in shell("done", "echo").stdout
    assert [item["answer"] for item in shell.json("inbox", "echo")] == [None, "done"]
    assert "not answered" in shell("schedule", "runs", "echo").stdout
    assert shell("reply", "echo", first, "Which one?").stdout.strip().endswith("Which one?")
    assert "no item 99" in shell("done", "echo", 99, status=1).stderr
    assert agent.item(second).answered_via == "terminal"
