"""One address with several recipients: one that fails neither keeps the text from the others nor repeats it to them."""

from collections.abc import Callable, Sequence
from functools import partial

from mur_sched.channels.base import Part, SendError


class FanOut:
    """Who has had a part is known only to this process, so a restart can repeat that part."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._delivered: dict[str, set[tuple[int, int]]] = {}  # part and recipient, by the key of an unfinished message

    def parts(self, key: str, sends: Sequence[Callable[[int], None]]) -> list[Part]:
        """Each of `sends` gives one part of the text to the recipient with a given number."""
        if self._count == 1:
            return [partial(send, 0) for send in sends]
        return [partial(self._send_to_all, key, part, send, part == len(sends)) for part, send in enumerate(sends, 1)]

    def _send_to_all(self, key: str, part: int, send: Callable[[int], None], is_last: bool) -> None:
        delivered = self._delivered.setdefault(key, set())
        errors = []
        for recipient in range(self._count):
            try:
                if (part, recipient) not in delivered:
                    send(recipient)
                    delivered.add((part, recipient))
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
