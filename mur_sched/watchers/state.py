"""What a watcher has seen, and the news that the owner has not had yet.

News joins a queue in `MUR_STATE` when it is first seen, and each run prints the head of that queue. It leaves the queue
only when a later run finds that the watermark is the start of the run that printed it, which means that all of that run
succeeded. So neither a failed turn nor a source that has dropped the item meanwhile can lose it.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import msgspec
from msgspec import Struct, field

from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.files import write_atomically
from mur_sched.model.daily_notices import was_told_today
from mur_sched.model.text import digest, escape_hidden

MAX_PRINTED = 12_000  # of the 16,000 characters that are delivered, since masking can lengthen a text
MAX_LINE = 8_000
MAX_QUEUED = 4_000_000  # characters
MAX_GONE = 10_000  # remembered items that the source no longer lists


class NewsItem(Struct, frozen=True):
    key: str
    text: str | None  # None for what is only to be remembered
    version: object = None  # another version of a known item is news again
    at: float | None = None


class RateLimit(Struct, frozen=True):
    """A server's request that no more requests be sent for a while."""

    until: float = 0
    refusals: int = field(default=0, name="strikes")  # in a row
    had_token: bool = False


class KnownFile(Struct, frozen=True, array_like=True):
    """A file of a watched folder, as it was at the last run that found it."""

    inode: int
    size: int
    modified: int
    unchanged_since: float
    is_reported: bool = False  # or it was there before the entry
    is_absent: bool = False

    def has_content_of(self, other: "KnownFile") -> bool:
        return (self.size, self.modified) == (other.size, other.modified)


class WatcherState(Struct):
    source: str = ""
    since: float = 0  # the watermark when this source was first watched
    has_polled: bool = field(default=False, name="has_looked")
    seen: dict[str, str] = {}  # digests of key and version, the least recently listed first
    validators: dict[str, dict[str, str]] = {}  # headers for a conditional request, by a digest of its URL
    rate_limit: RateLimit = field(default=RateLimit(), name="hold")
    levels: dict[str, float] = {}  # the headroom of each low disk, when it was last reported
    marks: dict[str, str] = {}  # of a feed's items: see `feed_identity`
    problems: dict[str, float] = {}  # when each was last reported, by a digest of its subject
    files: dict[str, KnownFile] = {}  # by a digest of the path
    unread_since: float | None = None  # while a calendar's events are reported from its last copy
    queue: list[tuple[str, str]] = []  # heading and line
    printed: int = 0
    printed_by: float | None = None

    @classmethod
    def load(cls, path: Path, source: object, watermark: float) -> "WatcherState":
        """Without the news that has been delivered. Another `source` starts afresh, but keeps the news that has not."""
        try:
            state = msgspec.json.decode(path.read_bytes(), type=cls) if path.exists() else cls()
        except msgspec.DecodeError:
            raise SchedError(
                f"{path} is damaged.", Remedy("Clear it with {}.", Command.UPDATE.step("--reset"))
            ) from None
        if state.printed_by == watermark:
            del state.queue[: state.printed]
        state.printed = 0
        state.printed_by = None
        if state.source != digest(source):
            return cls(digest(source), watermark, queue=state.queue)
        return state

    def save(self, path: Path) -> None:
        content = msgspec.json.encode(self)
        if path.exists() and path.read_bytes() == content:
            return
        write_atomically(path, content)

    def knows(self, key: str) -> bool:
        return short_digest(key) in self.seen

    def is_recent(self, item: NewsItem) -> bool:
        return item.at is not None and item.at >= int(self.since)

    def room(self) -> int:
        """How many more characters of news may be queued."""
        return MAX_QUEUED - sum(len(heading) + len(line) for heading, line in self.queue)

    def enqueue(self, heading: str, text: str) -> int:
        """Returns how much room it took."""
        self.queue.append((_single_line(heading[:1000], 200), _single_line(text, MAX_LINE)))
        return sum(map(len, self.queue[-1]))

    def report_problem(self, subject: str, cause: str, now: float) -> None:
        """Queue a failure of one part of the source, once a day. A failed run would hold back the other parts' news."""
        self.problems = {key: told for key, told in self.problems.items() if was_told_today(told, now)}
        if short_digest(subject) not in self.problems:
            self.problems[short_digest(subject)] = now
            self.enqueue(subject, f"{cause} It is tried again at each run.")

    def take(self, heading: str, items: Iterable[NewsItem], *, existing: bool = True) -> None:
        """Queue the news among `items`. Without `existing`, a first poll takes only what is dated since `since`."""
        room = self.room()
        listed = {short_digest(item.key): item for item in items}
        for key, item in listed.items():
            version = "" if item.version is None else short_digest(item.version)
            is_changed = key in self.seen and bool(version) and self.seen[key] not in ("", version)
            is_new = key not in self.seen and (existing or self.has_polled or self.is_recent(item))
            if item.text is not None and (is_new or is_changed):
                if room <= 0:
                    self.validators.clear()  # it stays unseen, and the next poll must fetch it again
                    continue
                room -= self.enqueue(heading, item.text)
            self.seen.pop(key, None)
            self.seen[key] = version
        gone = [key for key in self.seen if key not in listed]
        for key in gone[:-MAX_GONE]:
            del self.seen[key]
        self.has_polled = True

    def pending_lines(self, started: float) -> Iterator[str]:
        """The lines to print: as much of the queue as one message holds."""
        room, last_heading = MAX_PRINTED, ""
        for heading, line in self.queue:
            room -= len(f"- {line}\n")
            if heading != last_heading:
                room -= len(f"{heading}:\n")
            if room < 0:
                break
            self.printed += 1
            self.printed_by = started
            last_heading = heading
        for heading, news in groupby(self.queue[: self.printed], key=lambda each: each[0]):
            yield f"{heading}:"
            yield from (f"- {line}" for _, line in news)  # so that no remote text can be a control line
        waiting = len(self.queue) - self.printed
        if waiting:
            yield f"({waiting:,} more will follow in the next runs.)"


def short_digest(value: object) -> str:
    return digest(value)[:16]


def _single_line(text: str, limit: int) -> str:
    line = escape_hidden(" ".join(text.split()))
    if len(line) > limit:
        line = f"{line[: limit - 50]} [… cut here, of {len(line):,} characters]"
    # Masking hides a key up to its end mark. Without one, it would take the other items too.
    return f"{line} -----END" if "PRIVATE KEY-----" in line else line
