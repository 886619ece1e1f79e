"""When each of an agent's entries is next due.

It only says when to look. What fires is decided from the stored progress, inside the transaction that claims it.
"""

import heapq
from math import inf

from mur_sched.model.timeline import Timeline

Due = tuple[int, str]  # a slot, and its entry's id

_MOST_AT_ONCE = 2000  # in one transaction, so that one agent's burst keeps no other agent waiting long


class DueQueue:
    def __init__(self) -> None:
        self._heap: list[Due] = []

    def __len__(self) -> int:
        return len(self._heap)

    @property
    def next_due(self) -> float:
        return self._heap[0][0] if self._heap else inf

    def add(self, timeline: Timeline, now: float) -> None:
        """Queue the entry's next slot, if it has one that can fire."""
        slot = timeline.pending(now) if timeline.is_armed else None
        if slot is not None:
            heapq.heappush(self._heap, (slot, timeline.entry.id))

    def take_due(self, now: float) -> list[Due]:
        taken: list[Due] = []
        while self._heap and self._heap[0][0] <= now and len(taken) < _MOST_AT_ONCE:
            taken.append(heapq.heappop(self._heap))
        return taken

    def put_back(self, taken: list[Due]) -> None:
        for due in taken:
            heapq.heappush(self._heap, due)
