"""The errors that a person or an agent can act on."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager


class SchedError(Exception):
    """A refusal: what is wrong, and what to do about it."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy


class NotFoundError(SchedError):
    """No agent, entry, proposal or run goes by that name."""


class StorageError(SchedError):
    """The home cannot be read or written just now. Nothing was changed."""


class DatabaseError(StorageError):
    """The same, of an agent's database."""


class BusyError(DatabaseError):
    """Another process holds the database."""


class FieldsError(SchedError):
    """Every problem of one request, by field, so that each front end can spell the field its own way."""

    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__("\n".join(itemised(problems)))
        self.problems = problems


@contextmanager
def reading_field(name: str) -> Iterator[None]:
    """Refuse, under this field's name, a value that cannot be read."""
    try:
        yield
    except ValueError as error:
        raise FieldsError({name: str(error)}) from None


def itemised(problems: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(f"{name}: {problem}" for name, problem in problems.items())


def suggestion(word: str, known: Iterable[str]) -> str:
    """` Did you mean …?`, when one of `known` is near."""
    from difflib import get_close_matches

    nearest = get_close_matches(word[:100], list(known), n=1)
    return f" Did you mean `{nearest[0]}`?" if nearest else ""


def choices(known: Iterable[str]) -> str:
    return ", ".join(sorted(known)) or "none"
