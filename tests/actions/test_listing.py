"""What the page reads, and what its forms send on, on a clock that the test moves."""

from datetime import date

from mur_sched.actions.listing import PagedQueries, Paging
from mur_sched.actions.owner.health import health_of
from mur_sched.actions.reader import Reader
from mur_sched.actions.week import week
from tests.support.harness import at, contents

ALL = Paging(0, 100)


def test_pages_across_agents_hold_every_run_once_newest_first(world, agent):
    agent.add(cron="0 * * * *", message="hourly")
    world.create("ops").add(cron="30 * * * *", message="half past")
    for _ in range(7):
        world.tick("30m")
    board = PagedQueries(world.home)
    for read in (board.runs, board.inbox):
        pages = [read(None, Paging(offset, 3)) for offset in (0, 3, 6, 9)]
        assert [(len(page.items), page.total) for page in pages] == [(3, 7), (3, 7), (1, 7), (0, 7)]
        assert [each.agent for page in pages for each in page.items] == ["ops", "mur"] * 3 + ["ops"]
    assert board.runs(None, ALL, outcome="failed").total == 0


def test_a_broken_profile_hides_no_other_agent(world, agent):
    agent.add(every="1h", message="Water the Plants")
    agent.add(every="1h", message="other")
    world.create("broken").write_profile("lifecycle: [")
    page = PagedQueries(world.home).entries(None, ALL, search="water THE")
    assert ([each.message for each in page.items], list(page.problems)) == (["Water the Plants"], ["broken"])


def test_the_pulse_changes_with_the_home_and_not_with_reading(world, agent):
    board = PagedQueries(world.home)
    seen = {board.etag()}
    for change in (lambda: agent.propose(every="1h", message="x"), lambda: agent.add(every="1h", message="y")):
        change()
        seen.add(pulse := board.etag())
        assert len(board.proposals(None, ALL).items) == 1
        assert board.etag() == pulse
    assert len(seen) == 3


def test_reading_takes_nothing_in(world, agent):
    agent.propose(every="1h", message="x")
    board = PagedQueries(world.home)
    assert health_of(board.reader("mur")).waiting == board.proposals(None, ALL).total == 1
    assert board.inbox(None, ALL).items == []
    assert not agent.folder.database.path.exists()


def test_the_week_lays_a_proposal_against_every_agents_entries(world, agent):
    agent.add(id="standup", cron="5 9 * * 1-5", message="stand-up")
    agent.add(id="paused", cron="0 9 * * *", message="paused", enabled=False)
    world.create("ops").add(id="dense", cron="* 12 * * *", message="each minute at noon", max_runs=100)
    proposal = agent.propose(cron="0 9 * * 3,6", message="check")

    shown = week(PagedQueries(world.home), "mur", ALL, proposal=proposal.id)

    assert shown.days[0] == date(2026, 9, 1)
    assert shown.proposed[0].marks == [at("2026-09-02T09:00+00:00"), at("2026-09-05T09:00+00:00")]
    lanes = [(lane.id, lane.count, len(lane.marks), lane.near) for lane in shown.scheduled.items]
    assert lanes == [("standup", 5, 5, True), ("dense", 100, 3, False)]


def test_a_distant_proposal_is_shown_in_its_own_week(world, agent):
    proposal = agent.propose(at="2026-12-24T18:00", message="gifts")
    shown = week(PagedQueries(world.home), "mur", ALL, proposal=proposal.id)
    assert (shown.days[3], shown.proposed[0].count) == (date(2026, 12, 24), 1)


def test_owners_reading_writes_nothing_when_nothing_is_new(world, agent, clock):
    agent.add(every="1m", message="Tea")
    agent.propose(every="1h", message="More tea")
    world.tick("1m")
    world.stop()
    before = contents(world.path)
    clock.advance("5m")

    answers = [agent.entries(), agent.proposals(), agent.forecast(), agent.runs(), agent.inbox(), agent.decisions()]

    assert all(answers)
    assert contents(world.path) == before


def test_changing_a_listed_entry_does_not_change_the_next_list(world, agent):
    agent.add(cron="0 9 * * *", message="Tea", skip=["2026-12-24"])
    reader = Reader(world.home, "mur")
    (view,) = reader.entries()

    view.message = "Coffee"
    view.fields["skip"].clear()
    view.fields["cron"] = "@daily"
    for texts in (view.problems, view.warnings, view.exceptions):
        texts.append("the caller's own")

    assert reader.entries() == Reader(world.home, "mur").entries()
