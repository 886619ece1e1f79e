"""What is reported of an event beside its time: its title, place, link, attendees and notes."""

import html
import re
from collections import defaultdict

from mur_sched.model.text import one_line

_PROPERTY = re.compile(r'^(?P<name>[\w-]+)(?P<parameters>(?:[^":\n]|"[^"\n]*")*+):(?P<value>.*)', re.MULTILINE)
_COMMON_NAME = re.compile(r';CN=(?:"(?P<quoted>[^"]*)"|(?P<bare>(?:\\.|[^;])*))', re.IGNORECASE)
_LINKS = ("CONFERENCE", "X-GOOGLE-CONFERENCE", "X-MICROSOFT-SKYPETEAMSMEETINGURL", "URL")
_HTML_TAG = r"(?i)</?(?:a|b|br|div|em|html-blob|i|li|ol|p|span|strong|u|ul)(?:\s[^<>]*)?/?>"  # as Google writes them
_ESCAPES_IN_A_NAME = {"^^": "^", "^'": '"', "^n": " "}
_MOST_ATTENDEES = 10
_LONGEST_FIELD = 300
_LONGEST_NOTES = 1_000

_Properties = dict[str, list[re.Match[str]]]  # by name, in capitals


def description_of(event: str) -> str:
    """`event` is its text, with its lines unfolded."""
    properties = _properties(event)
    parts = [
        _title(properties),
        one_line(_text(properties, "LOCATION"), _LONGEST_FIELD),
        next(filter(None, (_text(properties, name) for name in _LINKS)), ""),
        _attendees(properties["ATTENDEE"]),
        one_line(_without_html(_text(properties, "DESCRIPTION")), _LONGEST_NOTES),
    ]
    return " | ".join(dict.fromkeys(filter(None, parts)))


def title_of(event: str) -> str:
    return _title(_properties(event))


def _properties(event: str) -> _Properties:
    properties = defaultdict(list)
    for each in _PROPERTY.finditer(event):
        properties[each["name"].upper()].append(each)
    return properties


def _title(properties: _Properties) -> str:
    return one_line(_text(properties, "SUMMARY"), _LONGEST_FIELD) or "(no title)"


def _text(properties: _Properties, name: str) -> str:
    return _unescaped(properties[name][0]["value"]) if properties[name] else ""


def _unescaped(value: str) -> str:
    """On one line, with single spaces."""
    return " ".join(re.sub(r"\\([\\,;:nN])", lambda escape: " " if escape[1] in "nN" else escape[1], value).split())


def _without_html(notes: str) -> str:
    return " ".join(html.unescape(re.sub(_HTML_TAG, " ", notes)).split()) if re.search(_HTML_TAG, notes) else notes


def _attendees(attendees: list[re.Match[str]]) -> str:
    if not attendees:
        return ""
    others = f" and {len(attendees) - _MOST_ATTENDEES} more" if len(attendees) > _MOST_ATTENDEES else ""
    return f"with {', '.join(map(_person, attendees[:_MOST_ATTENDEES]))}{others}"


def _person(attendee: re.Match[str]) -> str:
    given = _COMMON_NAME.search(attendee["parameters"])
    name = (given["quoted"] or given["bare"] or "") if given else ""
    name = re.sub(r"\^[\^'n]", lambda escape: _ESCAPES_IN_A_NAME[escape[0]], name)
    return one_line(_unescaped(name or re.sub(r"(?i)^mailto:", "", attendee["value"])), _LONGEST_FIELD)
