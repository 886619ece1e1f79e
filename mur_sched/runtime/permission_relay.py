"""Between a running turn's requests for permission and the owner's answers, which only the database can hold."""

from math import inf

from msgspec import Struct

from mur_sched.execution.permissions import PermissionRequests, WaitingRequest
from mur_sched.model.permissions import Verdict
from mur_sched.model.records import Run
from mur_sched.runs.permissions import NO_ANSWER, ask_owner, close_request, limit_wait, verdict_on
from mur_sched.runs.transaction import Transaction


class RelayedRequests(Struct):
    """What one transaction did with a turn's requests. The turn learns of it only once that has committed."""

    requests: PermissionRequests
    verdicts: list[tuple[WaitingRequest, Verdict]] = []
    check_at: float = inf
    is_owner_away: bool = False

    def apply(self) -> None:
        self.requests.check_at = self.check_at
        if self.is_owner_away:
            self.requests.standing_verdict = NO_ANSWER  # or each further request would wait as long again
        for waiting, verdict in self.verdicts:
            self.requests.settle(waiting, verdict)


def relay_requests(transaction: Transaction, started: Run, requests: PermissionRequests) -> RelayedRequests:
    """`started` is the run as it was when its attempt began."""
    relayed = RelayedRequests(requests)
    run = transaction.queries.run(started.id)
    if run is None or run.phase != "started":
        relayed.verdicts = [(each, Verdict(False, "The record of this run was lost.")) for each in requests.waiting]
        return relayed

    asked = transaction.queries.questions(list(run.asking)).values()
    by_key = {question.permission.key: question for question in asked if question.permission}
    still_waiting = []
    for waiting in requests.waiting:
        question = by_key.pop(waiting.key, None) or ask_owner(transaction, run, waiting.key, waiting.request)
        limit_wait(transaction, question)
        assert question.permission
        verdict = verdict_on(transaction, run, question)
        if verdict:
            relayed.verdicts.append((waiting, verdict))
            relayed.is_owner_away |= verdict is NO_ANSWER
        else:
            still_waiting.append(question.item)
            relayed.check_at = min(relayed.check_at, question.permission.expires_at)
    for question in by_key.values():
        close_request(transaction, question, "The agent no longer waits for this.")
    if run.asking:
        run.asking = tuple(still_waiting)
        transaction.save_run(run)
    return relayed
