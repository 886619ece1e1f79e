"""Answering a question. The terminal, the page, both APIs and every channel come through `answer`."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from math import ceil
from typing import TYPE_CHECKING

from msgspec.structs import replace

from mur_sched.actions.owner.open_questions import AlreadyAnsweredError, Heard, open_question
from mur_sched.actions.owner.permissions import PermissionActions
from mur_sched.actions.owner.proposals import ProposalActions
from mur_sched.actions.owner.removed_entries import find_removed
from mur_sched.actions.reader import entry_detail
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.proposals import close_proposal
from mur_sched.actions.views import EntryDetail, ItemView
from mur_sched.commands import Command, Remedy
from mur_sched.errors import FieldsError, NotFoundError, SchedError
from mur_sched.model.consent import OWNER
from mur_sched.model.field_types import Values, read_request, to_raw
from mur_sched.model.field_values import read_fields
from mur_sched.model.fields import SHORTHANDS
from mur_sched.model.instants import parse_instant
from mur_sched.model.proposals import Proposal
from mur_sched.model.questions import DEFAULT_SNOOZE, SNOOZE, TOMORROW, Answer, Question, snooze_id
from mur_sched.model.records import InboxItem
from mur_sched.model.text import quoted
from mur_sched.model.time_text import format_day_and_time
from mur_sched.model.times import HOUR, MINUTE, instant_at, local, wall_time
from mur_sched.runs.questions import mark_done, record_answer, record_answer_to_reminder
from mur_sched.runs.transaction import Transaction

if TYPE_CHECKING:
    from mur_sched.actions.owner.profile_edit import ProfileEdit

_ITEM_NUMBER = r"-?[0-9]{1,11}"  # twelve digits are an entry's id


class AnswerActions(ProposalActions, PermissionActions):
    def answer(self, item: int, choice: str, *, heard: Heard | None = None) -> ItemView:
        """`choice` is one of the item's `choices`, or `snooze` with any length of time."""
        verb, _, span = choice.strip().partition(" ")
        if verb == "done":
            self._done(item, heard)
        elif verb == "snooze":
            self._snooze(item, span or DEFAULT_SNOOZE, heard)
        elif choice == "correct":
            self._correct(item, heard)
        elif choice in ("accept", "decline"):
            self._decide(item, verb, heard)
        elif choice in ("allow", "always"):
            self.allow(item, always=choice == "always", heard=heard)
        elif choice == "deny":
            self.deny(item, heard=heard)
        else:
            raise SchedError(f"{quoted(choice)} is no answer.", "Give one of the item's `choices`.")
        return self.item(item)

    def done(self, item: int | str | None = None) -> ItemView:
        """Mark a reminder done, by default the newest. That ends one occurrence, and never the series."""
        if item is None:
            with self.folder.database.read() as queries:
                newest = queries.newest_reminders(None, 1)
            item = self._id_of(next(iter(newest), None), "no reminder")
        item = self._number_of(item)
        with suppress(AlreadyAnsweredError):
            self.answer(item, "done")
        return self.item(item)

    def snooze(self, item: int | str | None = None, span: object = DEFAULT_SNOOZE) -> EntryDetail:
        """Hear an item again later, by default the newest result. To snooze it again moves that time."""
        if item is None:
            with self.folder.database.read() as queries:
                item = self._id_of(queries.newest_result(), "no result")
        entry_id = self._snooze(self._number_of(item), to_raw(span), None)
        with self.plain_snapshot() as snapshot:
            return entry_detail(snapshot, snapshot.written_entries[entry_id])

    def _number_of(self, item: int | str) -> int:
        """`item` is a number in the inbox, or an entry's name or id, which stands for its newest result."""
        if isinstance(item, int) or re.fullmatch(_ITEM_NUMBER, item.strip()):
            return int(item)
        return self._newest_result_of(item)

    def _newest_result_of(self, reference: str) -> int:
        """The entry may be gone, as a one-off is that a standing grant has cleared away."""
        with self.plain_snapshot() as snapshot:
            try:
                entry_id = snapshot.profile.find(reference).id
            except NotFoundError as not_in_profile:
                try:
                    entry_id, _ = find_removed(snapshot, reference)
                except NotFoundError:
                    raise not_in_profile from None
            newest = snapshot.queries.newest_result_of(entry_id)
        return self._id_of(newest, f"no result of {quoted(reference)}")

    def _id_of(self, item: InboxItem | None, what_is_missing: str) -> int:
        if item is None:
            raise self.not_in_inbox(what_is_missing)
        return item.id

    def _done(self, item_id: int, heard: Heard | None) -> None:
        shown = self.item(item_id)
        if shown.type != "result" and shown.answer is None:
            raise SchedError(f"Item {item_id} is a notice, and not a reminder.")
        with self.transaction() as transaction:
            item, question = open_question(self, transaction, item_id, heard)
            was_snoozed = question.answer == "snoozed"
            mark_done(transaction, question, at=_time_of(heard, item, transaction.now))
        self.folder.wake_runtime()
        if was_snoozed:
            from mur_sched.actions.owner.grants import clear_ended_entries

            with suppress(SchedError), self.editing_profile() as edit:  # failing that, a runtime clears it
                clear_ended_entries(edit)

    def _snooze(self, item_id: int, span: str, heard: Heard | None) -> str:
        """Returns the id of the one-off that brings it back."""
        from mur_sched.actions.owner.grants import clear_ended_entries

        with self.editing_profile() as edit:
            item, question = open_question(self, edit.transaction, item_id, heard)
            if question.proposals or question.permission:
                raise SchedError("A request cannot be snoozed. It waits until you answer it, or its time passes.")
            first = edit.transaction.queries.item(question.item) or item
            given_at = _time_of(heard, item, edit.now)
            until = max(_end_of_snooze(span, first, item, edit.snapshot.settings.zone, given_at), int(edit.now) + 1)
            _write_snooze(edit, first, until)
            clear_ended_entries(edit)
            zone = edit.snapshot.settings.zone
            outcome = f"Snoozed until {format_day_and_time(until // MINUTE * MINUTE, zone, edit.now)}."
            if edit.snapshot.settings.is_paused(until):
                outcome += f" But {self.name} is paused, so it comes only if you resume that first."
            record_answer_to_reminder(edit.transaction, question, "snoozed", outcome, at=given_at)
        return snooze_id(first)

    def _decide(self, item_id: int, verb: str, heard: Heard | None) -> None:
        """All of the question's proposals or none, and only if each still waits exactly as it was shown."""
        from mur_sched.actions.owner.grants import grant

        with self.editing_profile() as edit:
            transaction, snapshot = edit.transaction, edit.snapshot
            question, proposals = self._shown_proposals(transaction, snapshot, item_id, heard, verb)
            if not question.proposals:  # an abridged card, which closing its proposal does not reach
                record_answer(transaction, question, "declined", "Declined.", transaction.interface)
            if len(proposals) > 1:  # otherwise, closing the one proposal says all
                answer: Answer = "accepted" if verb == "accept" else "declined"
                record_answer(transaction, question, answer, f"All were {answer}.", transaction.interface)
            for proposal in proposals:
                if verb == "accept":
                    grant(edit, proposal)
                else:
                    close_proposal(transaction, snapshot, proposal, "declined", OWNER)

    def _correct(self, item_id: int, heard: Heard | None) -> None:
        # Once the proposal is replaced its question is closed, so the same answer cannot count twice.
        with self.reconciling() as (transaction, snapshot):
            heard = heard and replace(heard, key="")
            _, proposals = self._shown_proposals(transaction, snapshot, item_id, heard, "correct")
        self.use_suggestion(proposals[0].id, send_card=True)

    def _shown_proposals(
        self, transaction: Transaction, snapshot: AgentSnapshot, item_id: int, heard: Heard | None, verb: str
    ) -> tuple[Question, list[Proposal]]:
        """Taking in the agent's files has closed the question already, if any of them has changed."""
        item, question = open_question(self, transaction, item_id, heard)
        if not question.proposals and item.proposal and verb == "decline":  # to refuse it, one need not see all of it
            return question, [snapshot.proposal(item.proposal)]
        if not question.proposals:
            remedy = Remedy("Use {}.", Command.REVIEW.step(self.name))
            raise SchedError("That message shows no request in full, so it has to be answered at the computer.", remedy)
        return question, [snapshot.proposal(proposal_id) for proposal_id in question.proposals]


