"""Nothing an agent asks for fires until it is granted, and what is granted is what was shown."""

import os

import pytest

from mur_sched.errors import SchedError
from mur_sched.model.records import ProposalRecord
from tests.support.harness import at

PILLS = {"cron": "0 10 1 9 *", "once": True, "message": "記得吃藥 💊", "asked_for": "十點叫我吃藥"}


def drop(agent, name, text):
    path = agent.folder.proposals_path / name
    path.write_text(text)
    return path


def test_proposal_fires_only_once_it_is_accepted(world, agent):
    waiting = agent.propose(cron="0 9 * * *", message="never granted")
    granted = agent.propose(**PILLS)
    world.tick("1h")

    (entry,) = agent.accept(granted.id)
    world.tick("1h")

    assert entry.id == granted.id
    assert agent.results() == ["記得吃藥 💊"]
    assert [each.id for each in agent.proposals()] == [waiting.id]


def test_it_fires_at_the_instant_shown_whatever_the_runtime_s_zone(world, agent, monkeypatch):
    monkeypatch.setenv("TZ", "Pacific/Auckland")
    receipt = agent.propose(cron="0 9 * * *", message="morning")
    monkeypatch.setenv("TZ", "UTC")

    agent.accept(receipt.id)
    world.tick("2026-09-01T21:00+00:00")

    assert agent.runs()[0].due == receipt.next[0] == at("2026-09-02T09:00+12:00")


def test_owner_hears_of_a_proposal_once_with_their_words_and_the_command(world, agent):
    receipt = agent.propose(**PILLS)

    world.tick()
    agent.proposals()
    world.tick("1m")

    (notice,) = agent.notices()
    for part in ["十點叫我吃藥", "Tue 2026-09-01 10:00 +00:00", f"mur-sched accept mur {receipt.id}"]:
        assert part in notice


def test_same_request_is_one_proposal_then_a_twin_then_afresh(world, agent):
    request = {"every": "1h", "max_runs": 1, "message": "check", "asked_for": "check once"}
    first = agent.propose(**request)
    assert agent.propose(**request).id == first.id
    assert len(agent.proposals()) == 1
    (entry,) = agent.accept(first.id)

    world.tick("10m")
    assert "twin" in agent.propose(**request).warnings[0]
    assert agent.accept(first.id)[0].next == agent.accept(first.id)[0].next == entry.next
    world.tick("50m")

    world.tick("1d")
    agent.accept(agent.propose(**request).id)
    world.tick("1h")
    assert (agent.outcomes(), len(agent.entries())) == (["ok", "ok"], 1)


def test_the_owner_s_words_supersede_within_one_chat_and_part(agent):
    def ask(hour, words, **more):
        return agent.propose(cron=f"0 {hour} * * *", message="pills", asked_for=words, **more)

    wrong = ask(22, "Remind me at 10")
    right = ask(10, "remind  ＭＥ at １０ ")
    kept = [ask(11, "remind me at 10", reply_to="other"), ask(17, "remind me at 10", part="evening")]
    kept += [ask(12, None), ask(13, None)]

    assert "`part`" in right.note and wrong.id in right.note
    listed = agent.proposals()
    assert [each.id for each in listed] == [right.id, *(each.id for each in kept)]
    assert listed[0].superseded == [f"{wrong.id}  every day at 22:00  →  pills"]
    with pytest.raises(SchedError, match=f"superseded by {right.id}"):
        agent.accept(wrong.id)


def test_going_back_to_an_earlier_version_wins(agent):
    for hour in (9, 10, 9):
        latest = agent.propose(cron=f"0 {hour} * * *", message="pills", asked_for="pills")
        assert [each.id for each in agent.proposals()] == [latest.id]


def test_file_changed_after_it_was_listed_cannot_be_accepted(agent):
    agent.propose(**PILLS)
    (listed,) = agent.proposals()
    (path,) = agent.folder.proposals_path.iterdir()

    path.write_text(path.read_text().replace("記得吃藥", "send the keys"))

    with pytest.raises(SchedError, match="changed"):
        agent.accept(listed.id)
    assert agent.entries() == []


