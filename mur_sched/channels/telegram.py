"""Sending to Telegram, with buttons where the owner has turned them on, and editing what has been answered."""

from functools import partial
from typing import Any

from mur_sched.channels.base import Message, Part, SendError
from mur_sched.channels.fan_out import FanOut
from mur_sched.channels.interactive import InteractiveChannel
from mur_sched.channels.markdown import telegram_parts
from mur_sched.channels.telegram_bot import Bot, chat_and_message
from mur_sched.channels.telegram_listener import UpdatePoller
from mur_sched.errors import SchedError
from mur_sched.model.config import Address
from mur_sched.model.text import one_line

_LONGEST_MESSAGE = 4096
_ROOM_FOR_NOTES = 300  # under the last part: how late it is, and what became of its question

Entities = list[dict[str, Any]]


class Telegram(InteractiveChannel):
    def __init__(self, address: Address) -> None:
        super().__init__(address.url)
        self._bot = Bot(address)
        self._chats: list[tuple[int | str, int | None]] = self._bot.plugin.targets
        if not self._chats:  # Apprise would send to whoever has written to the bot
            raise SchedError("This Telegram address names no chat.", "Write tgram://TOKEN/CHAT_ID.")
        self._recipients = FanOut(len(self._chats))
        owner_id = address.owner_id or self._only_person()
        if address.buttons and not owner_id:
            raise SchedError("In a group, buttons need to know whose answers count.", "Give the channel an `owner_id`.")
        self._owner = str(owner_id) if address.buttons else None

    @property
    def account(self) -> str:
        return self._bot.url

    def listener(self) -> UpdatePoller:
        return UpdatePoller(self._bot)

    def is_owner(self, user: str | None) -> bool:
        return user is not None and user == self._owner

    def parts(self, message: Message) -> list[Part]:
        """The buttons go under the last part, and only that is ever edited."""
        keyboard = self._keyboard(message) if self._owner and message.choices else None
        texts = _texts(message, has_buttons=keyboard is not None)
        if message.edits is not None:
            return [partial(self._edit, reference, *texts[-1], keyboard) for reference in message.edits if texts]
        sends = [
            partial(self._send, text, entities, keyboard if number == len(texts) else None)
            for number, (text, entities) in enumerate(texts, 1)
        ]
        return self._recipients.parts(message.key, sends)

    def _only_person(self) -> int | None:
        people = [chat for chat, _ in self._chats if isinstance(chat, int) and chat > 0]  # groups are negative
        return people[0] if len(people) == 1 else None

    def _keyboard(self, message: Message) -> object:
        buttons = [
            {"text": label, "callback_data": self.button_data(message, verb)} for verb, label in message.choices.items()
        ]
        return {"inline_keyboard": [buttons[start : start + 2] for start in range(0, len(buttons), 2)]}

    def _send(self, text: str, entities: Entities, keyboard: object, recipient: int) -> list[str]:
        chat, topic = self._chats[recipient]
        sent = self._bot.call(
            "sendMessage",
            chat_id=chat,
            message_thread_id=topic,
            text=text,  # with no `parse_mode`, it stays text
            entities=entities or None,
            reply_markup=keyboard,
            disable_notification=self._bot.plugin.silent,
            link_preview_options={"is_disabled": not self._bot.plugin.preview},
        )
        if self._owner is None:
            return []
        return [self._bot.reference(sent.get("chat", {}).get("id", chat), sent["message_id"])]

    def _edit(self, reference: str, text: str, entities: Entities, keyboard: object) -> None:
        chat, message_id = chat_and_message(reference)
        try:
            self._bot.call(
                "editMessageText",
                chat_id=chat,
                message_id=message_id,
                text=text,
                entities=entities or None,
                reply_markup=keyboard,
                link_preview_options={"is_disabled": not self._bot.plugin.preview},
            )
        except SendError as error:
            if not error.permanent:  # it is refused for good if it has been deleted, or says that already
                raise


def _texts(message: Message, *, has_buttons: bool) -> list[tuple[str, Entities]]:
    """The notes go after the formatted text, so that it is split the same way with them and without."""
    texts = telegram_parts(
        message.shown_text(has_buttons=has_buttons),
        is_markdown=message.is_markdown,
        heading=message.heading,
        limit=_LONGEST_MESSAGE - _ROOM_FOR_NOTES,
    )
    notes = f"\n({message.lateness})" if message.late else ""
    if message.outcome:
        notes += f"\n\n{one_line(message.outcome, _ROOM_FOR_NOTES - 50)}"
    return [*texts[:-1], *((text + notes, entities) for text, entities in texts[-1:])]
