"""Telegram's Bot API on loopback. It follows `Client.cpp` of tdlib/telegram-bot-api, except where a comment says so."""

import math
import threading
import time
from collections import defaultdict
from copy import deepcopy
from itertools import count

from tests.support.standins.channels import BOT_TOKEN, OWNER, Endpoint

BOT = {"id": int(BOT_TOKEN.partition(":")[0]), "is_bot": True, "first_name": "Example", "username": "example_bot"}
ANONYMOUS_ADMIN = {"id": 1087968824, "is_bot": True, "first_name": "Group", "username": "GroupAnonymousBot"}
GROUP = -1001234567890

SECONDS_KEPT = {"callback_query": 150, "message": 24 * 60 * 60}
SECONDS_TO_ANSWER = 15  # our estimate: Telegram's own servers decide this, and their source is not public

_CONTENT = ("text", "entities", "reply_markup")


class Refusal(Exception):
    def __init__(self, status, description, **more):
        self.response = status, {"ok": False, "error_code": status, "description": description, **more}


class BadRequest(Refusal):
    def __init__(self, cause):
        super().__init__(400, f"Bad Request: {cause}")


class Conflict(Refusal):
    def __init__(self, cause):
        super().__init__(409, f"Conflict: {cause}")


class Telegram(Endpoint):
    """One bot, and the people who write to it.

    `taken` has the bot's messages as they now read, `edits` its accepted edits, `answers` the texts of its answers to
    taps, and `updates` what it has not yet confirmed.
    """

    def __init__(self):
        self.updates, self.answers, self.edits = [], [], []
        self.clock = time.time  # in seconds, for expiry and the rate limit; a poll waits in real time
        self.messages_per_second = None  # in each chat
        self.has_webhook = False
        self.allowed_updates = set(SECONDS_KEPT)
        self.throttle_seconds = 3  # how long a repeated poll or a repeated conflict is held back

        self._changed = threading.Condition()  # guards all of the state
        self._message_ids, self._query_ids = count(1), count(1)
        self._next_update_id = 1
        self._messages = {}  # everyone's, by chat and id, as the API shows them
        self._expires_at, self._tapped_at = {}, {}
        self._sent_at = defaultdict(list)
        self._waiting_poll = None
        self._last_offset, self._last_poll_at, self._last_conflict_at = None, -math.inf, -math.inf
        super().__init__()

    def channel(self, chat=OWNER, more=""):
        return f'{{url: "tgram://{BOT_TOKEN}/{chat}", api_url: "{self.url}", {more}}}'

    @property
    def polls(self):
        return [request for request in self.requests if request.path.endswith("getUpdates")]

    @property
    def with_buttons(self):
        with self._changed:
            return [message for message in self.taken if _buttons(message)]

    def close(self):
        self.closing.set()
        with self._changed:
            self._changed.notify_all()
        super().close()

    # What people do

    def tap(self, message, label, user=OWNER):
        (data,) = [button["callback_data"] for button in _buttons(message) if button["text"] == label]
        self.tap_data(message, data, user)

    def tap_data(self, message, data, user=OWNER):
        with self._changed:
            query_id = str(next(self._query_ids))
            self._tapped_at[query_id] = self.clock()
            under = self._find(message["chat_id"], message["message_id"])
            query = {"id": query_id, "from": _person(user), "message": under, "chat_instance": "1", "data": data}
            self._add_update("callback_query", query)

    def write(self, text, user=OWNER, chat=None, reply_to=None, topic=None, anonymous=False, **fields):
        """Send the bot a text, or with None a photo. A reply stays in the chat and topic of what it replies to."""
        with self._changed:
            replied = None
            if reply_to:
                replied = self._find(reply_to["chat_id"], reply_to["message_id"])
                chat = chat or reply_to["chat_id"]
                topic = topic or replied.get("message_thread_id")
            if chat is None:
                chat = GROUP if topic or anonymous else user

            message = self._new_message(ANONYMOUS_ADMIN if anonymous else _person(user), chat, topic, replied)
            message.update(fields)
            if anonymous:
                message["sender_chat"] = message["chat"]
            if text is None:
                message["photo"] = [{"file_id": "photo", "file_unique_id": "photo", "width": 90, "height": 90}]
            else:
                message["text"] = text
            self._add_update("message", message)
            return deepcopy(message)

    # What the bot calls

    def answer(self, request):
        methods = {
            "getMe": lambda: BOT,
            "getUpdates": self._get_updates,
            "sendMessage": self._send_message,
            "editMessageText": self._edit_message_text,
            "answerCallbackQuery": self._answer_callback_query,
        }
        bot, _, method = request.path.rpartition("/")
        if bot != f"/bot{BOT_TOKEN}":
            return Refusal(401, "Unauthorized").response
        if method not in methods:
            return Refusal(404, "Not Found").response
        try:
            with self._changed:
                return 200, {"ok": True, "result": deepcopy(methods[method](**request.body))}
        except Refusal as refusal:
            return refusal.response

    def _send_message(self, **request):
        _check_content(request)
        chat = request["chat_id"]
        replied = None
        if "reply_parameters" in request:
            replied = self._find(chat, request["reply_parameters"]["message_id"])
            if not replied and not request["reply_parameters"].get("allow_sending_without_reply"):
                raise BadRequest("message to be replied not found")
        self._count_against_rate_limit(chat)

        topic = request.get("message_thread_id") or (replied or {}).get("message_thread_id")
        message = self._new_message(BOT, chat, topic, replied)
        message.update(_content(request))
        self.taken.append(request | {"message_id": message["message_id"]})
        return message

    def _edit_message_text(self, **request):
        message = self._find(request["chat_id"], request["message_id"])
        if not message:
            raise BadRequest("message to edit not found")
        if message["from"] != BOT:
            raise BadRequest("message can't be edited")
        _check_content(request)
        if _content(request) == _content(message):
            raise BadRequest("message is not modified")
        self._count_against_rate_limit(request["chat_id"])

        (taken,) = [each for each in self.taken if each["message_id"] == message["message_id"]]
        for stored in (message, taken):
            _replace_content(stored, _content(request))
        message["edit_date"] = int(self.clock())
        self.edits.append(request)
        return message

    def _answer_callback_query(self, callback_query_id, text="", show_alert=False):
        if self.clock() - self._tapped_at.get(callback_query_id, -math.inf) > SECONDS_TO_ANSWER:
            raise BadRequest("query is too old and response timeout expired or query ID is invalid")
        if len(text) > 200:
            raise BadRequest("MESSAGE_TOO_LONG")
        self.answers.append(text)
        return True

    def _get_updates(self, offset=0, limit=100, timeout=0, allowed_updates=None):
        if self.has_webhook:
            self._refuse_as_conflict("can't use getUpdates method while webhook is active")
        if allowed_updates is not None:  # it holds for later polls too, whoever makes them
            self.allowed_updates = set(allowed_updates) or set(SECONDS_KEPT)
        limit, timeout = self._throttle(offset, min(max(limit, 1), 100), min(timeout, 50))

        self._forget_expired()
        self._forget_confirmed(offset)
        if timeout > 0 and not self.updates:
            self._wait_for_update(timeout)
        return self.updates[:limit]

    # Polling

    def _throttle(self, offset, limit, timeout):
        """A poll that soon repeats the last one's offset gets fewer updates, and waits longer for them."""
        now = time.monotonic()
        since_same_poll = now - self._last_poll_at if offset == self._last_offset else math.inf
        self._last_offset, self._last_poll_at = offset, now
        if since_same_poll < self.throttle_seconds:
            timeout = max(timeout, self.throttle_seconds)
        if since_same_poll < min(0.5, self.throttle_seconds):
            limit = 1
        return limit, timeout

    def _wait_for_update(self, timeout):
        """Only one poll waits: a newer one ends the older, also one whose client has been killed."""
        this_poll = object()
        self._waiting_poll = this_poll
        self._changed.notify_all()
        self._changed.wait_for(
            lambda: self.updates or self._waiting_poll is not this_poll or self.closing.is_set(), timeout
        )
        if self._waiting_poll is not this_poll:
            self._refuse_as_conflict("terminated by other getUpdates request")
        self._waiting_poll = None

    def _refuse_as_conflict(self, cause):
        now = time.monotonic()
        if now - self._last_conflict_at < self.throttle_seconds:
            self._changed.wait_for(self.closing.is_set, self.throttle_seconds)
        else:
            self._last_conflict_at = now
        raise Conflict(cause)

    def _add_update(self, kind, content):
        if kind not in self.allowed_updates:  # it is lost, not kept for a poll that allows it
            return
        self._expires_at[self._next_update_id] = self.clock() + SECONDS_KEPT[kind]
        self.updates.append({"update_id": self._next_update_id, kind: deepcopy(content)})
        self._next_update_id += 1
        self._changed.notify_all()

    def _forget_expired(self):
        now = self.clock()
        self.updates[:] = [update for update in self.updates if self._expires_at[update["update_id"]] >= now]

    def _forget_confirmed(self, offset):
        """A negative offset keeps that many of the newest. One beyond the queue's end confirms nothing."""
        if offset < 0:
            del self.updates[:offset]
        elif offset <= self._next_update_id:
            self.updates[:] = [update for update in self.updates if update["update_id"] >= offset]

    # Messages

    def _count_against_rate_limit(self, chat):
        """The source gives the form of the refusal. The rate is from the FAQ, and counting edits is our guess."""
        if self.messages_per_second is None:
            return
        now = self.clock()
        window = max(1, 1 / self.messages_per_second)
        recent = [moment for moment in self._sent_at[str(chat)] if now - moment < window]
        if len(recent) >= self.messages_per_second:
            wait = math.ceil(recent[0] + window - now)
            raise Refusal(429, f"Too Many Requests: retry after {wait}", parameters={"retry_after": wait})
        self._sent_at[str(chat)] = [*recent, now]

    def _find(self, chat, message_id):
        return self._messages.get((str(chat), message_id))

    def _new_message(self, sender, chat, topic, replied):
        message_id = next(self._message_ids)
        while message_id == topic:  # a topic's id is that of the message which created it
            message_id = next(self._message_ids)
        message = {"message_id": message_id, "from": sender, "chat": _chat(chat, topic), "date": int(self.clock())}
        if topic:
            message |= {"message_thread_id": topic, "is_topic_message": True}
            replied = replied or _topic_creation(message)
        if replied:
            message["reply_to_message"] = {key: value for key, value in replied.items() if key != "reply_to_message"}
        self._messages[str(chat), message_id] = message
        return message


