"""The variables of imported commands. The agent can read its profile, so those that may be secret stay out of it."""

import re
import shlex
from collections.abc import Mapping
from itertools import count

PREFIX = "IMPORTED_"

_NAMES_A_SECRET = r"(?i)token|secret|pass|pwd|key|auth|credential|hook|cookie|dsn|(^|_)(pw|pat|pin)($|_)"
_NEVER_SECRET = r"\w*PATH|SHELL|HOME|TZ|LANG|LANGUAGE|LC_\w+|DISPLAY|XAUTHORITY|SSH_AUTH_SOCK|XDG_\w+|DBUS_\w+"
_WORD = r"(?:[A-Z]?[a-z]{1,16}(?:[A-Z][a-z]{2,16}){0,2}|[A-Z]{1,16})?[0-9]{0,4}"


class SecretNames:
    """Chooses the names for secrets.env. `stored` is what that file holds already."""

    def __init__(self, stored: Mapping[str, str]) -> None:
        self._taken = dict(stored)

    def name_for(self, variable: str, value: str) -> str:
        """The same value gets the same name again, and another value never takes its place."""
        names = (PREFIX + variable + (f"_{number}" if number > 1 else "") for number in count(1))
        return next(name for name in names if self._taken.setdefault(name, value) == value)


def may_be_secret(variable: str, value: str) -> bool:
    """By its name, or because its value is more than words, numbers and paths."""
    if not value or re.fullmatch(_NEVER_SECRET, variable):
        return False
    if re.search(_NAMES_A_SECRET, variable) or "://" in value:
        return True
    return not all(re.fullmatch(_WORD, piece) for piece in re.findall("[A-Za-z0-9]+", value))


def assignments(variables: Mapping[str, str], names: SecretNames) -> tuple[list[str], dict[str, str]]:
    """The shell's words that give one command these variables, and the secrets that those words refer to."""
    words = []
    secrets = {}
    for variable, value in variables.items():
        if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", variable):
            raise ValueError("One of its variables has a name that a shell cannot set.")
        if may_be_secret(variable, value):
            name = names.name_for(variable, value)
            secrets[name] = value
            words.append(f'{variable}="${{{name}?}}"')
        else:
            words.append(f"{variable}={shlex.quote(value)}")
    return words, secrets


def secrets_named_in(command: str, variables: Mapping[str, str]) -> dict[str, str]:
    """The imported secrets that a command refers to, which are the only ones that it is given."""
    return {name: variables[name] for name in re.findall(rf"\$\{{({PREFIX}\w+)", command) if name in variables}
