"""The owner's words against a proposal's schedule, in every review. It is 08:00 on Tuesday 1 September."""

import pytest

from mur_sched.actions.owner.standing_grants import set_standing_grants
from mur_sched.errors import SchedError
from tests.support.tool_calls import Model

TEN_PM = {"message": "Pills", "asked_for": "remind me at 10pm"}
SAID = 'You said "10pm", but this fires at 10:00 in the morning.'


def test_mismatch_is_in_the_receipt_the_list_and_first_in_the_notice(world, agent):
    receipt = agent.propose(at="10:00", **TEN_PM)
    world.tick()

    assert receipt.mismatches == agent.proposals()[0].mismatches == [SAID]
    assert agent.notices()[0].startswith(SAID)
    assert agent.supersede(receipt.id, {"at": "22:00"}).mismatches == []


def test_model_is_told_and_its_correction_replaces_the_mistake(agent):
    model = Model(agent)

    wrong = model("remind", TEN_PM, kind="reminder", at="10:00")
    right = model("remind", TEN_PM, kind="reminder", **wrong["suggestion"]["changes"])

    assert wrong["mismatches"] == [SAID] and "does not match" in wrong["note"] and right["mismatches"] == []
    assert [each.id for each in agent.proposals()] == [right["id"]]


def test_standing_grant_leaves_a_mismatch_to_the_owner_who_can_still_accept_it(world, agent):
    set_standing_grants(agent.owner, on=["reminders"])

    receipt = agent.propose(at="10:00", **TEN_PM)
    agent.propose(at="21:00", message="Tea", asked_for="remind me at 9pm")
    world.tick("30m")

    assert not receipt.standing_grant
    assert [entry.message for entry in agent.entries()] == ["Tea"]
    assert agent.accept(receipt.id)[0].next.hour == 10


def test_words_are_read_as_of_when_they_were_said(world, agent):
    agent.propose(at="tomorrow 18:00", message="x", asked_for="remind me tomorrow at 6pm")
    agent.propose(every="1d", stagger="3h", starts="12:00", message="x", asked_for="every day at noon")

    world.tick("1d")

    assert [each.mismatches for each in agent.proposals()] == [[], []]


@pytest.mark.parametrize(
    ("words", "wrong", "right"),
    [
        ("remind me at 10pm", {"at": "10:00"}, "at 2026-09-01 22:00"),
        ("明天下午三點提醒我開會", {"cron": "0 15 * * *"}, "at 2026-09-02 15:00"),
        ("every monday at 7pm", {"cron": "0 19 * * 1", "once": True}, "every Monday at 19:00"),
        ("每天晚上九点提醒我", {"every": "day at 9:00"}, "every day at 21:00"),
        ("every other friday at 7pm", {"every": "other friday at 7:00"}, "every other Friday at 19:00"),
        ("on workdays at 5pm", {"every": "workday at 05:00"}, "every working day at 17:00"),
        ("ping me every 2 hours", {"every": "2m"}, "every 2 hours"),
    ],
)
def test_clear_words_give_a_correction_that_waits_for_its_own_review(agent, words, wrong, right):
    receipt = agent.propose(message="x", asked_for=words, **wrong)

    corrected = agent.use_suggestion(receipt.id)

    assert receipt.suggestion.schedule == corrected.trigger == right
    assert (corrected.state, corrected.mismatches, agent.entries()) == ("waiting", [], [])
    assert agent.accept(corrected.id)[0].next == receipt.suggestion.next[0]


def test_unclear_words_give_no_correction(agent):
    receipt = agent.propose(at="tomorrow 15:00", message="x", asked_for="remind me tomorrow at 8")

    assert receipt.mismatches and receipt.suggestion is None
    with pytest.raises(SchedError, match="no one clear schedule"):
        agent.use_suggestion(receipt.id)


def test_only_a_change_of_timing_is_checked(agent):
    agent.add(name="pills", every="day at 9", message="Pills")

    reworded = agent.propose(replaces="pills", message="Two pills", asked_for="from 10pm on it is two pills")
    skipped = agent.side.propose_skip("pills", "friday", asked_for="skip it on Friday")
    retimed = agent.propose(replaces="pills", every="day at 10", asked_for="every day at 10pm, please")

    assert (reworded.mismatches, skipped.mismatches, retimed.mismatches) == ([], [], [SAID])
    assert agent.accept(agent.use_suggestion(retimed.id).id)[0].trigger == "every day at 22:00"


@pytest.mark.parametrize(
    ("words", "wrong", "right"),
    [
        ("move it to 8pm", "08:00", "20:00"),
        ("change it from 9pm to 7pm", "07:00", "19:00"),
        ("push tomorrow's 9pm one to half past ten at night, I have to be out at 9", "10:30", "22:30"),
        ("把晚上九點的改到下午三點", "03:00", "15:00"),
        ("推迟到晚上十点半", "10:30", "22:30"),
    ],
)
def test_wrong_move_waits_for_the_owner(world, agent, words, wrong, right):
    set_standing_grants(agent.owner, on=["reminders"])
    entry = agent.propose(at="tomorrow 21:00", message="Pills", asked_for="set a reminder to 9pm tomorrow").id
    world.tick()
    model = Model(agent)

    mistake = model("move", entry=entry, to=f"tomorrow {wrong}", asked_for=words)
    world.tick()
    assert mistake["mismatches"] and agent.entry(entry).next.hour == 21

    assert model("move", entry=entry, to=f"tomorrow {right}", asked_for=words)["mismatches"] == []


@pytest.mark.parametrize(
    "words",
    [
        "push my 9pm back an hour",
        "move it, I need to leave at 9pm",
        "move it to an hour before 11pm",
        "move it to 10",
        "move it to Friday",
        "move it to 8pm, no, make that 10pm",
        "九點的那個延後一小時",
    ],
)
def test_move_that_the_words_can_mean_has_no_mismatch(agent, words):
    entry = agent.add(cron="0 21 * * *", message="Pills")

    assert Model(agent)("move", entry=entry.id, to="22:00", asked_for=words)["mismatches"] == []


def test_mismatch_names_both_zones_where_they_differ(world):
    agent = world.create("berlin", tz="Europe/Berlin")

    (mismatch,) = agent.propose(cron="0 7 * * *", tz="UTC", message="x", asked_for="every day at 7am").mismatches

    assert "09:00" in mismatch and mismatch.endswith("The schedule is in UTC time, and yours is Europe/Berlin.")


@pytest.mark.parametrize(
    ("words", "wrong", "right"),
    [
        ("make my alarm go off in two hours", {"in_": "2m"}, {"in_": "2h"}),
        ("remind me to turn off the oven at 6pm", {"at": "tomorrow 06:00"}, {"at": "18:00"}),
        ("明天9am JST提醒我", {"at": "tomorrow 21:00", "tz": "Asia/Tokyo"}, {"at": "tomorrow 00:00"}),
    ],
)
def test_particle_or_zone_abbreviation_does_not_hide_a_mistake(agent, words, wrong, right):
    assert agent.propose(message="x", asked_for=words, **wrong).mismatches
    assert not agent.propose(message="x", asked_for=words, **right).mismatches


def test_suggestion_names_its_zone_where_that_is_not_the_agents(agent):
    receipt = agent.propose(in_="5h", tz="Asia/Tokyo", message="Tea", asked_for="in 5 minutes")

    assert receipt.suggestion.schedule == "at 2026-09-01 17:05 (Asia/Tokyo)"
