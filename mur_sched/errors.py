"""The errors that a person or an agent can act on."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

from mur_sched.commands import Remedy


class SchedError(Exception):
    """A refusal: what is wrong, and what to do about it. `remedy` is the text of `advice`."""

    def __init__(self, cause: str, remedy: str | Remedy = "") -> None:
        self.advice = Remedy(remedy) if isinstance(remedy, str) else remedy
        self.cause = cause
        self.remedy = self.advice.text
        super().__init__(f"{cause} {self.remedy}".strip())

    def masked(self, mask: Callable[[str], str]) -> "SchedError":
        """For showing. An error quotes the bad value, which may be a secret that was pasted in the wrong place."""
        return SchedError(mask(self.cause), mask(self.remedy))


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

    def masked(self, mask: Callable[[str], str]) -> "FieldsError":
        return FieldsError({mask(name): mask(problem) for name, problem in self.problems.items()})


@contextmanager
def reading_field(name: str) -> Iterator[None]:
    """Refuse, under this field's name, a value that cannot be read."""
    try:
        yield
    except ValueError as error:
        raise FieldsError({name: str(error)}) from None


def itemised(problems: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(f"{name}: {problem}" for name, problem in problems.items())


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The one of `known` that `word` is most likely a misspelling of. `cutoff` is the least likeness, up to 1."""
    from difflib import get_close_matches

    matches = get_close_matches(word[:100], list(known), n=1, cutoff=cutoff)
    return matches[0] if matches else None


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """` Did you mean …?`, when one of `known` is near."""
    meant = nearest(word, known, cutoff)
    return f" Did you mean `{meant}`?" if meant else ""


def choices(known: Iterable[str]) -> str:
    return ", ".join(sorted(known)) or "none"
