"""One address with several recipients: one that fails neither keeps the text from the others nor repeats it to them."""

from collections.abc import Callable, Sequence
from functools import partial

from mur_sched.channels.base import Part, SendError

Send = Callable[[int], Sequence[str] | None]


class FanOut:
    """Who has had a part is known only to this process, so a restart can repeat that part."""

    def __init__(self, count: int) -> None:
        self._count = count
        # By the key of an unfinished message, and then by part and recipient: the references of what was sent.
        self._delivered: dict[str, dict[tuple[int, int], Sequence[str]]] = {}

    def parts(self, key: str, sends: Sequence[Send]) -> list[Part]:
        """Each of `sends` gives one part of the text to the recipient with a given number."""
        if self._count == 1:
            return [partial(send, 0) for send in sends]
        return [partial(self._send_to_all, key, part, send, part == len(sends)) for part, send in enumerate(sends, 1)]

    def _send_to_all(self, key: str, part: int, send: Send, is_last: bool) -> list[str]:
        delivered = self._delivered.setdefault(key, {})
        errors = []
        for recipient in range(self._count):
            try:
                if (part, recipient) not in delivered:
                    delivered[part, recipient] = send(recipient) or ()
            except SendError as error:
                errors.append(error)
        # A refusal ends the delivery, so it waits until the others have had all of the text.
        temporary = [error for error in errors if not error.permanent]
        if temporary:
            raise max(temporary, key=lambda error: error.retry_after)
        if errors and is_last:
            raise errors[0]
        if is_last:
            self._delivered.pop(key, None)
        return [
            reference for (number, _), references in delivered.items() if number == part for reference in references
        ]