def _time_of(heard: Heard | None, item: InboxItem, now: float) -> float:
    """A typed answer may have waited for the computer to wake."""
    return min(max(heard.at, item.at), now) if heard and heard.at else now


def _end_of_snooze(span: str, first: InboxItem, latest: InboxItem, zone: str, now: float) -> int:
    """`span` is a length or a time. Tomorrow is at the time of day when it first came, on the day after it last did."""
    if span.strip().lower() == TOMORROW:
        time_of_day = wall_time((first.at - first.late) // MINUTE * MINUTE, zone).time()
        is_same_night = now - latest.at < 6 * HOUR
        day = local(latest.at if is_same_night else now, zone).date() + timedelta(1)
        instant = instant_at(datetime.combine(day, time_of_day), zone)
        return instant if instant > now else instant_at(datetime.combine(day + timedelta(1), time_of_day), zone)
    try:
        return ceil(now) + int(read_request({"for": span}, SHORTHANDS)["for"])
    except FieldsError as error:
        with suppress(ValueError):
            instant = parse_instant(span, zone, now=now)
            if instant > now:
                return instant
        raise SchedError(" ".join(error.problems.values()), "A time also works: `17:00` or `tomorrow`.") from None


def _write_snooze(edit: "ProfileEdit", item: InboxItem, until: int) -> None:
    """A one-off with the item's text, to the same channels. There is one for each item at most."""
    snapshot = edit.snapshot
    entry_id = snooze_id(item)
    written = snapshot.written_entries.get(entry_id)
    if written and written.entry:
        edit.rewrite(written, written.values | {"at": until, "since": int(edit.now)})
    else:
        values = {"id": entry_id, "at": until, "kind": "reminder", "message": item.text, "tz": snapshot.settings.zone}
        edit.append(values | _routing_of(item, snapshot) | {"added_by": SNOOZE, "since": int(edit.now)})
    edit.transaction.progress(entry_id).start_afresh(int(edit.now))


def _routing_of(item: InboxItem, snapshot: AgentSnapshot) -> Values:
    """That of its entry, even if the entry has been cleared away since. Another agent has had its turn already."""
    definition = snapshot.queries.definitions([item.entry or ""]).get(item.entry or "")
    source = read_fields(to_raw(definition.fields), definition.zone)[0] if definition else {}
    routing: Values = {"reply_to": item.reply_to} if item.reply_to else {}
    if "deliver" in source:
        routing["deliver"] = tuple(each for each in source["deliver"] if each.kind != "agent")
    return routing | ({"nag": source["nag"]} if "nag" in source else {})
