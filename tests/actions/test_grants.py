"""Standing grants, powers, and proposals that replace an entry."""

import pytest

from mur_sched.actions.owner.standing_grants import set_standing_grants, standing_grants
from mur_sched.errors import SchedError
from mur_sched.store.signals import Signal, write_signal
from tests.support.harness import at

POLL = {"kind": "turn", "message": "Is CI green?", "every": "2m"}


@pytest.fixture
def trusted(world, agent):
    """The agent with the usual grants, and a runner that says `green` on its third turn."""
    replies = iter(["NOTHING", "NOTHING", "green\nDONE"])

    async def runner(request):
        return next(replies)

    world.use_runner(runner)
    set_standing_grants(agent.owner, on=["all"])
    return agent


def states(agent):
    return {entry.id: entry.state for entry in agent.entries()}


def waiting(agent):
    return [proposal.id for proposal in agent.proposals()]


def test_plain_reminder_fires_unasked_and_is_pruned(world, trusted):
    before = trusted.profile_path.read_text()
    receipt = trusted.propose(kind="reminder", in_="10m", message="Tea")
    assert receipt.standing_grant and trusted.entries() == []  # only the runtime applies a grant

    world.tick()
    assert trusted.entry(receipt.id).fields["added_by"] == "standing-grant"
    world.tick("10m")

    assert (trusted.results(), trusted.notices(), trusted.entries()) == (["Tea"], [], [])
    assert [(each.decision, each.by) for each in trusted.decisions() if each.id == receipt.id] == [
        ("proposed", "agent"),
        ("accepted", "standing-grant"),
        ("pruned", "standing-grant"),
    ]
    assert trusted.outcomes(receipt.id) == ["ok"]
    assert trusted.profile_path.read_text().split("scheduler:")[1] == before.split("scheduler:")[1]


def test_poll_runs_until_it_is_green(world, trusted):
    trusted.propose(**POLL, for_="30m")
    world.tick()

    for _ in range(5):
        world.tick("2m")

    assert trusted.outcomes() == ["silent", "silent", "ok"]
    assert (trusted.results(), trusted.entries()) == (["green"], [])


@pytest.mark.parametrize(
    ("fields", "covered"),
    [
        ({"in_": "30d"}, True),
        ({"in_": "30d1m"}, False),
        ({"cron": "0 9 * * *", "once": True}, True),
        ({"cron": "0 9 * * *"}, False),
        ({"cron": "0 9 2 9 *"}, False),
        ({"every": "1h", "max_runs": 2}, False),
        ({"every": "1h", "cancel_on": "any"}, False),
        ({"in_": "1h", "stagger": "36500d"}, False),
        (POLL | {"max_runs": 30}, True),
        (POLL | {"max_runs": 31}, False),
        (POLL | {"every": "5m", "for_": "2h"}, True),
        (POLL | {"every": "5m", "for_": "2h5m"}, False),
        (POLL | {"max_runs": 15, "retries": 1}, True),
        (POLL | {"max_runs": 15, "retries": 2}, False),
        (POLL | {"max_runs": 1, "timeout": "2h"}, True),
        (POLL | {"max_runs": 1, "timeout": "30d"}, False),
        (POLL | {"max_runs": 1, "retries": 1, "retry_delay": "30d"}, False),
    ],
)
def test_grant_covers_only_what_ends_within_its_time_and_slots(world, trusted, fields, covered):
    receipt = trusted.propose(**{"kind": "reminder", "message": "Tea"} | fields)
    world.tick()

    assert receipt.standing_grant == (receipt.id in states(trusted)) == covered
    assert any("asks for a schedule" in notice for notice in trusted.notices()) != covered


def test_power_must_be_both_proposable_and_listed_in_the_rule(world, agent):
    agent.configure("""
        scheduler:
          may_propose: {exec: [uptime, date]}
          auto_accept: [{kind: script, within: 1h, allow: {exec: [uptime, id]}}]
    """)
    listed, unlisted = agent.propose(in_="5m", exec="uptime"), agent.propose(in_="5m", exec="date")
    world.write("agents/mur/schedule-proposals/forged.yaml", "{at: '2026-09-01T08:05', exec: id}")

    world.tick()

    assert list(states(agent)) == [listed.id]
    assert {each.id == unlisted.id: each.state for each in agent.proposals()} == {True: "waiting", False: "invalid"}


