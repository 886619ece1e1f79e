"""YAML text to plain data, within limits.

This builds on the events of ruamel.yaml's C parser rather than on its loaders, for three reasons: scalars stay text
until their key gives them a type, depth and alias expansion are refused before they cost anything, and the positions
let an edit leave every other byte alone.

That parser is old, and refuses some valid YAML that people and programs do write: `{start: 22:00}`, `[there?]`, and an
emoji as two `\\u` escapes. The Python parser reads those, at a twentieth of the speed.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct
from ruamel.yaml import YAML, events
from ruamel.yaml.cyaml import CParser  # type: ignore[attr-defined]
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from mur_sched.files import read_bytes

MAX_BYTES = 8 << 20
MAX_DEPTH = 50
_MOST_UNTRUSTED_EVENTS = 300
_LONGEST_UNTRUSTED_FOR_PYTHON = 16 << 10

_NULLS = frozenset(("", "~", "null", "Null", "NULL"))


class Node(Struct, gc=False):
    """Where a value stands in the text. Scalars and aliases have no children."""

    value: Any
    start: int
    end: int
    children: "list[Node] | None" = None
    is_flow: bool = False
    key: "Node | None" = None
    merged: dict[str, Any] | None = None  # what `<<` brought in


class Document:
    """`data` is dicts, lists, strings and None. Raises ValueError with the line and the cause."""

    def __init__(self, text: str, *, layout: bool = False, limit: int = MAX_BYTES, untrusted: bool = False) -> None:
        """An `untrusted` text has further limits, which bound the time that reading it takes."""
        self.text = text
        self._layout = layout
        self._limit = limit
        self._untrusted = untrusted
        try:
            self.root = self._parse()
        except MarkedYAMLError as error:
            raise ValueError(self._syntax_error(error)) from None
        except YAMLError as error:
            line = text.encode()[: getattr(error, "position", 0)].count(b"\n") + 1
            raise ValueError(f"line {line}: It holds a control character. Save it as UTF-8 text.") from None
        if not isinstance(self.root.value, dict | None):
            raise ValueError("line 1: It must be a mapping of keys to values.")
        self.data: dict[str, Any] = {} if self.root.value is None else self.root.value

    def line_of(self, mapping: object) -> int | None:
        return self._lines.get(id(mapping))

    def _parse(self) -> Node:
        try:
            return self._document(CParser(self.text).get_event)
        except MarkedYAMLError as error:
            if not self._may_be_valid_after_all(error.problem_mark.line):
                raise
        return self._document(partial(next, _python_parser_events(self.text), None))

    def _may_be_valid_after_all(self, line_index: int) -> bool:
        """The C parser is wrong only inside brackets and about escapes."""
        if self._untrusted and len(self.text) > _LONGEST_UNTRUSTED_FOR_PYTHON:
            return False
        line = "".join(self.text.split("\n")[line_index : line_index + 1])
        return self._open_brackets > 0 or any(mark in line for mark in ("{", "[", "\\u"))

    def _document(self, next_event: Callable[[], Any]) -> Node:
        self._event = _limited(next_event) if self._untrusted else next_event
        self._lines: dict[int, int] = {}
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # value, expanded size, height
        self._expansion = self._deepest = self._open_brackets = 0
        root = Node(None, len(self.text), len(self.text))
        while (event := self._event()) is not None:
            if isinstance(event, events.NodeEvent):
                node = self._node(event, 1)
                if node.value is not None and root.value is not None:
                    raise _error_at(event, "A second document starts here. Remove the `---` before it.")
                if node.value is not None:
                    root = node
        return root

    def _node(self, event: Any, depth: int) -> Node:
        kind = type(event)
        expansion = self._expansion
        if kind is events.ScalarEvent:
            value = None if event.value in _NULLS and event.implicit[0] else event.value
            node = Node(value, event.start_mark.index, event.end_mark.index)
            if event.anchor is not None:
                self._anchors[event.anchor] = value, len(event.value), 0
            return node
        if kind is events.AliasEvent:
            return self._alias(event, depth)
        self._check_depth(event, depth)
        outer_deepest = self._deepest
        self._deepest = depth
        brackets = 1 if event.flow_style else 0
        self._open_brackets += brackets
        node = self._mapping(event, depth) if kind is events.MappingStartEvent else self._sequence(event, depth)
        self._open_brackets -= brackets
        if event.anchor is not None:
            size = node.end - node.start + self._expansion - expansion
            self._anchors[event.anchor] = node.value, size, self._deepest - depth + 1
        self._deepest = max(self._deepest, outer_deepest)
        return node

    def _alias(self, event: Any, depth: int) -> Node:
        if event.anchor not in self._anchors:
            raise _error_at(event, f"`*{event.anchor}` names no anchor. Put a value that starts with `*` in quotes.")
        value, size, height = self._anchors[event.anchor]
        self._check_depth(event, depth + height - 1)
        self._deepest = max(self._deepest, depth + height - 1)
        self._expansion += size
        if len(self.text) + self._expansion > self._limit:
            raise _error_at(event, f"Its aliases expand past the limit of {self._limit >> 10:,} KB.")
        return Node(value, event.start_mark.index, event.end_mark.index)

    def _check_depth(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise _error_at(event, f"Its nesting is past the limit of {MAX_DEPTH} deep.")

    def _sequence(self, opening: Any, depth: int) -> Node:
        children = []
        while type(event := self._event()) is not events.SequenceEndEvent:
            children.append(self._node(event, depth + 1))
        return self._container([child.value for child in children], children, opening, event)

    def _mapping(self, opening: Any, depth: int) -> Node:
        data: dict[str, Any] = {}
        children = []
        while type(event := self._event()) is not events.MappingEndEvent:
            key = self._node(event, depth + 1)
            name = key.value if type(key.value) is str else self.text[key.start : key.end]
            if name in data:
                raise _error_at(event, f"The key `{name}` is written twice. Keep one; each list item starts with `- `.")
            child = self._node(self._event(), depth + 1)
            child.key = key
            key.value = name
            data[name] = child.value
            children.append(child)
        node = self._container(data, children, opening, event)
        if "<<" in data:
            sources = data.pop("<<")
            node.merged = {}
            for source in reversed(sources if isinstance(sources, list) else [sources]):
                if not isinstance(source, dict):
                    raise _error_at(opening, "`<<` merges only mappings.")
                node.merged |= source
            data |= node.merged | data  # its own keys win, and keep their order
        self._lines[id(data)] = opening.start_mark.line + 1
        return node

    def _container(self, value: object, children: list[Node], opening: Any, closing: Any) -> Node:
        end = closing.end_mark.index if opening.flow_style else children[-1].end
        return Node(value, opening.start_mark.index, end, children if self._layout else None, opening.flow_style)

    def _syntax_error(self, error: MarkedYAMLError) -> str:
        line = error.problem_mark.line + 1
        began = error.context_mark.line + 1 if error.context_mark else line
        context = f" ({error.context} from line {began})" if began != line else ""
        lines = self.text.split("\n")
        typed = lines[min(line, len(lines)) - 1]
        hint = ""
        if "\t" in typed:
            hint = " Indent with spaces, not tabs."
        elif ": *" in typed or ": @" in typed or "mapping values" in error.problem:
            hint = " Put a value in quotes if it starts with `*` or `@`, or holds `: `."
        return f"line {line}: {error.problem}{context}.{hint}"


def _limited(next_event: Callable[[], Any]) -> Callable[[], Any]:
    numbers = itertools.count(1)

    def next_within_limit() -> Any:
        event = next_event()
        if event is not None and next(numbers) > _MOST_UNTRUSTED_EVENTS:
            raise _error_at(event, f"It is past the limit of {_MOST_UNTRUSTED_EVENTS} keys and values.")
        return event

    return next_within_limit


def _python_parser_events(text: str) -> Iterator[Any]:
    for event in YAML(typ="safe", pure=True).parse(text):
        if isinstance(event, events.ScalarEvent):  # JSON writes an emoji as two escapes
            event.value = event.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        yield event


def read_text(path: Path) -> str:
    return decode(read_bytes(path, MAX_BYTES))


def decode(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise ValueError(f"line {line}: It is not UTF-8. Save it as UTF-8 text.") from None


def _error_at(event: Any, problem: str) -> ValueError:
    return ValueError(f"line {event.start_mark.line + 1}: {problem}")
