"""The one place where a slot is given up or an entry ends without firing, and where the owner is told of that."""

from mur_sched.model.entry import Entry
from mur_sched.model.facts import State
from mur_sched.model.judging import nothing_to_report
from mur_sched.model.records import Outcome, Run, slot_run_id
from mur_sched.model.text import plural
from mur_sched.model.timeline import Stretch, Timeline
from mur_sched.model.times import DAY
from mur_sched.model.triggers import At
from mur_sched.model.wording import bound_words, full_text, moment, title
from mur_sched.runs.books import Books

NO_RUNTIME = "No runtime was awake."
PAUSED = "It was paused at the time."


def give_up_slots(
    books: Books, timeline: Timeline, slots: Stretch, outcome: Outcome, why: str, *, later_slot_runs: bool = False
) -> None:
    """Record that these slots will never run, and tell the owner. The caller moves the entry's cursor."""
    entry = timeline.entry
    run = Run(slot_run_id(books.agent, entry.id, slots.first), entry.id, "slot", slots.first, "finished")
    run.last_due, run.slots = slots.last, slots.count
    run.outcome, run.finished = outcome, books.now
    run.error = "" if outcome == Outcome.MISSED else why
    if not books.add_run(run):  # after a clock step, the stretch can start at a slot that has run
        run.id += f".{slots.last}"
        books.add_run(run)
    if not (later_slot_runs and timeline.fires_often):
        tell_not_run(books, timeline, run, why)


def tell_not_run(books: Books, timeline: Timeline, run: Run, why: str) -> None:
    """One notice for the whole stretch, with the entry's text. An entry that fires often gives one a day at most."""
    entry = timeline.entry
    books.facts(entry.id).spoke = True
    if timeline.fires_often and not books.ledger.first_time_within(f"not run {entry.id}", books.now, DAY):
        return
    first, last = moment(run.due, entry.zone), moment(run.last_due or run.due, entry.zone)
    slots = f"its slot on {first}" if run.slots == 1 else f"{plural(run.slots, 'slot')}, from {first} to {last}"
    verb = "missed" if why == NO_RUNTIME else "did not fire for"
    books.notice(f"{title(entry)} {verb} {slots}. {why}\n{full_text(entry)}", entry, run)


def account_for_change(books: Books, before: Timeline, after: Timeline | None, why: str, changed_at: float) -> None:
    """Give a record to the slots that were due when an entry was paused, retimed, ended or removed.

    `before` has a copy of the facts from before the change. `after` has the transaction's own, or is None if the entry
    is gone.
    """
    entry, facts = before.entry, books.facts(before.entry.id)
    due = before.passed(changed_at) if before.is_armed else None
    is_still_due = after is not None and after.is_armed and after.passed(changed_at) == due
    if due and not is_still_due:
        give_up_slots(books, before, due, Outcome.SKIPPED, why)
        if facts.since == before.facts.since:
            use_up(books, entry, due)
        else:
            facts.spoke = False  # it has started afresh, and its own end is still to be told
    if after is not None and after.entry.is_bounded and entry.id not in books.ledger.busy_entries():
        note_end(books, after)


def use_up(books: Books, entry: Entry, slots: Stretch) -> None:
    facts = books.facts(entry.id)
    facts.cursor, facts.slots = slots.last - entry.delay, facts.slots + slots.count


def note_end(books: Books, timeline: Timeline) -> None:
    """Record that a bounded entry has no slot left, and say so unless the owner has heard how it went."""
    entry, facts = timeline.entry, timeline.facts
    if facts.ended or not entry.is_bounded:
        return
    if timeline.pending(books.now) is not None:
        if not timeline.is_armed and timeline.next(books.now) is None:
            _end_in_pause(books, timeline)
        return
    facts.ended = State.DONE if facts.ran else State.EXPIRED
    has_had_no_slot = facts.cursor < entry.trigger.instant if isinstance(entry.trigger, At) else not facts.slots
    if has_had_no_slot:
        expiry = f"{title(entry)} has expired without ever running ({bound_words(timeline)})."
        books.notice(f"{expiry}\n{full_text(entry)}", entry)
    elif not (facts.spoke or facts.failures):
        books.notice(nothing_to_report(entry, facts), entry)
    facts.spoke = True


def _end_in_pause(books: Books, timeline: Timeline) -> None:
    entry, facts = timeline.entry, timeline.facts
    slots = timeline.passed(books.now)
    if slots and (timeline.is_one_off or isinstance(entry.trigger, At)):
        give_up_slots(books, timeline, slots, Outcome.SKIPPED, PAUSED)
        use_up(books, entry, slots)
    else:
        ending = f"{title(entry)} reached its end while it was paused ({bound_words(timeline)})."
        books.notice(f"{ending}\n{full_text(entry)}", entry)
    facts.ended, facts.spoke = State.DONE if facts.ran else State.EXPIRED, True


def end_of_paused(timeline: Timeline) -> int | None:
    """When a paused entry runs out of slots, so that the runtime can look at it then."""
    entry = timeline.entry
    if timeline.is_armed or timeline.facts.ended:
        return None
    end = entry.trigger.instant if isinstance(entry.trigger, At) else entry.bounds.not_after
    return None if end is None else end + entry.delay


def tell_ended_by(books: Books, entry: Entry, heading: str, undo: str = "") -> None:
    """For an entry that something other than a command of the owner's has paused, replaced or taken away."""
    books.notice("\n".join(filter(None, [heading, full_text(entry), undo and f"To undo that: {undo}"])), entry)