@pytest.mark.parametrize(
    "power",
    [
        {"script": "check.sh"},
        {"exec": "id"},
        {"message_file": "notes.md", "message": None},
        {"workdir": "/tmp"},
        {"runner": "claude"},
        {"deliver": "ops"},
        {"deliver": []},
        {"on_error": "ops"},
        {"sends_to": "other"},
    ],
)
def test_each_power_needs_leave_and_is_checked_again_on_accepting(world, agent, power):
    world.create("other")
    world.write("scripts/check.sh", "true")
    world.home.hosted_channels = ("ops",)
    request, name, plain = POLL | power, next(iter(power)), agent.profile_path.read_text()
    with pytest.raises(SchedError, match=f"{name}: The owner has not allowed"):
        agent.propose(**request)

    agent.configure(f"scheduler: {{may_propose: {{{name}: any}}}}")
    receipt = agent.propose(**request)
    agent.write_profile(plain)

    with pytest.raises(SchedError, match="has not allowed"):
        agent.accept(receipt.id)


def test_own_channels_need_no_power(world, trusted):
    world.home.hosted_channels = ("phone",)
    world.write("config.yaml", "default_channels: [phone]")

    assert trusted.propose(kind="reminder", in_="1h", message="Tea", deliver="phone").standing_grant


def test_agent_that_keeps_asking_again_is_bounded_by_the_day_and_the_queue(world, agent):
    agent.configure("""
        scheduler:
          limits: {max_pending: 2}
          auto_accept: [{kind: reminder, within: 1h, max_runs: 1, max_per_day: 3}]
    """)
    for _ in range(5):
        agent.propose(every="10s", once=True, message=f"remind me in 10 seconds ({world.clock()})")
        world.tick()
        world.tick("10s")
        world.stop()  # the count outlives the runtime

    assert len(agent.results()) == 3 and len(waiting(agent)) == 2
    with pytest.raises(SchedError, match="max_pending"):
        agent.propose(in_="10s", message="again")
    world.tick("1d")
    assert waiting(agent) == []


@pytest.mark.parametrize(
    "limit", ["limits: {max_entries: 2}, auto_accept: [{%s}]", "auto_accept: [{%s, max_per_day: 2}]"]
)
def test_burst_stops_at_the_limit_and_the_owner_hears_of_the_rest(world, agent, limit):
    agent.configure(f"scheduler: {{{limit % 'kind: reminder, within: 1d'}}}")
    ids = [agent.propose(in_="5h", message=f"number {number}").id for number in range(4)]

    world.tick()

    assert (list(states(agent)), waiting(agent)) == (ids[:2], ids[2:])
    assert [any(each in notice for notice in agent.notices()) for each in ids] == [False, False, True, True]


def test_unreadable_rule_grants_nothing_and_is_not_overwritten(world, agent):
    agent.configure("scheduler: {auto_accept: [{kind: reminder, within: 1d, max_rnus: 1}]}")
    agent.propose(in_="1h", message="Tea")
    world.tick()

    assert agent.entries() == []
    with pytest.raises(SchedError, match="max_rnus"):
        set_standing_grants(agent.owner, on=["reminders"])


@pytest.mark.parametrize("how", ["added", "updated", "edited by hand", "paused", "changed for the owner"])
def test_grant_replaces_nothing_of_the_owners(world, trusted, how):
    if how in ("added", "changed for the owner"):
        entry = trusted.add(kind="reminder", in_="1h", message="Tea").id
    else:
        entry = trusted.propose(kind="reminder", in_="1h", message="Tea").id
    world.tick()
    if how == "updated":
        trusted.update(entry, message="Green tea")
    elif how == "edited by hand":
        trusted.write_profile(trusted.profile_path.read_text().replace("Tea", "Green tea"))
    elif how == "paused":
        trusted.pause(entry)
    elif how == "changed for the owner":
        trusted.accept(trusted.propose(replaces=entry, in_="3h").id)
    before = trusted.profile_path.read_text()

    receipt = trusted.propose(replaces=entry, in_="2h", message="Coffee")
    for request in ("pause", "cancel"):
        write_signal(trusted.folder, Signal(request, world.clock(), entry))
    world.tick()

    assert not receipt.standing_grant and waiting(trusted) == [receipt.id]
    assert states(trusted) == {entry: "paused" if how == "paused" else "active"}
    world.tick("4h")
    assert trusted.profile_path.read_text() == before  # nor is it pruned


