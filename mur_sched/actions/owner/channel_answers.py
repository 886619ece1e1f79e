"""What the owner sends through a channel: a tap, an answer in words, or a reply that gives the agent a turn."""

import hmac
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from mur_sched.actions.owner import Owner
from mur_sched.actions.owner.open_questions import AlreadyAnsweredError, Heard
from mur_sched.channels.interactive import Incoming, InteractiveChannel, Tap, TextMessage
from mur_sched.errors import SchedError, StorageError
from mur_sched.model.questions import GRANTING_VERBS, PERMISSION_CHOICES, agent_code, asking_of, verb_in_reply
from mur_sched.model.records import InboxItem
from mur_sched.model.time_text import format_day_and_time
from mur_sched.model.times import DAY, MINUTE
from mur_sched.runs.questions import edit_messages, question_of
from mur_sched.store.home import AgentFolder, Home
from mur_sched.store.queries import Queries

HELP = (
    "Use Reply on one of my messages.\n"
    "• On a reminder: “done”, “snooze 1h” or “snooze tomorrow”.\n"
    "• On a request: “yes” or “no”.\n"
    "• On a result: whatever you want to say to the agent about it.\n"
    "A typed answer is kept for a day if the computer is asleep. A tap is not."
)
_NOT_DONE = "The reminder is not marked done. For that, tap Done or reply “done”."
_NO_ANSWER = f"That is no answer to this message. {HELP}"
_NOT_THE_OWNER = "Only the owner can answer this."
_OUT_OF_DATE = "This button is out of date, so nothing was done."
_RECENT_MESSAGES = 10  # among which those that wait are told of lost taps


class Response(Struct, frozen=True):
    text: str
    is_refusal: bool = False


class ChannelAnswers:
    """For the channels of one account, by name, and for every agent of the home. Its methods block."""

    def __init__(self, home: Home, channels: dict[str, InteractiveChannel]) -> None:
        self._home = home
        self._channels = channels
        self._owners: dict[tuple[str, str], Owner] = {}  # each keeps its profile until the file changes

    def handle(self, incoming: Incoming) -> Response | None:
        """None where nothing is to be said. After a StorageError, nothing has been done, and it can be tried again."""
        names = [name for name, channel in self._channels.items() if channel.is_owner(incoming.user)]
        if isinstance(incoming, Tap):
            return self._tap(incoming, names) if names else Response(_NOT_THE_OWNER, is_refusal=True)
        assert isinstance(incoming, TextMessage)
        return self._text(incoming, names) if names else None

    def note_listening(self, keeps_taps_for: float) -> None:
        """After a gap in which the service has dropped any tap, say so under the messages that still wait."""
        for name in self._channels:
            for agent in self._home.names():
                with suppress(SchedError):
                    _note_listening(self._owner(agent, name), name, keeps_taps_for)

    def _tap(self, tap: Tap, names: list[str]) -> Response | None:
        for name, owner, item, answers_given, asking in self._askings(tap, names):
            channel = self._channels[name]
            secret = channel.button_secret(asking, tap.verb)
            if hmac.compare_digest(secret, tap.secret) and (tap.verb not in GRANTING_VERBS or channel.may_grant()):
                return _answer(owner, item.id, tap.verb, Heard(tap.key, answers_given), is_known=tap.user is not None)
        # Where anyone may have sent it, a response would let them fill the owner's phone.
        return None if tap.user is None else Response(_OUT_OF_DATE, is_refusal=True)

    def _askings(self, tap: Tap, names: list[str]) -> Iterator[tuple[str, Owner, InboxItem, int, str]]:
        """All that the button may have been made for: its item's question now, and before each earlier answer."""
        for agent, sent_as in self._agents_with_code(tap.agent_code):
            with self._home.agent(agent).database.read() as queries:
                item = queries.item(tap.item)
                question = question_of(queries, item) if item else None
            for name in names:
                for answers_given in range(question.answers_given, -1, -1) if item and question else ():
                    assert item
                    yield name, self._owner(agent, name), item, answers_given, asking_of(sent_as, item, answers_given)

    def _agents_with_code(self, code: str) -> Iterator[tuple[str, str]]:
        """Each with the name that gives the code. A button that was sent before a rename has the old one."""
        for agent in self._home.names():
            names = (agent, *AgentFolder(self._home, agent).former_names())
            yield from ((agent, name) for name in names if agent_code(name) == code)

    def _text(self, message: TextMessage, names: list[str]) -> Response | None:
        found = self._replied_to(message.reference, names) if message.reference and message.text.strip() else None
        if found is None:
            return Response(HELP)
        owner, item, channel = found
        verb = _fitting(verb_in_reply(message.text), item)
        if verb:
            return _answer(owner, item.id, verb, Heard(message.key, at=message.at), is_known=True)
        is_still_open = item.is_reminder and not item.origin and bool(owner.item(item.id).choices)
        if item.type != "result" or not (owner.has_runner() or (item.origin and item.origin.turn)):
            return Response(_NOT_DONE if is_still_open else _NO_ANSWER)
        try:
            owner.request_reply(item.id, message.text, channel=channel, key=message.key)
        except StorageError:
            raise
        except SchedError as error:
            return _refusal(owner, error)
        return Response(f"{owner.name} will answer. {_NOT_DONE}") if is_still_open else None

    def _replied_to(self, reference: str, names: list[str]) -> tuple[Owner, InboxItem, str] | None:
        """A database that cannot be read matters only if no other has the message."""
        failure = None
        for agent in self._home.names():
            try:
                with self._home.agent(agent).database.read() as queries:
                    item_id, channel = queries.item_sent_as(reference) or (0, "")
                    item = queries.item(item_id) if channel in names else None
            except StorageError as error:
                failure = error
                continue
            if item:
                return self._owner(agent, channel), item, channel
        if failure:
            raise failure
        return None

    def _owner(self, agent: str, channel: str) -> Owner:
        if (agent, channel) not in self._owners:
            self._owners[agent, channel] = Owner(self._home.used_through(channel), agent)
        return self._owners[agent, channel]


