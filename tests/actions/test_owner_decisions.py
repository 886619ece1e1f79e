"""What the owner granted, corrected or edited stands, and what is granted is what was shown."""

import pytest

from mur_sched.actions.owner import agents
from mur_sched.actions.owner.proposals import undo_answer
from mur_sched.actions.owner.standing_grants import set_standing_grants
from mur_sched.errors import SchedError
from tests.support.harness import Handle, put

ASK = {"at": "2026-09-01T10:00", "message": "Pills", "asked_for": "pills at ten"}


@pytest.fixture
def trusted(agent):
    set_standing_grants(agent.owner, on=["reminders"])
    return agent


def test_standing_grant_does_not_change_what_the_owner_accepted(world, trusted):
    (daily,) = trusted.accept(trusted.propose(cron="0 9 * * *", message="Pills").id)

    receipt = trusted.propose(replaces=daily.id, in_="5s")
    world.tick()
    assert not receipt.standing_grant and "This ends the repeat" in receipt.warnings[0]
    assert "This ends the repeat" in trusted.notices()[-1]

    world.tick("1h")
    assert (trusted.entry(daily.id).trigger, trusted.results()) == ("every day at 09:00", ["Pills"])


@pytest.mark.parametrize(
    ("change", "is_warned"),
    [
        ({"once": True}, True),
        ({"for": "3d"}, True),
        ({"max_runs": 4}, True),
        ({"cancel_on": "any"}, True),
        ({"cron": "0 10 * * *"}, False),
    ],
)
def test_review_says_when_a_change_ends_a_repeat(agent, change, is_warned):
    agent.add(name="pills", cron="0 9 * * *", message="Pills")

    warnings = agent.propose(replaces="pills", **change).warnings

    assert any("ends the repeat" in warning for warning in warnings) == is_warned


def test_owner_hears_when_a_standing_grant_puts_other_words_in_a_reminders_place(world, trusted):
    entry = trusted.propose(in_="1h", message="Call the clinic").id
    world.tick()

    trusted.propose(replaces=entry, message="Buy milk")
    world.tick()

    assert "Call the clinic  →  Buy milk" in trusted.notices()[0]


@pytest.mark.parametrize("repeat", ["by the tool", "as a file"])
def test_correction_stands_when_the_agent_repeats_its_call(world, trusted, clock, repeat):
    first = trusted.propose(**ASK)
    file = (trusted.folder.proposals_path / f"{first.id}.yaml").read_text()
    corrected = trusted.supersede(first.id, {"at": "2026-09-01T22:00"})
    clock.advance("1m")

    if repeat == "by the tool":
        assert trusted.propose(**ASK).id == corrected.id
    else:
        put(trusted.folder.proposals_path / "again.yaml", file)
    world.tick()

    assert ([each.id for each in trusted.proposals()], trusted.entries()) == ([corrected.id], [])
    with pytest.raises(SchedError, match="owner's own"):
        trusted.side.withdraw(corrected.id)


@pytest.mark.parametrize("answer", ["corrected", "declined", "undone"])
def test_standing_grant_does_not_accept_what_the_owner_has_overruled(world, trusted, answer):
    first = trusted.propose(**ASK).id
    if answer == "corrected":
        trusted.supersede(first, {"at": "2026-09-01T22:00"}, accept=True)
    elif answer == "declined":
        trusted.decline(first)
    else:
        trusted.accept(first)
        undo_answer(trusted.owner, first)

    assert not trusted.propose(**ASK).standing_grant
    world.tick()
    assert [each.id for each in trusted.proposals()] == [first]


@pytest.mark.parametrize("how", ["by command", "by hand"])
def test_change_applies_only_what_it_changed(agent, how):
    hook = {"target": "webhook", "url": "https://example.invalid/hook"}
    agent.add(name="pills", cron="0 9 * * *", message="One pill", deliver=[hook])
    change = agent.propose(replaces="pills", cron="30 9 * * *")
    if how == "by command":
        agent.update("pills", message="Two pills", enabled=False)
    else:
        agent.write_profile(agent.profile_path.read_text().replace("One pill", "Two pills\n      enabled: false"))

    assert agent.proposals()[0].changes == change.changes == ["cron: 0 9 * * *  →  30 9 * * *"]
    (entry,) = agent.accept(change.id, digest=change.digest)

    assert (entry.fields["cron"], entry.message, entry.state) == ("30 9 * * *", "Two pills", "paused")
    assert hook["url"] in agent.profile_path.read_text()


@pytest.mark.parametrize("edit", [{"cron": "15 9 * * *"}, {"every": "2h"}, {"tz": "Asia/Tokyo"}])
def test_change_that_collides_with_a_later_edit_cannot_be_granted(agent, edit):
    agent.add(name="pills", cron="0 9 * * *", message="Pills")
    change = agent.propose(replaces="pills", cron="30 9 * * *")
    edited = agent.update("pills", **edit)

    with pytest.raises(SchedError, match="owner's edit stands"):
        agent.accept(change.id)

    assert agent.entry("pills").fields == edited.fields
    agent.world.clock.advance("1m")
    assert agent.accept(agent.propose(replaces="pills", cron="30 9 * * *").id)[0].trigger == "every day at 09:30"


