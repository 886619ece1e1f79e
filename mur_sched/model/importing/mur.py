"""What a profile or a proposal of mur's would mean differently here."""

import re
from collections.abc import Iterator

from mur_sched.model.cron import parse_cron
from mur_sched.model.field_types import Values
from mur_sched.model.importing.cron_dialects import on_day_and_weekday
from mur_sched.model.text import quoted


def adapt_profile(document: Values) -> list[str]:
    """Change it in place to keep its meaning. Returns what was changed, and what the owner must check."""
    lifecycle = document.get("lifecycle")
    entries = lifecycle.get("schedule") if isinstance(lifecycle, dict) else None
    notes = []
    for position, entry in enumerate(entries if isinstance(entries, list) else []):
        if isinstance(entry, dict):
            notes += adapt_entry(entry, f"entry {position}")
    return notes + list(_unread_webhook_keys(document, ""))


def adapt_entry(entry: Values, where: str) -> list[str]:
    """mur fires only when both the day and the weekday match. Cron here fires when either does."""
    expression = entry.get("cron")
    try:
        pattern = parse_cron(str(expression))
    except ValueError:
        return []  # it is reported when it is loaded
    notes = []
    if re.search(r"(?<![#/\d])\d", str(expression).split()[-1]):
        notes.append(
            f"Check the numeric weekdays of {where} ({quoted(expression)}): "
            "mur counts Sunday as 1, and here 1 is Monday."
        )
    if len(pattern.days) == 1:
        return notes
    cause = f"in mur, {quoted(expression)} needs both its day and its weekday, and here it would need only one."
    try:
        ((field, value),) = on_day_and_weekday(pattern.fields).items()
    except ValueError:
        entry["enabled"] = "false"
        return [*notes, f"Mend {where}, which is paused: {cause}"]
    if field != "cron":
        del entry["cron"]
    entry[field] = value
    return [*notes, f"Rewrote {where} as `{field}: {value}`: {cause}"]


def _unread_webhook_keys(value: object, path: str) -> Iterator[str]:
    """Their values are not quoted, since `auth` is a secret."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _unread_webhook_keys(item, f"{path}[{index}]")
    elif isinstance(value, dict) and value.get("target") == "webhook":
        keys = [key for key in value if key not in ("target", "url") and value[key]]
        if str(value.get("method")).upper() == "POST":
            keys.remove("method")
        if keys:
            yield (
                f"Check the webhook at {quoted(path)}: {' and '.join(map(quoted, keys))} would have no effect. "
                "Here it gets a POST, and only a named webhook channel can send a token."
            )
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _unread_webhook_keys(item, f"{path}.{key}" if path else key)
