"""Changing the owner's files. The agent's side cannot import this."""

import codecs
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from mur_sched.errors import SchedError, StorageError
from mur_sched.files import read_bytes, version_of, write_atomically
from mur_sched.model.field_types import to_raw
from mur_sched.store.home import UnreadableFileError, file_errors
from mur_sched.store.locks import exclusive
from mur_sched.store.yaml.parse import MAX_BYTES, Document, decode
from mur_sched.store.yaml.patch import editable, patch_yaml


class YamlEdit:
    """A YAML file, freshly read under its lock. Change `data` in place, then `save`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.version = version_of(path)
        with file_errors(path):
            self._content = read_bytes(path, MAX_BYTES) if self.version else b""
            self.document = editable(decode(self._content))
        self.data = self.document.data
        self._can_undo = False

    def mapping(self, *keys: str) -> dict[str, Any]:
        """The mapping under these keys, made where it is absent or empty."""
        mapping = self.data
        for key in keys:
            if not isinstance(mapping.get(key), dict):
                mapping[key] = {}
            mapping = mapping[key]
        return mapping

    def items(self, *keys: str) -> list[Any]:
        """The list under these keys, made where it is absent. A single value becomes its first item."""
        parent = self.mapping(*keys[:-1])
        key = keys[-1]
        present = parent.get(key)
        if not isinstance(present, list):
            parent[key] = [present] if present else []
        items: list[Any] = parent[key]
        return items

    def is_shared(self, items: list[Any]) -> bool:
        """Whether an alias puts this very list elsewhere too, so that a change in place would show there."""
        return self._list_counts[id(items)] > 1

    @cached_property
    def _list_counts(self) -> Counter[int]:
        counts: Counter[int] = Counter()
        waiting: list[Any] = [self.data]
        while waiting:
            value = waiting.pop()
            if isinstance(value, list):
                counts[id(value)] += 1
                waiting += value
            elif isinstance(value, dict):
                waiting += value.values()
        return counts

    def result(self) -> Document:
        """The new text, read back to prove that it says exactly what `data` does."""
        text = patch_yaml(self.document, self.data)
        if len(text.encode()) > MAX_BYTES:
            raise SchedError(f"{self.path} would grow past the limit of 8 MB.", "Remove or prune entries first.")
        try:
            document = Document(text)
            if document.data == to_raw(self.data):
                return document
        except ValueError:
            pass
        raise UnreadableFileError(
            f"This change to {self.path} would alter other parts of it, which share an anchor or a layout with it.",
            "Nothing was written. Make the change by hand.",
        )

    def save(self, result: Document | None = None) -> None:
        text = (result or self.result()).text
        if text == self.document.text:
            return
        if version_of(self.path) != self.version:
            raise StorageError(f"{self.path} was saved by another program meanwhile.", "Try again.")
        if self.version and not os.access(self.path, os.W_OK):
            raise StorageError(f"{self.path} is read-only.", "Make it writable, then try again.")
        byte_order_mark = codecs.BOM_UTF8 if self._content.startswith(codecs.BOM_UTF8) else b""
        if b"\r\n" in self._content:
            text = text.replace("\n", "\r\n")
        write_atomically(self.path, byte_order_mark + text.encode())
        self.version = version_of(self.path)
        self._can_undo = True

    def keep(self) -> None:
        self._can_undo = False

    @contextmanager
    def undone_on_error(self) -> Iterator[None]:
        """Put the file back if what goes with the save fails before `keep`, so that a refusal has changed nothing."""
        try:
            yield
        except StorageError as error:
            if self._can_undo and version_of(self.path) == self.version:
                try:
                    write_atomically(self.path, self._content)
                except StorageError:
                    raise StorageError(
                        f"{error.cause} {self.path} has the change all the same.", error.remedy
                    ) from None
            raise


@contextmanager
def edit_yaml(path: Path, lock: Path | None = None) -> Iterator[YamlEdit]:
    """Edits of one file run one after the other, so none is lost. The lock is on its folder, unless one is given."""
    with exclusive(lock or path.parent, path):
        yield YamlEdit(path)