def _person(user):
    return {"id": user, "is_bot": False, "first_name": f"User {user}"}


def _chat(chat, topic):
    if str(chat).startswith("@"):
        return {"id": GROUP, "type": "channel", "title": "Channel", "username": chat[1:]}
    if int(chat) > 0:
        return {"id": int(chat), "type": "private", "first_name": f"User {chat}"}
    group = {"id": int(chat), "type": "supergroup", "title": "Group"}
    return group | {"is_forum": True} if topic else group


def _topic_creation(message):
    """In a topic, a message that replies to nothing is shown as a reply to this."""
    return message | {
        "message_id": message["message_thread_id"],
        "from": _person(OWNER),
        "forum_topic_created": {"name": "Topic", "icon_color": 0x6FB9F0},
    }


def _buttons(message):
    return [button for row in message.get("reply_markup", {}).get("inline_keyboard", []) for button in row]


def _content(message):
    content = {key: message[key] for key in _CONTENT if message.get(key)}
    if not _buttons(message):
        content.pop("reply_markup", None)
    return content


def _replace_content(message, content):
    """The text is never absent, since a test may be reading it from another thread."""
    message.update(content)
    for key in _CONTENT:
        if key not in content:
            message.pop(key, None)


def _check_content(message):
    """These limits are the Bot API manual's. The server leaves them to TDLib and to Telegram."""
    text = message.get("text", "")
    size = len(text.encode("utf-16-le")) // 2
    if not text.strip():
        raise BadRequest("message text is empty")
    if size > 4096:
        raise BadRequest("message is too long")
    for entity in message.get("entities", []):
        if not 0 <= entity["offset"] < entity["offset"] + entity["length"] <= size:
            raise BadRequest("can't parse entities: an entity lies outside the text")
    for button in _buttons(message):
        if not 0 < len(button["callback_data"].encode()) <= 64:
            raise BadRequest("BUTTON_DATA_INVALID")
