"""What the pages read and what the editor saves, on a clock that the test moves."""

from datetime import date

import pytest

from mur_sched.actions.agenda import agenda, occurrence_status
from mur_sched.actions.clashes import ClashFinder
from mur_sched.actions.drafts import Draft, preview
from mur_sched.actions.entry_list import entry_list
from mur_sched.actions.listing import PagedQueries, Paging
from mur_sched.actions.week import week
from mur_sched.errors import SchedError
from mur_sched.model.masking import MASK
from mur_sched.model.when import trigger_in_words
from mur_sched.web import editor, forms
from tests.support.harness import at, put

ALL = Paging(0, 100)


def submit(agent, entry, **typed):
    """The editor of an entry as a browser sends it, with some controls changed."""
    with agent.snapshot() as snapshot:
        filled = editor.controls_of(entry, snapshot)
    form = {name: value.replace("\n", "\r\n") for name, value in filled.items()}
    form |= {"was": forms.form_baseline(filled), "entry": entry.id, **typed}
    with agent.snapshot() as snapshot:
        return editor.read_editor(form, snapshot)


@pytest.mark.parametrize(
    ("fields", "typed", "schedule"),
    [
        ({"at": "2026-12-24T10:00"}, {"tz": "Asia/Tokyo"}, "2026-12-24T10:00+09:00"),
        ({"every": "1h"}, {"words": "tomorrow 10:00"}, "2026-09-02T10:00+00:00"),
        ({"every": "90m", "between": "09:00-17:00"}, {"words": "every friday 7pm"}, "2026-09-04T19:00+00:00"),
        ({"cron": "0 9 * * 1-5"}, {"weekdays": "sat,sun", "time": "08:30"}, "2026-09-05T08:30+00:00"),
        (
            {"every": "1d"},
            {"trigger": "once", "date": "2026-10-01", "time": "07:00"},
            "2026-10-01T07:00Z",
        ),
    ],
)
def test_editor_saves_the_firings_that_it_previewed(agent, fields, typed, schedule):
    entry = agent.add(message="Tea", **fields)
    submitted = submit(agent, entry, **typed)
    draft = submitted.require_valid()

    saved = agent.owner.update(entry.id, draft.given, unset=draft.unset)

    assert saved.next == at(schedule)
    assert saved.upcoming[:3] == submitted.preview.next


def test_one_off_that_is_given_days_repeats_and_a_blank_date_is_refused(agent):
    entry = agent.add(cron="0 10 * * *", once=True, message="Tea")
    assert submit(agent, entry, date="").missing == {"date": "Choose a date."}
    assert "has passed" in submit(agent, entry, date="2020-01-01").preview.problems["date"]

    draft = submit(agent, entry, trigger="days", weekdays="mon").require_valid()

    assert len(agent.owner.update(entry.id, draft.given, unset=draft.unset).upcoming) == 5


def test_editor_changes_only_what_was_edited_in_it(agent):
    entry = agent.add(at="2026-12-24T18:00:30", message="\ntwo\nlines", deliver=[], timeout="5m", name="old")
    untouched = submit(agent, entry, cron="typed, then left").draft
    assert (untouched.given, untouched.unset) == ({}, [])

    draft = submit(agent, entry, trigger="words", words="every 2h", timeout="").require_valid()

    agent.update(entry.id, name="renamed elsewhere")
    saved = agent.owner.update(entry.id, draft.given, unset=draft.unset).fields

    assert (saved["every"], "at" in saved, "timeout" in saved) == ("2h", False, False)
    assert (saved["name"], saved["message"], saved["deliver"]) == ("renamed elsewhere", "\ntwo\nlines", [])


def test_agenda_is_by_the_readers_days_and_counts_what_fires_often(world, agent):
    agent.add(cron="0 22 * * *", message="Pills")
    agent.add(cron="*/5 * * * *", message="Poll")

    rows = agenda(PagedQueries(world.home), None, ALL, "Asia/Tokyo", date(2026, 9, 2)).page.items

    assert [(row.title, row.at, row.times_that_day) for row in rows[:2]] == [
        ("Poll", at("2026-09-02T00:00+09:00"), 288),
        ("Pills", at("2026-09-02T07:00+09:00"), 1),
    ]
    assert len(rows) == 14


def test_occurrence_says_where_it_was_moved_to(agent):
    entry = agent.add(at="2026-09-03T10:00", message="Dentist")
    agent.move(entry.id, "11:00")
    with agent.snapshot() as snapshot:
        status = occurrence_status(snapshot, entry.id, int(entry.next.timestamp()))
    assert (status.state, status.moved_to) == ("moved", at("2026-09-03T11:00+00:00"))


def test_every_proposal_is_in_the_week_the_most_urgent_is_first_and_clashes_are_named(world, agent):
    world.create("ops").add(cron="55 11 * * *", message="Backup")
    agent.add(every="5m", message="Poll")
    proposals = [agent.propose(at=f"2026-09-03T{hour}:00", message=f"At {hour}") for hour in range(23, 11, -1)]
    queries = PagedQueries(world.home)

    clashes = ClashFinder(queries.readers(), world.clock()).of_proposal("mur", proposals[-1].id)

    assert ([clash.title for clash in clashes.found], clashes.not_compared) == (["Backup"], 1)
    assert len(week(queries, None, ALL).proposed) == 12
    assert queries.proposals(None, Paging(0, 1), by_urgency=True).items[0].message == "At 12"


def test_clashes_are_not_looked_for_among_too_many_schedules(world, agent, monkeypatch):
    monkeypatch.setattr("mur_sched.actions.clashes.MOST_SCHEDULES", 2)
    agent.add(cron="55 11 * * *", message="Backup")
    proposal = agent.propose(at="2026-09-03T12:00", message="Lunch")

    def clashing():
        finder = ClashFinder(PagedQueries(world.home).readers(), world.clock())
        return [clash.title for clash in finder.of_proposal("mur", proposal.id).found]

    assert clashing() == ["Backup"]
    world.create("ops").add(cron="0 3 * * *", message="One too many")
    assert clashing() == []


