"""New agent folders. One appears whole or not at all, and never over another."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mur_sched.errors import NotFoundError, SchedError, choices
from mur_sched.files import list_untrusted_files, read_bytes, write_atomically
from mur_sched.model.field_types import Values
from mur_sched.model.profile import read_profile
from mur_sched.model.text import quoted
from mur_sched.store.home import AgentFolder, Home, file_errors
from mur_sched.store.locks import exclusive
from mur_sched.store.yaml.parse import MAX_BYTES, decode, read_text
from mur_sched.store.yaml.patch import editable, patch_yaml

_PACKAGE = Path(__file__).parent.parent
_NEW_PROFILE = """\
# This is your file. Edit it by hand or with `mur-sched`; comments survive either way.
name: agent
lifecycle:
  schedule: []
"""


def template_path(template: str) -> Path:
    """A profile by its path, or one of the examples by its name."""
    # An installed package carries the examples; a checkout has them beside it.
    examples = {path.stem: path for root in (_PACKAGE.parent, _PACKAGE) for path in root.glob("profiles/*.yaml")}
    path = Path(os.path.expanduser(template))
    if os.path.isfile(path):
        return path
    if template not in examples:
        raise NotFoundError(f"The template {quoted(template)} was not found.", f"Give a file, or: {choices(examples)}.")
    return examples[template]


def create_agent(home: Home, name: str, scheduler: Values, template: Path | None) -> None:
    folder = AgentFolder(home, name)
    with file_errors(template or folder.profile_path):
        document = editable(read_text(template) if template else _NEW_PROFILE)
        read_profile(name, document.data, machine_zone=lambda: "UTC", hosted_runner=False, line_of=document.line_of)
    document.data["name"] = name
    if scheduler:
        document.data["scheduler"] = (document.data.get("scheduler") or {}) | scheduler
    _place(folder, patch_yaml(document, document.data).encode(), {})


def copy_agent(home: Home, name: str, source: Path, adapt: Callable[[Values, str], None]) -> int:
    """Copy a profile and its proposals, and return how many proposals there were.

    `adapt` is given each file's content, to change in place, and its name. A file that it leaves is copied exactly.
    """
    waiting = {}
    for _, path in list_untrusted_files(source / "schedule-proposals"):
        with suppress(OSError, ValueError):
            waiting[path.name] = read_bytes(path, MAX_BYTES, follow_links=False)
    with file_errors(source / "profile.yaml"):
        profile = read_bytes(source / "profile.yaml", MAX_BYTES)
    profile = _adapted(profile, "profile.yaml", adapt)
    _place(AgentFolder(home, name), profile, {file: _adapted(each, file, adapt) for file, each in waiting.items()})
    return len(waiting)


def _adapted(content: bytes, file: str, adapt: Callable[[Values, str], None]) -> bytes:
    try:
        document = editable(decode(content))
    except ValueError:
        return content  # it is reported when it is loaded
    adapt(document.data, file)
    text = patch_yaml(document, document.data)
    return content if text == document.text else text.encode()


def _place(folder: AgentFolder, profile: bytes, proposals: dict[str, bytes]) -> None:
    folder.home.create()
    folder.create()
    with exclusive(folder.edit_lock_path, folder.path):
        if os.path.lexists(folder.profile_path):
            raise SchedError(f"Agent {folder.name} exists already, and was left as it is.", "Choose another name.")
        for file, content in proposals.items():
            write_atomically(folder.proposals_path / file, content)
        write_atomically(folder.profile_path, profile)
