"""The database stays bounded, and lists stay short."""

from mur_sched.model.records import InboxItem, Outcome, Run, slot_run_id
from mur_sched.runs.context import AgentContext, HomeConfig
from mur_sched.runs.transaction import open_transaction
from tests.support.phones import ask, remind
from tests.support.standins import channels
from tests.support.standins.channels import configure

serve = channels.serve


def add_history(agent, entry, count, *, read=True, text="past"):
    now, added = int(agent.home.now()), []
    with open_transaction(AgentContext(agent.folder, agent.profile(), HomeConfig(agent.home))) as transaction:
        for due in range(now - count, now):
            transaction.add_run(Run(slot_run_id("mur", entry, due), entry, "slot", due, "finished", outcome=Outcome.OK))
            added.append(transaction.queries.add_item(InboxItem("result", due, text, entry)))
        transaction.queries.mark_read(added if read else [])


def test_runs_are_pruned_in_batches_and_not_at_every_run(world, agent):
    entry = agent.add(every="1s", message="check")
    add_history(agent, entry.id, 1000)
    world.tick()

    for _ in range(100):
        world.tick("1s")
    assert len(agent.runs()) == 1100

    world.tick("1s")
    assert len(agent.runs()) == 1000
    assert agent.entry(0).runs == 101


def test_old_home_shrinks_on_disk_and_keeps_what_is_unread(world, agent):
    entry = agent.add(every="1d", message="check")
    add_history(agent, "other", 1, read=False)
    add_history(agent, entry.id, 30_000, text="x" * 200)
    before = agent.folder.database.path.stat().st_size

    world.tick()

    assert (len(agent.runs(entry.id)), len(agent.inbox())) == (1000, 10_001)
    assert [item.id for item in agent.inbox(unread=True)] == [1]
    assert agent.folder.database.path.stat().st_size < before / 2


def test_inbox_that_nobody_reads_is_bounded_and_loses_only_the_noisiest_entrys_items(world, agent):
    add_history(agent, "quiet", 3, read=False, text="matters")
    add_history(agent, "noisy", 110_000, read=False)

    world.tick()

    assert agent.results().count("matters") == 3 and len(agent.results()) == 100_000
    assert "had to go" in agent.notices()[0]


def test_item_that_a_channel_delivered_is_no_longer_unread(world, agent):
    async def phone(message):
        pass

    world.host["channels"], world.home.hosted_channels = {"phone": phone}, ["phone"]
    agent.add(in_="1m", message="sent", deliver="phone")
    agent.add(in_="1m", message="inbox only", deliver=[])

    world.tick("1m")

    assert [item.text for item in agent.inbox(unread=True)] == ["inbox only"]


def test_inbox_shows_the_newest_and_marks_only_those_read(shell, agent):
    add_history(agent, "some", 120, read=False)

    printed = shell("inbox").stdout

    assert printed.count("past") == 50 and "--limit" in printed
    assert len(shell.json("inbox", "--unread")) == 70


def prune_all_that_is_read(world, agent):
    add_history(agent, "noisy", 10_001)
    world.stop()
    world.tick()


def test_reminder_goes_on_repeating_however_many_items_follow_it(world, agent, serve):
    configure(world.path, hook=(hook := serve()))
    remind(agent, nag="10m")

    prune_all_that_is_read(world, agent)
    world.tick("10m")

    assert hook.texts == ["Take the pill"] * 2


def test_snoozed_reminder_is_kept_until_what_it_became_is_pruned(world, agent, serve):
    configure(world.path, hook=serve())
    first = remind(agent)
    agent.snooze(first, "100d")
    remind(agent, "Later")

    world.tick("99d")
    world.tick("1d")
    world.tick("2h")
    assert agent.done().answer == agent.runs()[-1].answer == "done"

    remind(agent, "The newest item always stays")
    world.tick("91d")
    world.tick("2h")
    assert agent.results() == ["The newest item always stays"]


def test_card_of_a_waiting_proposal_is_kept(world, agent, serve):
    configure(world.path, hook=serve())
    ask(agent)
    (card,) = agent.inbox()

    prune_all_that_is_read(world, agent)

    assert agent.answer(card.id, "accept").outcome.startswith("Accepted")