def test_agenda_pages_follow_each_other_in_time_order_across_agents(world, agent):
    agent.add(cron="0 8,20 * * *", message="Pill")
    world.create("ops").add(cron="0 12 * * *", message="Backup")
    queries = PagedQueries(world.home)
    whole = agenda(queries, None, ALL, "UTC").page.items

    pages = [agenda(queries, None, Paging(offset, 4), "UTC").page for offset in range(0, len(whole), 4)]

    assert [each for page in pages for each in page.items] == whole == sorted(whole, key=lambda each: each.at)
    assert [page.paging.end < page.total for page in pages] == [True] * (len(pages) - 1) + [False]


def test_failed_one_off_stays_in_the_list_for_a_week_and_a_done_one_is_set_aside(world, agent):
    failed = agent.add(in_="1m", exec="exit 3")
    agent.add(in_="1m", message="Tea")
    world.tick("1m")
    queries = PagedQueries(world.home)

    listed = entry_list(queries, None, ALL, "current")
    (trouble,) = queries.reader("mur").attention().troubles

    assert ([view.id for view in listed.page.items], listed.set_aside) == ([failed.id], 1)
    assert (trouble.kind, trouble.run) == ("failed", agent.runs(failed.id)[0].id)
    world.tick("8d")
    assert entry_list(queries, None, ALL, "current").set_aside == 2


def refusal_of(save):
    with pytest.raises(SchedError) as refusal:
        save()
    return list(getattr(refusal.value, "problems", {"": str(refusal.value)}).values())


def preview_of(agent, **draft):
    with agent.snapshot() as snapshot:
        return preview(snapshot, Draft(**draft))


@pytest.mark.parametrize(
    ("written", "given"),
    [
        ("every: 1d, message: Use hunter2hunter2", {"message": f"Use {MASK} today"}),
        ("every: 1d, message: Tea, timout: 5m", {"message": "Coffee"}),
        ("every: 1d, message: Tea", {"at": "22:00"}),
        ("at: 2026-08-01T10:00, message: Tea", {"at": "2026-08-01T10:00"}),
    ],
    ids=["a masked secret", "a key that cannot be read", "a bare time for a repeat", "the time that has passed"],
)
def test_preview_refuses_what_saving_refuses(world, agent, written, given):
    put(world.home.secrets_path, "TOKEN=hunter2hunter2\n")
    agent.write_profile(f"lifecycle: {{schedule: [{{id: tea, {written}}}]}}")

    problems = preview_of(agent, entry="tea", given=given).problems

    assert list(problems.values()) == refusal_of(lambda: agent.owner.update("tea", given))


def test_preview_of_a_correction_refuses_a_masked_secret(world, agent):
    put(world.home.secrets_path, "TOKEN=hunter2hunter2\n")
    proposal = agent.propose(every="1d", message="Use hunter2hunter2")
    given = {"message": f"Use {MASK} today"}

    problems = preview_of(agent, proposal=proposal.id, given=given).problems

    assert list(problems.values()) == refusal_of(lambda: agent.supersede(proposal.id, given))


@pytest.mark.parametrize(
    ("given", "firings"), [({"message": "Coffee"}, 0), ({"max_runs": "3"}, 1), ({"every": "2h"}, 2)]
)
def test_preview_of_an_entry_that_has_ended_restarts_it_only_if_saving_does(world, agent, given, firings):
    entry = agent.add(every="1h", max_runs=2, message="Tea")
    for _ in range(2):
        world.tick("1h")
    world.tick("90m")

    shown = preview_of(agent, entry=entry.id, given=given)

    assert shown.next == agent.owner.update(entry.id, given).upcoming
    assert len(shown.next) == firings
    assert shown.warnings == ([] if firings else ["The entry is done, and stays so after this change."])


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("weekdays at 9", "2026-09-01T09:00Z"),
        ("every 2h", "2026-09-01T10:00Z"),
        ("at 22:00", "2026-09-01T22:00Z"),
        ("monday 9:00", "2026-09-07T09:00Z"),
        ("in 20m", "2026-09-01T08:20Z"),
        ("@daily", "2026-09-02T00:00Z"),
        ("0 9 1-31 1-12 0-6", "2026-09-01T09:00Z"),
        ("cron 30 9 * * *", "2026-09-01T09:30Z"),
        ("rrule FREQ=WEEKLY;BYDAY=TH;BYHOUR=19", "2026-09-03T19:00Z"),
    ],
)
def test_words_for_when_are_read_as_the_field_that_they_belong_in(agent, words, first):
    assert agent.add(message="Tea", **trigger_in_words(words)).next == at(first)


@pytest.mark.parametrize("words", ["friday midnight", "monday and friday 9:00"])
def test_words_that_are_no_single_time_do_not_become_a_repeat_unless_they_say_so(words):
    assert trigger_in_words(words) == {"at": words}


def test_repeat_with_one_firing_left_is_not_shown_as_a_one_off_at_its_end(agent):
    entry = agent.add(cron="0 9 * * *", not_after="2026-09-01", message="Tea")

    assert submit(agent, entry, tz="America/New_York").preview.next == [at("2026-09-01T09:00-04:00")]


def test_paused_one_off_stays_one_when_its_time_is_changed(agent):
    entry = agent.add(cron="0 10 * * *", once=True, message="Tea")
    agent.pause(entry.id)

    assert submit(agent, agent.entry(entry.id), time="11:00").preview.next == [at("2026-09-01T11:00Z")]
