"""What is kept of a conversation between its turns: the program's id for it, and what it had used so far."""

import json
from contextlib import suppress

import msgspec
from msgspec.structs import asdict, replace

from mur_sched.model.usage import NO_USAGE, Usage

_FIGURES = {"cost": "cost_usd", "input_tokens": "input_tokens", "output_tokens": "output_tokens"}


class StoredConversation:
    """`stored` is an id alone, or JSON with one for each `scope`, which is a folder where the program needs that."""

    def __init__(self, stored: str | None, scope: str) -> None:
        self._scope = scope
        self._usage_key = f"usage {scope}"
        self._values = {"": stored or ""}
        with suppress(msgspec.DecodeError):
            self._values = msgspec.json.decode(stored or "{}", type=dict[str, str])

    @property
    def session(self) -> str | None:
        return self._values.get(self._scope) or None

    @property
    def usage(self) -> Usage | None:
        """As the program last reported it. None if that is not known."""
        stored = self._values.get(self._usage_key)
        return msgspec.json.decode(stored, type=Usage) if stored else None

    def updated(self, session: str, usage: Usage) -> str:
        """A figure that this turn has left out stays as it was, or the next turn would count all of it again."""
        values = self._values | {self._scope: session}
        before = self.usage if session == self.session else NO_USAGE
        if before is not None or usage != NO_USAGE:
            given = {name: figure for name, figure in asdict(usage).items() if figure is not None}
            usage = replace(before or NO_USAGE, **given)
            values[self._usage_key] = msgspec.json.encode(usage).decode()
        return json.dumps(values)


def usage_of_turn(reported: Usage, before: Usage | None, cumulative: tuple[str, ...]) -> Usage:
    """Without `before`, a figure for the whole conversation says nothing of this turn."""
    figures = asdict(reported)
    for name in (_FIGURES[each] for each in cumulative):
        earlier = getattr(before, name, None) or 0
        if before is None:
            figures[name] = None
        elif figures[name] is not None and figures[name] >= earlier:  # a lower one has started again from nothing
            figures[name] = round(figures[name] - earlier, 9)
    return Usage(**figures)