def _fitting(verb: str | None, item: InboxItem) -> str | None:
    """What it means as an answer to this item. To a result, "yes" is something to tell the agent."""
    if verb is None:
        return None
    if item.is_permission:
        verb = {"accept": "allow", "decline": "deny"}.get(verb, verb)
        return verb if verb in PERMISSION_CHOICES else None
    if item.proposal is not None:
        return verb if verb in ("accept", "decline") else None
    return verb if verb.startswith("snooze") or (verb == "done" and item.is_reminder) else None


def _answer(owner: Owner, item_id: int, verb: str, heard: Heard, *, is_known: bool) -> Response | None:
    """Where the sender `is_known`, even a second tap gets a response."""
    with owner.folder.database.read() as queries:
        if queries.marked_at(heard.key) is not None:
            return None
    try:
        return Response(owner.answer(item_id, verb, heard=heard).outcome or "Done.")
    except StorageError:
        raise
    except SchedError as error:
        with owner.transaction() as transaction:  # so that it does not count later, when it is handed over again
            transaction.queries.mark_once(heard.key, transaction.now)
        return None if isinstance(error, AlreadyAnsweredError) and not is_known else _refusal(owner, error)


def _refusal(owner: Owner, error: SchedError) -> Response:
    """Without its remedy, where that is a command."""
    text = error.cause if error.advice.steps else str(error)
    return Response(owner.masker(owner.readable_profile()).output(text), is_refusal=True)


def _note_listening(owner: Owner, channel: str, keeps_taps_for: float) -> None:
    now, note = owner.home.now(), f"listened {channel}"
    with owner.folder.database.read() as queries:
        items = [item for item in map(queries.item, queries.items_last_sent(channel, _RECENT_MESSAGES)) if item]
        if not any(now - item.at < DAY and _waits(queries, item) for item in items):
            return
    with owner.transaction() as transaction:
        listened_at = transaction.queries.note(note, 0)
        transaction.queries.save_note(note, now)
        for item in items:
            question = question_of(transaction.queries, item)
            last_heard = max(listened_at, item.at)
            if question and _waits(transaction.queries, item) and now - last_heard > keeps_taps_for + MINUTE:
                until = format_day_and_time(
                    (now - keeps_taps_for) // MINUTE * MINUTE, owner.profile().settings.zone, now
                )
                question.warning = f"The computer was away. If you tapped before {until}, that was lost: tap again."
                transaction.queries.save_question(question)
                edit_messages(transaction, item.id)


def _waits(queries: Queries, item: InboxItem) -> bool:
    question = question_of(queries, item)
    return question is not None and bool(question.choices(item.id))
