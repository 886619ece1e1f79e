"""What holds turns back: a request for permission that waits, or a budget that is spent."""

from collections.abc import Iterator

from mur_sched.actions.permission_views import waiting_permissions
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import Finding
from mur_sched.commands import Command, Remedy
from mur_sched.model.text import plural
from mur_sched.model.usage import total_of
from mur_sched.runs.budget import day_of


def findings(snapshot: AgentSnapshot) -> Iterator[Finding]:
    waiting = waiting_permissions(snapshot.profile, snapshot.queries) if snapshot.folder.lock_info() else []
    if waiting:
        remedy = Remedy("Answer with {}.", Command.REVIEW.step(snapshot.agent))
        yield Finding.of(f"Turns wait for your answer to {plural(len(waiting), 'request')}.", remedy, wrong=False)
    budget = snapshot.settings.budget
    if budget is None:
        return
    today = day_of(snapshot.now, snapshot.settings.zone)
    why = budget.why_spent(total_of(snapshot.queries.tallies(today, today)))
    if why:
        problem = f"Today's budget is spent: {why}. Scheduled turns are skipped until midnight."
        yield Finding(problem, "To go on sooner, raise `scheduler.budget`.", wrong=False)
