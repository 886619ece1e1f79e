"""Answering a turn's request for permission. The runtime passes the answer on."""

from typing import Literal

from msgspec.structs import replace

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.actions.owner.open_questions import Heard, open_question
from mur_sched.actions.views import ItemView
from mur_sched.commands import Command, Remedy
from mur_sched.errors import NotFoundError, SchedError
from mur_sched.model.consent import OWNER
from mur_sched.model.permissions import Permission
from mur_sched.model.questions import Question
from mur_sched.model.text import digest, encodable, one_line
from mur_sched.runs.questions import record_answer
from mur_sched.runs.transaction import Transaction

_OUTCOMES = {
    "allowed": "Allowed once.",
    "always": "Allowed, now and whenever this entry asks again.",
    "denied": "Denied.",
}


class PermissionActions(OwnerBase):
    def allow(self, request: int, *, always: bool = False, heard: Heard | None = None) -> ItemView:
        """`always` adds exactly this request to the entry's `allow` list."""
        if always:
            self._allow_for_good(request, heard)
        else:
            with self.transaction() as transaction:
                _record(transaction, self._waiting(transaction, request, heard)[0], "allowed")
        self.folder.wake_runtime()
        return self.item(request)

    def deny(self, request: int, *, reason: str | None = None, heard: Heard | None = None) -> ItemView:
        with self.transaction() as transaction:
            question, permission = self._waiting(transaction, request, heard)
            question.permission = replace(permission, reason=one_line(encodable(reason or ""), 1000))
            _record(transaction, question, "denied")
        self.folder.wake_runtime()
        return self.item(request)

    def _allow_for_good(self, request: int, heard: Heard | None) -> None:
        with self.editing_profile() as edit:
            question, permission = self._waiting(edit.transaction, request, heard)
            if not permission.work:
                raise SchedError("This can only be allowed once: it holds a secret, or its turn belongs to no entry.")
            written = edit.snapshot.written_entries.get(permission.entry)
            if not (written and written.entry and digest(written.entry.work) == permission.work):
                raise SchedError(
                    "The entry has been changed or removed since this turn began. Allow it once, or deny it."
                )
            rules = tuple(dict.fromkeys([*written.values.get("allow", ()), permission.request.rule]))
            edit.rewrite(written, written.values | {"allow": rules})
            edit.transaction.progress(written.id).owner_edited = True
            _record(edit.transaction, question, "always")

    def _waiting(self, transaction: Transaction, request: int, heard: Heard | None) -> tuple[Question, Permission]:
        stored = transaction.queries.question(request)
        if stored is None or stored.permission is None:
            see = Remedy("See {}.", Command.LIST_PERMISSIONS.step(self.name))
            raise NotFoundError(f"{self.name} has no request for permission with the id {request}.", see)
        _, question = open_question(self, transaction, request, heard)
        if self.folder.lock_info() is None:
            raise SchedError("That request is closed: the runtime ended while the turn was waiting.")
        if transaction.now >= stored.permission.expires_at:
            raise SchedError("That request is closed: there was no answer in time.")
        return question, stored.permission


def _record(transaction: Transaction, question: Question, answer: Literal["allowed", "always", "denied"]) -> None:
    permission = question.permission
    assert permission
    record_answer(transaction, question, answer, _OUTCOMES[answer], transaction.interface)
    transaction.queries.mark_read([question.item])
    transaction.restart_count_of_notices()
    decision = "allowed always" if answer == "always" else answer
    transaction.log_event(
        decision, permission.entry, OWNER, one_line(permission.request.rule, 500), reason=permission.reason
    )
