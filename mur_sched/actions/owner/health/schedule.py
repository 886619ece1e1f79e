"""Whether the profile, its entries and its proposals are in order."""

from collections.abc import Iterator

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.proposals import describe_excess
from mur_sched.actions.views import Finding
from mur_sched.commands import Command, Remedy
from mur_sched.errors import itemised
from mur_sched.model.describe import entry_label
from mur_sched.model.progress import State
from mur_sched.model.review import refused_when_typed
from mur_sched.model.text import plural
from mur_sched.model.time_text import format_end_of_pause, format_with_relative
from mur_sched.model.timeline import Timeline

_OVERDUE_AFTER = 10


def findings(snapshot: AgentSnapshot) -> Iterator[Finding]:
    for check in (_profile, _entries, _proposals):
        yield from check(snapshot)


def _profile(snapshot: AgentSnapshot) -> Iterator[Finding]:
    yield from (Finding(problem, f"Edit {snapshot.folder.profile_path}.") for problem in snapshot.profile.problems)
    settings = snapshot.settings
    if settings.is_paused(snapshot.now):
        end = settings.paused_until if settings.enabled else None
        until = f" {format_end_of_pause(end, settings.zone, snapshot.now)}" if end else ""
        resume = Remedy("{}", Command.RESUME.step(snapshot.agent))
        yield Finding.of(f"The whole agent is paused{until}.", resume, wrong=False)


def _entries(snapshot: AgentSnapshot) -> Iterator[Finding]:
    edit = f"Edit {snapshot.folder.profile_path}."
    for written in snapshot.profile.written_entries:
        view = snapshot.entry_view(written)
        timeline = snapshot.timeline(written)
        invalid = " is invalid" if view.state == State.INVALID else ""
        for problem in view.problems:
            yield Finding(f"Entry {written.position} ({written.id}){invalid}: {problem}", edit)
        if timeline:
            for problem in itemised({**refused_when_typed(written.values), **written.unclear_by_field}):
                yield Finding(f"Entry {written.position} ({written.id}): {problem}", edit, wrong=False)
            yield from _firing(snapshot, timeline, view.state)


def _firing(snapshot: AgentSnapshot, timeline: Timeline, state: State) -> Iterator[Finding]:
    """What keeps a valid entry from firing."""
    entry = timeline.entry
    progress = timeline.progress
    now = snapshot.now
    name = entry_label(entry)
    resume = Command.RESUME.step(snapshot.agent, entry.id)
    runs = Command.RUNS.step(snapshot.agent, entry.id)

    silent_until = timeline.silenced_until(now)
    if silent_until:
        problem = (
            f"{name} is silent until {format_with_relative(silent_until, entry.zone, now)}: the clock was set back."
        )
        yield Finding.of(problem, Remedy("If the clock is right now, run {}.", resume))

    failures = f"{plural(progress.failures, 'failure')} in a row"
    if progress.unknown_reason and state.is_live:
        remedy = Remedy("If it should go on, run {}. If not, `remove` it.", resume)
        yield Finding.of(f"{name} is waiting for you. {progress.unknown_reason}", remedy)
    elif state == State.SUSPENDED:
        yield Finding.of(f"{name} is suspended after {failures}.", Remedy("See {}, then {}.", runs, resume))
    elif state == State.ACTIVE and progress.failures:
        yield Finding.of(f"{name} is failing: {failures}.", Remedy("See {}.", runs))

    due = timeline.pending(now) if timeline.is_armed else None
    if due and due < now - _OVERDUE_AFTER:
        problem = f"{name} is overdue since {format_with_relative(due, entry.zone, now)}."
        yield Finding(problem, "Start a runtime, or see its log for why it cannot claim.")


def _proposals(snapshot: AgentSnapshot) -> Iterator[Finding]:
    agent = snapshot.agent
    excess = len(snapshot.excess) + snapshot.unread_files
    if excess:
        remedy = Remedy("Answer the waiting ones with {}.", Command.REVIEW.step(agent))
        yield Finding.of(describe_excess(snapshot, excess), remedy)
    for proposal in snapshot.proposals:
        state = proposal.state(snapshot.now)
        decline = Command.DECLINE.step(agent, proposal.id)
        if state == "waiting":
            remedy = Remedy("Review it with {}.", Command.PROPOSALS.step(agent))
        elif state == "lapsed":
            remedy = Remedy("{}, or {}.", Command.ACCEPT.step(agent, proposal.id, "--now"), decline)
        else:
            remedy = Remedy("{}", decline)
        about = " ".join(proposal.problems) or proposal.summary
        yield Finding.of(f"Proposal {proposal.id} is {state}: {about}", remedy, wrong=state != "waiting")
