"""Each watcher's arguments. They are also checked when an entry is saved, so this loads no network library."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from typing import NoReturn
from urllib.parse import urlsplit

from mur_sched.errors import SchedError
from mur_sched.model.text import one_line, quoted
from mur_sched.model.times import parse_duration

GITHUB_KINDS = ("issues", "pulls", "releases")
GITHUB_API = "https://api.github.com"
GITHUB_TOKEN = "GITHUB_TOKEN"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        usage = " ".join(self.format_usage().split()[1:])
        raise SchedError(f"{one_line(message, 300).rstrip('.')}.", f"Usage: {usage}")


def read_arguments(watcher: str, argv: Sequence[str]) -> Namespace:
    parser = _Parser(prog=f"watch:{watcher}", add_help=False, allow_abbrev=False)
    add_arguments = {
        "disk": _add_disk_arguments,
        "feed": _add_feed_arguments,
        "github": _add_github_arguments,
        "json": _add_json_arguments,
    }[watcher]
    add_arguments(parser)
    return parser.parse_intermixed_args(argv)


def token_variable(options: Namespace) -> str | None:
    """The variable whose value is sent. Unless it is named, GitHub's token goes only to GitHub."""
    named: str | None = getattr(options, "token_env", None)
    if named:
        return named
    is_github = hasattr(options, "api_url") and origin(options.api_url) == GITHUB_API
    return GITHUB_TOKEN if is_github else None


def origin(url: str) -> str:
    """The scheme, host and port, without a user's name that could pass for the host."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"


def _add_feed_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", type=_url)
    parser.add_argument("--edits", action="store_true")
    _add_http_arguments(parser)


def _add_json_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", type=_url)
    parser.add_argument("--path", metavar="A.B", default="")
    parser.add_argument("--id", metavar="FIELD")
    parser.add_argument("--fields", metavar="A,B", type=lambda text: [name.strip() for name in text.split(",")])
    parser.add_argument("--edits", action="store_true")
    parser.add_argument("--token-header", metavar="NAME", type=_matching(r"[A-Za-z0-9_-]+", "the name of a header"))
    _add_http_arguments(parser)


def _add_github_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repository", metavar="OWNER/REPO", type=_matching(r"[\w-]+/(?!\.\.?$)[\w.-]+", "OWNER/REPO"))
    parser.add_argument("kinds", metavar="|".join(GITHUB_KINDS), nargs="*", default=GITHUB_KINDS, type=_kind)
    parser.add_argument("--api-url", metavar="URL", type=_url, default=GITHUB_API)
    _add_http_arguments(parser)


def _add_disk_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="*", default=["/"], type=_matching("[/~].*", "an absolute path"))
    parser.add_argument("--above", metavar="PERCENT", type=_percent)
    parser.add_argument("--min-free", metavar="SIZE", type=_size)
    parser.add_argument("--repeat", action="store_true")


def _add_http_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--token-env", metavar="NAME", type=_variable)
    parser.add_argument("--timeout", metavar="DURATION", type=_timeout, default=30)


def _matching(pattern: str, what: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ArgumentTypeError(f"{quoted(text)} is not {what}")
        return text

    return read


_kind = _matching("|".join(GITHUB_KINDS), "issues, pulls or releases")


def _variable(text: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", text):  # not quoted, since it may be the token itself
        raise ArgumentTypeError("give the name of a variable, such as API_TOKEN, and not its value")
    return text


def _url(text: str) -> str:
    try:
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and text.isprintable():
            return text
    except ValueError:
        pass
    raise ArgumentTypeError(f"{quoted(text)} is not an http or https URL")


def _timeout(text: str) -> int:
    try:
        seconds = parse_duration(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
    if not 0 < seconds <= 3600:
        raise ArgumentTypeError(f"{quoted(text)} is not between 1s and 1h")
    return seconds


def _percent(text: str) -> float:
    if not re.fullmatch(r"(100|\d\d?(\.\d+)?)%?", text):
        raise ArgumentTypeError(f"{quoted(text)} is not a percentage from 0 to 100")
    return float(text.removesuffix("%"))


def _size(text: str) -> int:
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([KMGT])(?:I?B)?", text.upper())
    if not match:
        raise ArgumentTypeError(f"{quoted(text)} is not a size such as 500M or 10G")
    return int(float(match[1]) * 1024 ** ("KMGT".index(match[2]) + 1))
