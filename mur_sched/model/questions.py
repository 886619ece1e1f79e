"""Something that waits for the owner's answer: a reminder that was delivered, or proposals that were shown."""

import re
from typing import Literal

from msgspec import Struct

from mur_sched.model.records import InboxItem
from mur_sched.model.text import digest

Answer = Literal["done", "snoozed", "accepted", "declined", "corrected", "closed"]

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
GRANTING_VERBS = ("accept",)

_VERBS_IN_WORDS = {
    **dict.fromkeys(("done", "did it", "took it", "done, took it", "好了", "完成", "吃了", "✅"), "done"),
    **dict.fromkeys(("yes", "accept", "好", "是"), "accept"),
    **dict.fromkeys(("no", "decline", "不", "不要"), "decline"),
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
    """For a reply that is nothing but an answer, such as "done" or "snooze 1h"."""
    words = " ".join(text.casefold().split()).strip(" .!。！")
    snooze = re.fullmatch(r"snooze(?: (?:for |until |till )?(.{1,40}))?", words)
    if snooze:
        return f"snooze {snooze[1] or DEFAULT_SNOOZE}"
    return _VERBS_IN_WORDS.get(words)
