"""What a clock that was set back leaves in the future, and the owner's notice of the entries that this silences."""

from mur_sched.model.judging import retry_delay
from mur_sched.model.text import plural
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import DAY
from mur_sched.model.triggers import Idle
from mur_sched.model.wording import moment, title
from mur_sched.runs.books import Books

_MOST_NAMED = 20


def shorten_waits(books: Books) -> None:
    """No retry, and no idle trigger, waits longer than it would if its wait began now."""
    books.ledger.clamp_activity(books.now)
    for run in books.ledger.open_runs():
        if run.phase == "claimed" and run.copy and run.attempts:
            latest = books.now + (retry_delay(run.copy.policy, run.attempts) or 0)
            if run.retry_at > latest:
                run.retry_at = latest
                books.save_run(run)


def mend_clock_step(books: Books, timeline: Timeline) -> None:
    """After a small step, nothing may run again. After one of more than a day, the entry goes on from the present."""
    facts, entry, now = timeline.facts, timeline.entry, int(books.now)
    if facts.watermark and facts.watermark > books.now:
        facts.watermark = books.now
    if isinstance(entry.trigger, Idle):
        facts.cursor, facts.floor = min(facts.cursor, now), min(facts.floor, now)
    if entry.since is None and facts.since > now + DAY:
        facts.since = now
    # A start that is written in the profile cannot be moved from here. Its floor stays, so that it is reported.
    if facts.floor > now + DAY and facts.since <= now:
        facts.floor = now
    if facts.cursor > now + DAY and not facts.ended:
        books.notice(
            f"{title(entry)} last ran for {moment(facts.cursor, entry.zone)}, but the clock says "
            f"{moment(books.now, entry.zone)}. Its cursor is reset to the present. Check this machine's clock.",
            entry,
        )
        facts.cursor = now - entry.delay


def tell_silenced(books: Books, timelines: list[Timeline]) -> None:
    """One notice for all of them, and none for an entry that has been named for the same step."""
    lines = []
    for timeline in timelines:
        entry, until = timeline.entry, timeline.silenced_until(books.now)
        if until and books.ledger.first_time(f"silenced {entry.id} {until}", books.now):
            lines.append(f"- {title(entry)}, until {moment(until, entry.zone)}")
    if lines:
        count = plural(len(lines), "entry")
        heading = f"This machine's clock was set back. So that nothing runs twice, {count} will be silent:"
        more = [f"- and {len(lines) - _MOST_NAMED:,} more"] if len(lines) > _MOST_NAMED else []
        remedy = f"If the clock is right now, go on from the present with: mur-sched schedule resume {books.agent}"
        books.notice("\n".join([heading, *lines[:_MOST_NAMED], *more, remedy]))
