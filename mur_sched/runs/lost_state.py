"""Going on safely after state.db was lost or replaced by an older copy, or after an entry's row was damaged."""

from mur_sched.model.consent import OWNER
from mur_sched.model.entry import Entry, Reminder
from mur_sched.model.facts import State
from mur_sched.model.profile import Row
from mur_sched.model.records import Outcome
from mur_sched.model.text import one_line
from mur_sched.model.triggers import At
from mur_sched.model.wording import moment, title
from mur_sched.runs.books import Books
from mur_sched.runs.recording import close

_LOST = "Its record was lost with state.db."
_MOST_NAMED = 20


def recover_lost_state(books: Books) -> bool:
    """Deal with any loss or damage that this transaction has met, and say whether there was some."""
    lost_until = books.ledger.lost_until
    if lost_until is not None:
        _recover_database(books, min(lost_until, books.now))
        return True
    return bool(books.ledger.damage) and _recover_damaged_entries(books)


def _recover_database(books: Books, lost_until: float) -> None:
    books.load()
    passed, waiting = [], []
    for row in books.profile.rows:
        if row.entry is None:
            books.facts(row.id).floor = int(lost_until)  # for when it has been mended
            continue
        if books.timeline(row.entry).facts.ended:
            continue
        _void_slots(books, row, row.entry, lost_until)
        facts = books.facts(row.id)
        if facts.ended:
            passed.append(row.entry)
        elif _may_have_ended(row.entry):
            facts.unknown = _LOST
            waiting.append(row.entry)
    _close_unfinished_work(books)
    books.ledger.mark_loss_handled()

    until = moment(lost_until, books.profile.settings.zone)
    lines = [
        f"The state.db of {books.agent} was lost, or replaced by an older copy. What happened up to {until} is no "
        "longer fully known, so nothing that was due by then will run again."
    ]
    if waiting:
        lines += ["These may have been ended or paused, and wait until you resume them:", *_listed(waiting)]
        lines.append(f"To resume one: mur-sched schedule resume {books.agent} ENTRY. Without ENTRY, all are resumed.")
    if passed:
        lines += ["The time of these has passed, and it is not known whether they fired:", *_listed(passed[::-1])]
    books.notice("\n".join(lines))
    books.decide("state lost", "", "time", f"up to {until}")


def _recover_damaged_entries(books: Books) -> bool:
    stored = books.load()
    damaged = [row for row in books.profile.rows if row.id in stored and stored[row.id].unknown]
    damaged = [row for row in damaged if not stored[row.id].digest]  # the others have been dealt with before
    for row in damaged:
        if row.entry:
            _void_slots(books, row, row.entry, books.now)
            facts = books.facts(row.id)
            effect = "Its time has passed, and it is not known whether it fired."
            if not facts.ended:
                effect = f"It waits until you run: mur-sched schedule resume {books.agent} {row.id}"
            books.notice(f"{title(row.entry)}: {facts.unknown} {effect}\nIts text: {row.entry.summary}", row.entry)
    return bool(damaged)


def _void_slots(books: Books, row: Row, entry: Entry, until: float) -> None:
    """Take every slot up to this time to have run."""
    timeline = books.timeline(entry)
    facts, passed = timeline.facts, timeline.count(until)
    facts.digest, facts.removed_at = row.digest, None
    facts.floor = max(facts.floor, int(until) - entry.delay)
    if passed:
        facts.slots, facts.ran, facts.spoke = facts.slots + passed, True, True
    if entry.is_bounded and timeline.pending(books.now) is None:
        facts.ended = State.DONE if facts.ran else State.EXPIRED


def _may_have_ended(entry: Entry) -> bool:
    """Whether anything but the calendar and the profile could have ended or paused it."""
    agent_could_end_it = entry.added_by not in (None, OWNER)
    reply_could_end_it = entry.is_bounded and not isinstance(entry.work, Reminder) and not isinstance(entry.trigger, At)
    is_counted = entry.bounds.max_runs is not None or entry.policy.max_failures is not None
    return agent_could_end_it or reply_could_end_it or is_counted or entry.bounds.cancel_on is not None


def _close_unfinished_work(books: Books) -> None:
    """What an older copy shows as still to do has most likely been done."""
    for run in books.ledger.open_runs():
        close(run, Outcome.INTERRUPTED, books.now, _LOST)
        books.save_run(run)
    for delivery in books.ledger.unsent("pending"):
        delivery.state, delivery.error = "failed", "It may have been sent before state.db was replaced."
        books.ledger.save_delivery(delivery)


def _listed(entries: list[Entry]) -> list[str]:
    lines = [f"- {entry.id}  {one_line(entry.summary, 300)}" for entry in entries[:_MOST_NAMED]]
    return lines + ([f"- and {len(entries) - _MOST_NAMED:,} more"] if len(entries) > _MOST_NAMED else [])
