"""Plain data to YAML text that people can read, and that YAML 1.1 and 1.2 readers agree on."""

import json
import re

_RESERVED_WORDS = frozenset(("y", "n", "yes", "no", "on", "off", "true", "false", "null"))
_PLAIN = r"(?:[A-Za-z/]|\d+[smhd](?!\d+$)|\d[\d,/*-]* |[^\x00-\xa0])[^:#,\[\]{}?]*(?<! )"
_UNPRINTABLE = "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"


def inline(value: object) -> str:
    """On one line, and valid in both block and flow style."""
    match value:
        case dict():
            return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(inline, value)) + "]"
        case str():
            return _string(value)
    return json.dumps(value)


def block(value: object, indent: int = 0) -> str:
    """Whole lines for a mapping or a list."""
    margin = " " * indent
    lines = []
    if isinstance(value, dict):
        for key, item in value.items():
            if needs_block(item):
                lines.append(f"{margin}{inline(key)}:\n{block(item, indent + 2)}")
            else:
                lines.append(f"{margin}{inline(key)}: {inline(item)}\n")
        return "".join(lines)
    assert isinstance(value, list | tuple)
    for item in value:
        text = block(item, indent + 2).lstrip(" ") if needs_block(item) else f"{inline(item)}\n"
        lines.append(f"{margin}- {text}")
    return "".join(lines)


def needs_block(value: object) -> bool:
    if isinstance(value, list | tuple):
        return any(isinstance(item, dict) for item in value)
    return isinstance(value, dict) and bool(value)


def _string(text: str) -> str:
    if text.replace("\u200d", "").isprintable():
        is_plain = re.fullmatch(_PLAIN, text) and text.lower() not in _RESERVED_WORDS and not re.match(r"\d{4}-", text)
        return text if is_plain else "'" + text.replace("'", "''") + "'"
    return re.sub(_UNPRINTABLE, lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))