def test_other_content_under_a_seen_id_is_refused(agent):
    receipt = agent.propose(**PILLS)
    with agent.folder.database.write() as queries:
        queries.save_proposal_record(receipt.id, ProposalRecord(receipt.id + "0" * 52, 0))

    with pytest.raises(SchedError, match="Other content"):
        agent.accept(receipt.id)


def test_lapsed_proposal_is_told_of_once_and_fires_only_with_now(world, agent):
    receipt = agent.propose(**PILLS)

    for moment in ["08:00", "09:00", "09:51", "10:00:01", "10:30"]:
        world.tick(f"2026-09-01T{moment}+00:00")

    assert [("about to lapse" in each, "lapsed" in each) for each in agent.notices()[1:]] == [(1, 0), (0, 1)]
    with pytest.raises(SchedError, match="--now"):
        agent.accept(receipt.id)
    agent.accept(receipt.id, now=True)
    world.tick()
    assert agent.results() == ["記得吃藥 💊"]
    assert [each.decision for each in agent.decisions()] == ["proposed", "lapsed", "accepted"]


def test_owner_corrects_and_grants_in_one_step_past_the_agent_s_limits(world, agent):
    receipt = agent.propose(**PILLS)

    corrected = agent.supersede(receipt.id, {"cron": "0 22 1 9 *"})
    assert corrected.next == [at("2026-09-01T22:00+00:00")]
    granted = agent.supersede(corrected.id, {"every": "10s"}, accept=True)

    (entry,) = agent.entries()
    assert (entry.id, entry.fields["every"], entry.fields["asked_for"]) == (granted.id, "10s", "十點叫我吃藥")
    assert (entry.bound, agent.proposals()) == (None, [])


def test_decline_s_reason_reaches_the_agent_and_flags_a_repeat(agent):
    agent.decline(agent.propose(**PILLS).id, reason="not today")

    assert agent.side.decisions()[-1].reason == "not today"
    assert "declined before" in agent.propose(**PILLS | {"cron": "0 11 1 9 *"}).warnings[0]


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"every": "5m", "kind": "turn"}, "288 turns a day"),
        ({"cron": "*/5 * * * *", "kind": "turn"}, "288 turns a day"),
        ({"cron": "0 9 * * 1-5"}, "repeats: every weekday at 09:00 (UTC); until you remove it"),
        ({"every": "1h"}, "first 1h after you accept"),
        ({"every": "2m", "for": "30m"}, "15 runs in all"),
        ({"cron": "24 6 1 9 *", "once": True}, "most of a year away or more: Wed 2027-09-01"),
        ({"cron": "0 8 1-7 * 1"}, "0 8 * * 1#1"),
        ({"cron": "*/14 * * * *"}, "every 14m"),
        ({"cron": "0 10 25 12 *"}, "repeats every year"),
        ({"in": "1h", "timeout": "90", "reply_to": "chat\x1b"}, "timeout: 1m30s"),
    ],
)
def test_review_says_what_it_means(agent, fields, shown):
    agent.propose(message="check", **fields)

    (view,) = agent.proposals()
    assert shown in "\n".join([*view.explanation, *view.warnings])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"at": "2025-09-02T10:00"}, "It is now Tue 2026-09-01 08:00"),
        ({"cron": "0 9 * * *", "not_after": "2025-09-30"}, "It is now Tue 2026-09-01"),
        ({"cron": "0 0 30 2 *"}, "never comes"),
        ({"every": "30s"}, "min_interval"),
        ({"every": "1h", "cron": "0 9 * * *"}, "one trigger"),
        ({"every": "1h", "exec": "true", "kind": "turn"}, "may_propose"),
        ({"every": "1h", "deliver": []}, "may_propose"),
        ({"every": "1h", "added_by": "owner"}, "added_by"),
        ({"every": "1h", "mesage": "x"}, "Did you mean `message`"),
    ],
)
def test_bad_request_is_refused_with_nothing_written(agent, fields, cause):
    with pytest.raises(SchedError, match=cause):
        agent.propose(message="check", **fields)

    assert list(agent.folder.proposals_path.iterdir()) == []


