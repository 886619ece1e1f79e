"""Whether the profile, its entries and its proposals are in order."""

from collections.abc import Iterator

from mur_sched.actions.desk import Desk
from mur_sched.actions.owner.arrivals import excess_words
from mur_sched.actions.views import Finding
from mur_sched.model.errors import itemised
from mur_sched.model.facts import State
from mur_sched.model.review import ill_advised
from mur_sched.model.text import plural
from mur_sched.model.wording import title, when

_OVERDUE_AFTER = 10


def findings(desk: Desk) -> Iterator[Finding]:
    for check in (_profile, _entries, _proposals):
        yield from check(desk)


def _profile(desk: Desk) -> Iterator[Finding]:
    yield from (Finding(problem, f"Edit {desk.folder.profile_path}.") for problem in desk.profile.problems)
    if not desk.settings.enabled:
        yield Finding("The whole agent is paused.", f"`mur-sched schedule resume {desk.agent}`", wrong=False)


def _entries(desk: Desk) -> Iterator[Finding]:
    for row in desk.profile.rows:
        view, timeline = desk.entry_view(row), desk.timeline(row)
        invalid = " is invalid" if view.state == State.INVALID else ""
        for problem in view.problems:
            yield Finding(f"Entry {row.position} ({row.id}){invalid}: {problem}", f"Edit {desk.folder.profile_path}.")
        if timeline is None:
            continue
        name, both = title(timeline.entry), f"{desk.agent} {row.id}"
        failures = plural(timeline.facts.failures, "failure")
        for problem in itemised(ill_advised(row.values)):
            yield Finding(f"Entry {row.position} ({row.id}): {problem}", f"Edit {desk.folder.profile_path}.", False)
        if silent_until := timeline.silenced_until(desk.now):
            yield Finding(
                f"{name} is silent until {when(silent_until, timeline.entry.zone, desk.now)}: the clock was set back.",
                f"If the clock is right now, run `mur-sched schedule resume {both}`.",
            )
        if timeline.facts.unknown and view.state.is_live:
            remedy = f"If it should go on, run `mur-sched schedule resume {both}`. If not, `remove` it."
            yield Finding(f"{name} is waiting for you. {timeline.facts.unknown}", remedy)
        elif view.state == State.SUSPENDED:
            remedy = f"See `mur-sched schedule runs {both}`, then `mur-sched schedule resume {both}`."
            yield Finding(f"{name} is suspended after {failures} in a row.", remedy)
        elif view.state == State.ACTIVE and timeline.facts.failures:
            yield Finding(f"{name} is failing: {failures} in a row.", f"See `mur-sched schedule runs {both}`.")
        due = timeline.pending(desk.now) if timeline.is_armed else None
        if due and due < desk.now - _OVERDUE_AFTER:
            overdue = f"{name} is overdue since {when(due, timeline.entry.zone, desk.now)}."
            yield Finding(overdue, "Start a runtime, or see its log for why it cannot claim.")


def _proposals(desk: Desk) -> Iterator[Finding]:
    if excess := len(desk.excess) + desk.unread_files:
        yield Finding(excess_words(desk, excess), f"Answer the waiting ones with `mur-sched review {desk.agent}`.")
    for proposal in desk.proposals:
        state, both = proposal.state(desk.now), f"{desk.agent} {proposal.id}"
        remedy = {
            "waiting": f"Review it with `mur-sched schedule proposals {desk.agent}`.",
            "lapsed": f"`mur-sched schedule accept {both} --now`, or `mur-sched schedule decline {both}`.",
            "invalid": f"`mur-sched schedule decline {both}`",
        }[state]
        about = " ".join(proposal.problems) or proposal.summary
        yield Finding(f"Proposal {proposal.id} is {state}: {about}", remedy, wrong=state != "waiting")
