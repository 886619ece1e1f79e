"""Each watcher's arguments. They are also checked when an entry is saved, so this loads no network library."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn
from urllib.parse import urlsplit

from mur_sched.errors import SchedError
from mur_sched.model.masking import MASK
from mur_sched.model.text import one_line, quoted
from mur_sched.model.times import DAY, HOUR, MINUTE, format_duration, parse_duration, require_clear_duration
from mur_sched.model.times_of_day import parse_time_of_day

GITHUB_KINDS = ("issues", "pulls", "releases")
GITHUB_API = "https://api.github.com"
GITHUB_TOKEN = "GITHUB_TOKEN"
SKIP = "skip"  # a value of `--all-day`

_ALL_KINDS = (*GITHUB_KINDS, "checks")
_VARIABLE_REFERENCE = r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}"
_CALENDAR_FORMS = "Give an absolute path, an http, https or webcal address, or ${NAME} for an address in secrets.env"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        usage = " ".join(self.format_usage().split()[1:])
        if self.prog == "watch:calendar":
            message = re.sub(r"://\S+", f"://{MASK}", message)
        raise SchedError(f"{one_line(message, 300).rstrip('.')}.", f"Usage: {usage}")


def read_arguments(watcher: str, argv: Sequence[str]) -> Namespace:
    parser = _Parser(prog=f"watch:{watcher}", add_help=False, allow_abbrev=False)
    add_arguments = {
        "calendar": _add_calendar_arguments,
        "disk": _add_disk_arguments,
        "feed": _add_feed_arguments,
        "folder": _add_folder_arguments,
        "github": _add_github_arguments,
        "json": _add_json_arguments,
    }[watcher]
    add_arguments(parser)
    options = parser.parse_intermixed_args(argv)
    if watcher == "github":
        _check_kinds(parser, options)
    return options


def is_path(calendar: str) -> bool:
    return calendar.startswith(("/", "~"))


def variable_named(calendar: str) -> str | None:
    """The NAME of `${NAME}`."""
    reference = re.fullmatch(_VARIABLE_REFERENCE, calendar)
    return reference[1] if reference else None


def calendar_address(calendar: str, variables: Mapping[str, str]) -> str:
    """The address to fetch. A variable must hold all of it, so no secret can be added to an address of one's choice."""
    name = variable_named(calendar)
    if name and name not in variables:
        raise SchedError(f"{calendar} is not set.", f"Put `{name}=` and the calendar's address in secrets.env.")
    address = _without_webcal(variables[name].strip() if name else calendar)
    if not _is_url(address):
        raise SchedError(f"{calendar} does not hold an http, https or webcal address.")
    return address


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
    parser.add_argument("kinds", metavar="|".join(_ALL_KINDS), nargs="*", default=GITHUB_KINDS, type=_kind)
    parser.add_argument("--ref", metavar="REF", type=_ref)
    parser.add_argument("--until-passed", action="store_true")
    parser.add_argument("--api-url", metavar="URL", type=_url, default=GITHUB_API)
    _add_http_arguments(parser)


def _check_kinds(parser: ArgumentParser, options: Namespace) -> None:
    if "checks" not in options.kinds:
        if options.ref or options.until_passed:
            parser.error("`--ref` and `--until-passed` go only with `checks`")
    elif set(options.kinds) != {"checks"}:
        parser.error("`checks` can end its entry, so watch the other kinds in an entry of their own")
    elif not options.ref:
        parser.error("`checks` needs `--ref`, with a pull request's number, a branch, a tag or a commit")


def _add_calendar_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("calendar", metavar="URL|FILE|${NAME}", type=_calendar)
    parser.add_argument("--before", metavar="DURATION", type=_before, default=15 * MINUTE)
    parser.add_argument("--all-day", metavar=f"HH:MM|{SKIP}", type=_all_day, default=0)
    parser.add_argument("--timeout", metavar="DURATION", type=_timeout, default=30)


def _add_folder_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", type=_absolute_path)
    parser.add_argument("--match", metavar="PATTERN", action="append", type=_matching("[^/]+", "a pattern for names"))
    parser.add_argument("--recursive", action="store_true")
    parser.add_argument("--settle", metavar="DURATION", type=_duration(1, DAY), default=10)
    parser.add_argument("--edits", action="store_true")
    parser.add_argument("--all", action="store_true")


def _add_disk_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="*", default=["/"], type=_absolute_path)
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


_kind = _matching("|".join(_ALL_KINDS), "issues, pulls, releases or checks")
_absolute_path = _matching("[/~].*", "an absolute path")
# As in git, no part starts with a dot, so a ref cannot lead to another path of the API.
_ref = _matching(r"(?![./])(?!.*(?:\.\.|/[./]))[^\x00-\x20~^:?*\[\\]+", "a pull request's number, a branch or a commit")


def _variable(text: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", text):  # not quoted, since it may be the token itself
        raise ArgumentTypeError("give the name of a variable, such as API_TOKEN, and not its value")
    return text


def _url(text: str) -> str:
    if not _is_url(text):
        raise ArgumentTypeError(f"{quoted(text)} is not an http or https URL")
    return text


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and text.isprintable()
    except ValueError:
        return False


def _calendar(text: str) -> str:
    is_address = _is_url(_without_webcal(text)) and "${" not in text
    if not (is_address or is_path(text) or variable_named(text)):
        raise ArgumentTypeError(_CALENDAR_FORMS)  # not quoted, since it may be a private address
    return text


def _without_webcal(address: str) -> str:
    """`webcal` only tells a browser to open a calendar program, which then fetches it over https."""
    return re.sub(r"(?i)^webcals?://", "https://", address)


def _all_day(text: str) -> int | str:
    try:
        return SKIP if text == SKIP else parse_time_of_day(text) % DAY
    except ValueError:
        raise ArgumentTypeError(f"{quoted(text)} is not a time such as 09:00, or `{SKIP}`") from None


def _duration(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        try:
            seconds = parse_duration(text)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None
        if not least <= seconds <= most:
            raise ArgumentTypeError(
                f"{quoted(text)} is not between {format_duration(least)} and {format_duration(most)}"
            )
        return seconds

    return read


_timeout = _duration(1, HOUR)


def _before(text: str) -> int:
    try:
        require_clear_duration(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
    return _duration(0, 366 * DAY)(text)


def _percent(text: str) -> float:
    if not re.fullmatch(r"(100|\d\d?(\.\d+)?)%?", text):
        raise ArgumentTypeError(f"{quoted(text)} is not a percentage from 0 to 100")
    return float(text.removesuffix("%"))


def _size(text: str) -> int:
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([KMGT])(?:I?B)?", text.upper())
    if not match:
        raise ArgumentTypeError(f"{quoted(text)} is not a size such as 500M or 10G")
    return int(float(match[1]) * 1024 ** ("KMGT".index(match[2]) + 1))
