"""What every answer starts from: its question, if that still waits."""

from msgspec import Struct

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.errors import SchedError
from mur_sched.model.questions import Question
from mur_sched.model.records import InboxItem
from mur_sched.runs.questions import question_of
from mur_sched.runs.transaction import Transaction


class AlreadyAnsweredError(SchedError):
    """The first answer stands."""


class Heard(Struct, frozen=True):
    """An answer that came through a channel, which may hand the same one over again."""

    key: str  # the same each time
    answers_given: int | None = None  # for a button: how many answers its question had had when it was made
    at: float | None = None  # when it was given, where the channel says


def open_question(
    owner: OwnerBase, transaction: Transaction, item_id: int, heard: Heard | None
) -> tuple[InboxItem, Question]:
    item = transaction.queries.item(item_id)
    if item is None:
        raise owner.not_in_inbox(f"no item {item_id}")
    question = question_of(transaction.queries, item) or Question(item.id, item.id)
    is_repeated = heard is not None and heard.key and not transaction.queries.mark_once(heard.key, transaction.now)
    is_used = heard is not None and heard.answers_given not in (None, question.answers_given)
    if is_repeated or is_used or question.answer not in (None, "snoozed"):
        raise AlreadyAnsweredError(f"That has been answered already. {question.outcome}".strip())
    return item, question
