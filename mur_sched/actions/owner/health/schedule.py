"""Whether the profile, its entries and its proposals are in order."""

from collections.abc import Iterator

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.proposals import describe_excess
from mur_sched.actions.views import Finding
from mur_sched.model.describe import entry_label, format_with_relative
from mur_sched.model.errors import itemised
from mur_sched.model.progress import State
from mur_sched.model.review import refused_when_typed
from mur_sched.model.text import plural

_OVERDUE_AFTER = 10


def findings(snapshot: AgentSnapshot) -> Iterator[Finding]:
    for check in (_profile, _entries, _proposals):
        yield from check(snapshot)


def _profile(snapshot: AgentSnapshot) -> Iterator[Finding]:
    yield from (Finding(problem, f"Edit {snapshot.folder.profile_path}.") for problem in snapshot.profile.problems)
    if not snapshot.settings.enabled:
        yield Finding("The whole agent is paused.", f"`mur-sched schedule resume {snapshot.agent}`", wrong=False)


def _entries(snapshot: AgentSnapshot) -> Iterator[Finding]:
    for row in snapshot.profile.written_entries:
        view, timeline = snapshot.entry_view(row), snapshot.timeline(row)
        invalid = " is invalid" if view.state == State.INVALID else ""
        for problem in view.problems:
            yield Finding(
                f"Entry {row.position} ({row.id}){invalid}: {problem}", f"Edit {snapshot.folder.profile_path}."
            )
        if timeline is None:
            continue
        name, both = entry_label(timeline.entry), f"{snapshot.agent} {row.id}"
        failures = plural(timeline.progress.failures, "failure")
        for problem in itemised(refused_when_typed(row.values)):
            yield Finding(f"Entry {row.position} ({row.id}): {problem}", f"Edit {snapshot.folder.profile_path}.", False)
        if silent_until := timeline.silenced_until(snapshot.now):
            yield Finding(
                f"{name} is silent until {format_with_relative(silent_until, timeline.entry.zone, snapshot.now)}: the clock was set back.",
                f"If the clock is right now, run `mur-sched schedule resume {both}`.",
            )
        if timeline.progress.unknown_reason and view.state.is_live:
            remedy = f"If it should go on, run `mur-sched schedule resume {both}`. If not, `remove` it."
            yield Finding(f"{name} is waiting for you. {timeline.progress.unknown_reason}", remedy)
        elif view.state == State.SUSPENDED:
            remedy = f"See `mur-sched schedule runs {both}`, then `mur-sched schedule resume {both}`."
            yield Finding(f"{name} is suspended after {failures} in a row.", remedy)
        elif view.state == State.ACTIVE and timeline.progress.failures:
            yield Finding(f"{name} is failing: {failures} in a row.", f"See `mur-sched schedule runs {both}`.")
        due = timeline.pending(snapshot.now) if timeline.is_armed else None
        if due and due < snapshot.now - _OVERDUE_AFTER:
            overdue = f"{name} is overdue since {format_with_relative(due, timeline.entry.zone, snapshot.now)}."
            yield Finding(overdue, "Start a runtime, or see its log for why it cannot claim.")


def _proposals(snapshot: AgentSnapshot) -> Iterator[Finding]:
    if excess := len(snapshot.excess) + snapshot.unread_files:
        yield Finding(
            describe_excess(snapshot, excess), f"Answer the waiting ones with `mur-sched review {snapshot.agent}`."
        )
    for proposal in snapshot.proposals:
        state, both = proposal.state(snapshot.now), f"{snapshot.agent} {proposal.id}"
        remedy = {
            "waiting": f"Review it with `mur-sched schedule proposals {snapshot.agent}`.",
            "lapsed": f"`mur-sched schedule accept {both} --now`, or `mur-sched schedule decline {both}`.",
            "invalid": f"`mur-sched schedule decline {both}`",
        }[state]
        about = " ".join(proposal.problems) or proposal.summary
        yield Finding(f"Proposal {proposal.id} is {state}: {about}", remedy, wrong=state != "waiting")
