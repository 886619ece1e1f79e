"""Something that waits for the owner's answer: a delivered reminder, proposals, or a turn's request for permission."""

import re
from typing import Literal

from msgspec import Struct

from mur_sched.model.english import NUMBER_IN_WORDS, NUMBERS
from mur_sched.model.permissions import Permission
from mur_sched.model.records import InboxItem
from mur_sched.model.text import digest

Answer = Literal["done", "snoozed", "accepted", "declined", "corrected", "allowed", "always", "denied", "closed"]

MOST_REPEATS = 12
SNOOZE = "snooze"  # the `added_by` of the one-off that brings a snoozed item back
TOMORROW = "tomorrow"
DEFAULT_SNOOZE = "10m"

# Each verb with its label. A snooze's verb ends with how long it is.
REMINDER_CHOICES = {
    "done": "Done",
    "snooze 10m": "Snooze 10 min",
    "snooze 1h": "Snooze 1 hour",
    f"snooze {TOMORROW}": "Snooze until tomorrow",
}
_PROPOSAL_CHOICES = {"accept": "Accept", "decline": "Decline"}
_CORRECTION_CHOICE = {"correct": "Use my words"}
PERMISSION_CHOICES = {"allow": "Allow once", "always": "Always for this entry", "deny": "Deny"}
GRANTING_VERBS = ("accept", "allow", "always")

_DONE = (
    r"(?:(?:yes|yep|ok|okay|all|it['’]?s|i|i['’]ve|i have|just|already)\W+)*"
    r"(?:done|finished|taken|(?:did|took|done|taken) (?:it|them|that)|✅|✔️?"
    r"|(?:我|已經|已经|已)*(?:好了|完成了?|[吃做][了過过完好]了?))"
)
_THANKS = r"(?:\W*(?:thanks|thank you|thx|now|already|謝謝|谢谢))?"
_DAY = "tomorrow|tonight|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_TIME = rf"(?:\d|{NUMBER_IN_WORDS}|an? |half|quarter|noon|{_DAY}).{{0,40}}"
_VERBS_IN_WORDS = {
    **dict.fromkeys(("yes", "accept", "好", "是"), "accept"),
    **dict.fromkeys(("no", "decline", "不", "不要"), "decline"),
    **{verb: verb for verb in PERMISSION_CHOICES},
}


class Nag(Struct, omit_defaults=True):
    """The repeats of a reminder that has no answer yet."""

    every: int
    next_at: float
    entry: str
    until: int | None = None  # the entry's next slot
    outlives_entry: bool = False  # the runtime clears that entry away by itself, so its absence says nothing
    repeats: int = 0


class Question(Struct, omit_defaults=True):
    """A reminder's record is stored only once there is something to say of it: an answer, or a nag."""

    item: int  # the inbox item that first asked it
    latest_item: int  # after a snooze, a new item asks it again
    proposals: dict[str, str] = {}  # by id, a digest of the asking that was shown. Empty for a reminder.
    can_be_corrected: bool = False
    permission: Permission | None = None
    nag: Nag | None = None
    answer: Answer | None = None
    answered_at: float | None = None
    answered_via: str | None = None
    outcome: str = ""  # what its messages say once it has an answer
    warning: str = ""  # what they say while it waits
    answers_given: int = 0  # a button's secret depends on this, and so works only once

    def choices(self, item_id: int) -> dict[str, str]:
        """What this item of the question can be answered with now."""
        if self.answer is not None or item_id != self.latest_item:
            return {}
        if self.permission:
            return {
                verb: label for verb, label in PERMISSION_CHOICES.items() if verb != "always" or self.permission.work
            }
        if not self.proposals:
            return REMINDER_CHOICES
        if len(self.proposals) > 1:
            return {verb: f"{label} all" for verb, label in _PROPOSAL_CHOICES.items()}
        return (_CORRECTION_CHOICE if self.can_be_corrected else {}) | _PROPOSAL_CHOICES

    def answer_to_reminder(self, item_id: int) -> Literal["done", "snoozed"] | None:
        if self.answer == "done":
            return "done"
        return "snoozed" if self.answer == "snoozed" or item_id != self.latest_item else None


def question_in(item: InboxItem, stored: Question | None) -> Question | None:
    """`stored` is the record under the item's `question_id`."""
    return stored or (Question(item.id, item.id) if item.is_reminder else None)


def asking_of(agent: str, item: InboxItem, answers_given: int) -> str:
    """Stands for one item's question between two answers. A channel makes its buttons' secrets from this."""
    return f"{agent} {item.id} {item.at} {answers_given}"


def agent_code(agent: str) -> str:
    """A button has no room for a whole name."""
    return digest(agent)[:6]


def snooze_id(item: InboxItem) -> str:
    """The id of the entry that brings it back. After a lost database, another item can have its number."""
    return f"snooze-{item.id}-{digest(item.at)[:4]}"


def snoozed_item_id(entry_id: str) -> int | None:
    match = re.fullmatch(r"snooze-(\d{1,15})-\w+", entry_id)
    return int(match[1]) if match else None


def verb_in_reply(text: str) -> str | None:
    """For a reply that is nothing but an answer, such as "I took it" or "snooze 1h"."""
    words = " ".join(text[:100].casefold().split()).strip(" .!。！")
    snooze = re.fullmatch(rf"snooze(?: (?:for |(?P<until>until |till ))?(?P<span>{_TIME}))?", words)
    if snooze:
        return f"snooze {_span_of_snooze(snooze['span'] or DEFAULT_SNOOZE, is_until=bool(snooze['until']))}"
    if re.fullmatch(rf"{_DONE}(?:\W+{_DONE})?{_THANKS}", words):
        return "done"
    return _VERBS_IN_WORDS.get(words)


def _span_of_snooze(typed: str, *, is_until: bool) -> str:
    """A number alone is an hour after "until", and otherwise minutes. As a plain length it would be seconds."""
    number = str(NUMBERS.get(typed, typed))
    if not number.isdigit():
        return typed
    return f"at {number}" if is_until else f"{number}m"
