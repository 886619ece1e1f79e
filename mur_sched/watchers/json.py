"""`watch:json`: new items of a list in a JSON answer, or each change of any other value."""

import json
from argparse import Namespace
from typing import Any

from mur_sched.errors import SchedError, choices
from mur_sched.model.text import one_line, quoted
from mur_sched.watchers.http import Fetcher, credentials, redact_url
from mur_sched.watchers.main import main
from mur_sched.watchers.state import NewsItem, WatcherState


def poll(options: Namespace, state: WatcherState) -> None:
    secret = credentials(options.token_env, options.token_header)
    fetcher = Fetcher(options.url, state, options.timeout, {"Accept": "application/json"}, secret)
    with fetcher.changed(options.url) as page:
        if page is None:
            return
        try:
            # Unlike msgspec, json accepts a lone surrogate.
            found = _value_at(json.loads(page.body), options.path, "--path")
        except (ValueError, RecursionError):
            raise SchedError(f"The answer of {redact_url(page.url)} is not JSON.") from None
        where = f"{options.path} of {redact_url(options.url)}" if options.path else redact_url(options.url)
        if isinstance(found, list):
            state.take(f"New in {where}", [_item(each, options) for each in found], existing=options.all)
        else:
            shown = _select_fields(found, options.fields)
            state.take(f"New value of {where}", [NewsItem("", _text(shown), _canonical(shown))], existing=options.all)


def _item(value: Any, options: Namespace) -> NewsItem:
    shown = _select_fields(value, options.fields)
    own_id = value.get("id") if isinstance(value, dict) else None
    identity = _value_at(value, options.id, "--id") if options.id else own_id
    version = _canonical(shown) if options.edits else None
    return NewsItem(_canonical(shown if identity is None else identity), _text(shown), version)


def _select_fields(value: Any, fields: list[str] | None) -> Any:
    if not fields:
        return value
    shown = {}
    absent = []
    for name in fields:
        try:
            shown[name] = _value_at(value, name, "--fields")
        except SchedError as error:
            absent.append(error)
    if not shown:  # a misspelt field must not pass for a value that never changes
        raise absent[0]
    return shown


def _value_at(value: Any, path: str, option: str) -> Any:
    """What a dotted path of keys and list positions leads to."""
    for step in filter(None, path.split(".")):
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            keys = f" Keys there: {one_line(choices(value), 300)}." if isinstance(value, dict) else ""
            raise SchedError(f"The answer has no {quoted(step)}, which `{option}` names.{keys}")
    return value


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


if __name__ == "__main__":
    main("json", poll)
