"""A client's settings files: ours merged in, all else kept."""

import json
import os
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from mur_sched.execution.runners.presets import SERVER
from mur_sched.files import read_bytes, storage_errors, write_atomically
from mur_sched.store.home import file_errors

Patch = dict[str, Any] | str  # settings to merge, or the whole of a file that is ours alone

_MAX_BYTES = 256 << 20


class SettingsFile:
    """JSON or TOML, by its name. One that cannot be understood is refused, and so never overwritten."""

    def __init__(self, path: Path, *, blank: bool = False) -> None:
        self.path = path
        self._document: dict[str, Any] | None = None
        with file_errors(path):
            self._text = read_bytes(path, _MAX_BYTES).decode("utf-8-sig") if not blank and os.path.exists(path) else ""

    @property
    def document(self) -> dict[str, Any]:
        if self._document is None:
            with file_errors(self.path):
                self._document = _toml(self._text) if self.path.suffix == ".toml" else _json(self._text)
        return self._document

    def apply(self, patch: Patch) -> bool:
        """Change the file in memory, and say whether that was needed."""
        if isinstance(patch, str):
            needed = patch != self._text
            self._text = patch
        else:
            with file_errors(self.path):
                needed = _merge(self.document, patch)
        return needed

    def revert(self, patch: Patch) -> bool:
        """Take out what `apply` puts in, and say whether any of it was there. A file that is ours alone is emptied."""
        if isinstance(patch, str):
            was_there, self._text = bool(self._text), ""
            return was_there
        return _unmerge(self.document, patch)

    def text(self) -> str:
        if self._document is None:
            return self._text
        if self.path.suffix != ".toml":
            return json.dumps(self._document, indent=2, ensure_ascii=False) + "\n"
        with file_errors(self.path):
            return _edited_toml(self._text, self._document)


def save(files: list[SettingsFile]) -> None:
    """Nothing is written until every file's text is ready."""
    for path, text in [(file.path, file.text()) for file in files]:
        if not text and not path.is_symlink():
            with storage_errors("remove", path):
                path.unlink(missing_ok=True)
            continue
        with storage_errors("create", path.parent):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Half of a surrogate pair, which JavaScript leaves in text that it shortens, goes back as the escape it was.
        write_atomically(path, text.encode(errors="backslashreplace"))


def _json(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text if text.strip() else "{}")
    except (ValueError, RecursionError) as error:
        raise ValueError(f"It is not plain JSON, without comments: {error}.") from None
    if not isinstance(document, dict):
        raise ValueError("It is not a JSON object.")
    return document


def _toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"It is not valid TOML: {error}.") from None


def _edited_toml(text: str, wanted: dict[str, Any]) -> str:
    """`text`, with its comments, changed to mean `wanted`.

    A table added among dotted keys swallows the keys after it, so the result is read back, and inline tables are tried.
    """
    import tomlkit

    for inline in (False, True):
        with suppress(tomlkit.exceptions.TOMLKitError, ValueError):
            document = tomlkit.parse(text)
            _update_table(document, tomllib.loads(text), wanted, inline)
            edited = tomlkit.dumps(document)
            if tomllib.loads(edited) == wanted:
                return edited
    raise ValueError("Its layout cannot be edited without changing its meaning.")


def _update_table(
    table: MutableMapping[str, Any], present: dict[str, Any], wanted: dict[str, Any], inline: bool
) -> None:
    import tomlkit

    for key in present.keys() - wanted.keys():
        del table[key]
    for key, value in wanted.items():
        if value == present.get(key):
            continue
        if isinstance(value, dict) and key in present:
            _update_table(table[key], present[key], value, inline)
        elif isinstance(value, dict) and inline:
            added = tomlkit.inline_table()
            added.update(value)
            table[key] = added
        else:
            table[key] = value


def _merge(settings: dict[str, Any], patch: dict[str, Any]) -> bool:
    """Mappings are merged and lists are added to. Anything else, a tuple included, replaces what is there."""
    changed = False
    for key, wanted in patch.items():
        present = settings.get(key)
        if present is not None and isinstance(wanted, dict | list) and not isinstance(present, type(wanted)):
            raise ValueError(f"Its `{key}` is not a {'list' if isinstance(wanted, list) else 'mapping'}.")
        if isinstance(wanted, dict):
            if present is None:
                settings[key] = {}
            changed |= _merge(settings[key], wanted)
            continue
        if isinstance(wanted, list):
            wanted = _extended(present or [], wanted)
        value = list(wanted) if isinstance(wanted, tuple) else wanted
        if present != value:
            settings[key] = value
            changed = True
    return changed


def _unmerge(settings: dict[str, Any], patch: dict[str, Any]) -> bool:
    """A value that the owner has changed stays, except in our own server. What is left empty goes."""
    changed = False
    for key, ours in patch.items():
        present = settings.get(key)
        if isinstance(ours, dict) and isinstance(present, dict) and key != SERVER:
            was_there, is_left = _unmerge(present, ours), bool(present)
        elif isinstance(ours, list) and isinstance(present, list):
            kept = [each for each in map(_without_our_hooks, present) if each is not None and each not in ours]
            was_there, is_left = kept != present, bool(kept)
            settings[key] = kept
        else:
            was_there, is_left = present is not None and (key == SERVER or present == ours), False
        if was_there and not is_left:
            del settings[key]
        changed |= was_there
    return changed


def _extended(present: list[Any], wanted: list[Any]) -> list[Any]:
    kept = [item if item in wanted else _without_our_hooks(item) for item in present]
    return [item for item in kept if item is not None] + [item for item in wanted if item not in kept]


def _without_our_hooks(group: object) -> object:
    """The hooks of an earlier connection, to another agent or installation, give way to the new ones."""
    if not isinstance(group, dict):
        return group
    hooks = group.get("hooks")
    if not isinstance(hooks, list) or not hooks:
        return group
    others = [hook for hook in hooks if not (" -m mur_sched " in str(hook) and " agent hook " in str(hook))]
    return group | {"hooks": others} if others else None