def test_undoing_an_accepted_change_puts_the_entry_back_until_it_is_edited(agent):
    before = agent.add(name="pills", cron="0 9 * * *", message="Pills").fields
    change = agent.propose(replaces="pills", every="1h").id
    agent.accept(change)

    undo_answer(agent.owner, change)
    assert (agent.entry("pills").fields, [each.id for each in agent.proposals()]) == (before, [change])

    agent.accept(change)
    agent.update("pills", message="Edited")
    with pytest.raises(SchedError, match="no longer be undone"):
        undo_answer(agent.owner, change)


@pytest.mark.parametrize("when", ["cron: 0 9 * * *", "at: 2026-09-02 09:00"])
def test_zone_and_kind_that_were_shown_are_those_granted(world, agent, monkeypatch, when):
    put(agent.folder.proposals_path / "from-mur.yaml", f"{when}\nmessage: Pills")
    (shown,) = agent.proposals()
    agents.update(world.home, "mur", command="cat")

    monkeypatch.setenv("TZ", "Asia/Tokyo")
    (entry,) = Handle(world, "mur").accept(shown.id)

    assert (entry.next, entry.kind, entry.fields["tz"]) == (shown.next[0], "reminder", "UTC")


def test_runtime_follows_the_machines_zone(world, agent, monkeypatch, tmp_path):
    zone_file = tmp_path / "localtime"
    zone_file.symlink_to("/usr/share/zoneinfo/Europe/London")
    if not zone_file.exists():
        pytest.skip("this machine has no zone files")
    monkeypatch.setenv("TZ", str(zone_file))
    agent.write_profile("lifecycle: {schedule: [{cron: 0 18 * * *, message: Pills}]}")
    world.tick()

    zone_file.unlink()
    zone_file.symlink_to("/usr/share/zoneinfo/Asia/Tokyo")
    world.tick()
    world.tick("2026-09-01T18:00+09:00")

    assert agent.results() == ["Pills"]


def test_status_says_when_the_shell_and_the_runtime_disagree_on_the_zone(shell):
    shell("agent", "create", "mur")
    shell.runtime(env={"TZ": "Asia/Tokyo"})

    assert "Asia/Tokyo" in shell("status", status=1).stdout
    shell("status", env={"TZ": "Asia/Tokyo"})
    shell("agent", "update", "mur", "--tz", "Asia/Tokyo")
    shell("status")


def test_owners_own_entries_leave_the_agent_all_of_its_room(agent):
    assert agent.profile().settings.limits.max_entries == 200
    agent.configure("scheduler: {limits: {max_entries: 1}}")
    for day in range(1, 4):
        agent.add(cron=f"0 9 {day} 3 *", message="Birthday")

    agent.accept(agent.propose(every="1h", message="first").id)

    with pytest.raises(SchedError, match="1 live entries that it proposed"):
        agent.propose(every="1h", message="second")


@pytest.mark.parametrize("refusal", ["removed", "moved", "declined", "corrected"])
@pytest.mark.parametrize("variation", [{}, {"at": "2026-09-01T10:01"}, {"asked_for": None}], ids=str)
def test_standing_grant_does_not_take_what_the_owner_has_just_turned_down(world, trusted, clock, refusal, variation):
    first = trusted.propose(**ASK)
    if refusal == "removed":
        world.tick()
        trusted.remove(first.id)
    elif refusal == "moved":
        world.tick()
        trusted.update(first.id, at="2026-09-01T22:00")
    elif refusal == "declined":
        trusted.decline(first.id)
    else:
        trusted.supersede(first.id, {"at": "2026-09-01T22:00"}, accept=True)
    clock.advance("1m")

    again = trusted.propose(**ASK | variation)
    world.tick()

    assert [(each.id, each.state) for each in trusted.proposals()] == [(again.id, "waiting")]


def test_same_words_are_a_new_request_on_another_day(world, trusted):
    trusted.decline(trusted.propose(in_="10m", message="Tea", asked_for="remind me in ten minutes").id)
    world.tick("25h")

    assert trusted.propose(in_="10m", message="Tea", asked_for="remind me in ten minutes").standing_grant


def test_review_says_that_a_change_resumes_a_paused_entry(agent):
    agent.add(name="pills", cron="0 9 * * *", message="Pills", enabled=False)

    assert "accepting this resumes it" in agent.propose(replaces="pills", message="Vitamins").warnings[0]


def test_workdir_that_holds_every_project_is_warned_of(agent):
    wide, narrow = (agent.add(every="1d", kind="turn", message="x", workdir=folder) for folder in ("~", "~/work"))

    assert [any("all of your files" in each for each in entry.warnings) for entry in (wide, narrow)] == [True, False]