def test_agent_moves_its_own_reminder_unasked(world, trusted):
    entry = trusted.propose(kind="reminder", in_="1h", message="Tea").id
    world.tick()

    trusted.propose(replaces=entry, in_="2h")
    world.tick()

    assert [(each.id, each.next) for each in trusted.entries()] == [(entry, at("2026-09-01T10:00Z"))]
    assert trusted.notices() == []


@pytest.mark.parametrize("request_", ["pause", "cancel"])
def test_granted_entry_that_the_agent_stopped_is_pruned_too(world, trusted, request_):
    entry = trusted.propose(kind="reminder", in_="1h", message="Tea").id
    world.tick()

    getattr(trusted.side, request_)(entry)
    world.tick()
    world.tick("2h")

    assert (trusted.entries(), trusted.results()) == ([], [])


def test_replacement_is_reviewed_as_a_difference_and_keeps_id_and_history(world, agent):
    entry = agent.add(cron="0 9 * * *", message="Stand-up", name="daily")
    world.tick("1h")

    receipt = agent.propose(replaces="daily", cron="30 9 * * *")
    assert receipt.changes == ["cron: 0 9 * * *  →  30 9 * * *"]
    assert agent.entry("daily").fields["cron"] == "0 9 * * *"
    agent.accept(receipt.id)
    world.tick("30m")

    assert states(agent) == {entry.id: "active"} and agent.outcomes("daily") == ["ok", "ok"]


def test_replacement_resumes_a_paused_entry(agent):
    [entry] = agent.accept(agent.propose(every="1h", message="Stretch").id)
    agent.side.pause(entry.id)
    assert states(agent) == {entry.id: "paused"}

    agent.accept(agent.propose(replaces=entry.id).id)

    assert states(agent) == {entry.id: "active"}


def test_replacement_keeps_a_power_that_it_may_not_change_or_copy(agent):
    entry = agent.add(every="1h", exec="uptime")

    assert agent.propose(replaces=entry.id, every="2h").state == "waiting"
    for request in ({"replaces": entry.id, "exec": "id"}, {"clone_from": entry.id}):
        with pytest.raises(SchedError, match="has not allowed"):
            agent.propose(**request)


def test_replacement_of_an_entry_that_is_gone_is_refused(agent):
    entry = agent.add(every="1h", message="Stretch")
    receipt = agent.propose(replaces=entry.id, every="2h")
    agent.remove(entry.id)

    with pytest.raises(SchedError, match="was not found"):
        agent.accept(receipt.id)


def test_usual_grants_go_on_and_off_beside_the_owners_own_rules(agent):
    agent.configure("""
        scheduler:
          auto_accept:
            - {kind: script, within: 1h}  # mine
            - {kind: reminder, within: 30d, max_runs: 1, max_per_day: 5}
    """)

    def on(**change):
        return [(each.name, each.rule["max_per_day"]) for each in set_standing_grants(agent.owner, **change) if each.on]

    assert on(on=["all"]) == on(on=["polling"]) == [(None, 20), ("reminders", 5), ("polling", 20)]
    assert on(off=["reminders"]) == [(None, 20), ("polling", 20)]
    assert "# mine" in agent.profile_path.read_text()
    assert on(off=["all"]) == [] and [each.name for each in standing_grants(agent.owner)] == ["reminders", "polling"]


def test_grant_command_shows_and_switches(shell):
    shell("agent", "create", "mur")

    def on(*arguments):
        return [each["name"] for each in shell.json("agent", "grant", "mur", *arguments) if each["on"]]

    assert (on(), on("reminders"), on("--off")) == ([], ["reminders"], [])
    assert "Did you mean `reminders`" in shell("agent", "grant", "mur", "reminder", status=1).stderr
