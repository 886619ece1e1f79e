"""What waits for the owner's answer, and the answers."""

from msgspec import json

from mur_sched.model.questions import Question
from mur_sched.store.queries.base import AMONG, BODY, UNREADABLE, QueryBase, as_json


class QuestionQueries(QueryBase):
    def question(self, item_id: int) -> Question | None:
        """By the item that first asked it."""
        return next(iter(self._questions("item = ?", item_id)), None)

    def questions(self, item_ids: list[int]) -> dict[int, Question]:
        return {each.item: each for each in self._questions(f"item {AMONG}", as_json(item_ids))}

    def open_proposal_questions(self) -> list[Question]:
        return self._questions("is_open_proposal")

    def questions_to_repeat(self, until: float) -> list[Question]:
        return self._questions("repeat_at <= ?", until)

    def next_repeat_at(self) -> float | None:
        instant: float | None = self._sql("SELECT min(repeat_at) FROM questions WHERE repeat_at NOT NULL").fetchone()[0]
        return instant

    def save_question(self, question: Question) -> None:
        is_open_proposal = bool(question.proposals) and question.answer is None
        repeat_at = question.nag.next_at if question.nag else None
        self._sql(
            "REPLACE INTO questions VALUES (?, ?, ?, ?)",
            (question.item, is_open_proposal, repeat_at, as_json(question)),
        )

    def drop_damaged_repeats(self, until: float) -> None:
        """After all that can be read have been repeated. The others would be due for ever."""
        self._sql("UPDATE questions SET repeat_at = NULL WHERE repeat_at <= ?", (until,))

    def _questions(self, condition: str, *arguments: object) -> list[Question]:
        """A damaged row counts as absent."""
        found = []
        for item_id, body in self._sql(f"SELECT item, {BODY} FROM questions WHERE {condition}", arguments):
            try:
                found.append(json.decode(body, type=Question))
            except UNREADABLE:
                self.damage.append(f"the question of inbox item {item_id}")
        return found