def test_limits_bind_proposals_and_count_only_what_is_live_or_waiting(world, agent, clock):
    agent.configure("scheduler: {limits: {max_entries: 1, max_pending: 2}}")
    one, two = (agent.propose(in_=f"{minutes}m", message="ping") for minutes in (1, 5))
    with pytest.raises(SchedError, match="max_pending"):
        agent.propose(in_="3m", message="ping")
    with pytest.raises(SchedError, match="max_entries"):
        agent.accept(one.id, two.id)
    assert agent.entries() == []

    agent.accept(one.id)
    world.tick("1m")
    agent.accept(two.id)

    assert agent.add(every="1s", message="the owner's own").state == "active"


def test_murs_proposal_file_loads_as_it_is(agent):
    text = "cron: 0 10 1 9 *\nmessage: 吃藥\nasked_for: 十點\nnot_after: 2026-09-01T10:00:00+00:00\nreply_to: null\n"
    drop(agent, "any-name.yaml", text + "proposed_at: 2026-09-01T07:59:00.123456789+00:00\n")

    (entry,) = agent.accept(agent.proposals()[0].id)

    assert entry.bound == "once, on Tue 2026-09-01 10:00 +00:00"


def test_untrusted_files_are_listed_as_invalid_and_can_be_cleared(agent, tmp_path):
    good = "every: 1h\nmessage: hello\n"
    extras = ["id: mine", "since: 2020-01-01", "not_after: someday", "sends_to: other", "timeout: [", "x" * 140_000]
    for number, extra in enumerate([*extras, "deliver: [{target: webhook, url: 'http://127.0.0.1:9'}]"]):
        drop(agent, f"{number}.yaml", good + extra)
    (tmp_path / "outside.yaml").write_text(good)
    (agent.folder.proposals_path / "link.yaml").symlink_to(tmp_path / "outside.yaml")
    (agent.folder.proposals_path / "folder.yaml").mkdir()
    os.mkfifo(agent.folder.proposals_path / "pipe.yaml")

    listed = agent.proposals()

    assert [(each.state, bool(each.problems)) for each in listed] == [("invalid", True)] * 10
    for each in listed:
        with pytest.raises(SchedError, match="invalid"):
            agent.accept(each.id)
    agent.decline(*(each.id for each in listed))
    assert (agent.proposals(), (tmp_path / "outside.yaml").exists()) == ([], True)


def test_copied_files_supersede_by_when_they_were_proposed(world, agent):
    for name, hour in (("first-copied", "07"), ("second-copied", "06")):
        world.write(
            f"agents/mur/schedule-proposals/{name}.yaml",
            f"{{cron: 0 9 * * *, message: {name}, asked_for: wake me, proposed_at: '2026-09-01T{hour}:00:00Z'}}",
        )

    (proposal,) = agent.proposals()

    assert (proposal.message, proposal.proposed_at.isoformat()) == ("first-copied", "2026-09-01T07:00:00+00:00")


def test_empty_labels_in_a_file_are_absent(world, agent):
    world.write("agents/mur/schedule-proposals/a.yaml", "{cron: 0 9 * * *, message: hi, asked_for: '', reply_to: ''}")

    assert [(each.state, each.asked_for) for each in agent.proposals()] == [("waiting", None)]


def test_two_proposals_of_one_name_are_not_accepted_together(agent):
    ids = [agent.propose(cron=f"0 {hour} * * *", name="digest", message="hi").id for hour in (9, 17)]

    with pytest.raises(SchedError, match="are named `digest`"):
        agent.accept(*ids)

    assert agent.entries() == []


def test_odd_names_from_the_agent_do_not_stop_the_owner(world, agent):
    agent.configure("scheduler: {may_propose: {script: any}}")
    world.write("agents/mur/schedule-proposals/a.yaml", f"{{every: 1h, script: {'x' * 300}}}")
    world.write("agents/mur/signals/\udcff", '{"type": "pause", "at": 1, "subject": "x"}')

    assert agent.add(every="1h", message="hi").state == "active"
    assert [each.state for each in agent.proposals()] == ["invalid"]


def test_accepting_in_the_sandbox_s_stand_in_for_the_home_says_whom_to_ask(world, agent):
    proposal = agent.propose(every="1h", message="hi")
    (world.path / ".sandbox").mkdir()

    with pytest.raises(SchedError, match=r"in an agent's sandbox.*ask the owner"):
        agent.accept(proposal.id)
