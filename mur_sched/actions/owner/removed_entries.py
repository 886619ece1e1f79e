"""Bringing back an entry that was removed."""

from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.commands import Command, Remedy
from mur_sched.errors import NotFoundError, SchedError
from mur_sched.model.consent import OWNER
from mur_sched.model.records import Definition
from mur_sched.model.text import one_line, quoted
from mur_sched.model.times import to_datetime
from mur_sched.runs.retention import KEPT_FOR

if TYPE_CHECKING:
    from mur_sched.actions.owner.profile_edit import ProfileEdit

_MOST_SUGGESTED = 5


class RestorableEntry(Struct, kw_only=True):
    agent: str
    id: str
    title: str  # its name, or else its message or its command
    removed_at: datetime


def restorable(snapshot: AgentSnapshot) -> dict[str, Definition]:
    """By id, the one that was removed last first."""
    removed = {
        entry_id: progress.removed_at
        for entry_id, progress in snapshot.progress.items()
        if progress.removed_at
        and snapshot.now - progress.removed_at <= KEPT_FOR
        and entry_id not in snapshot.written_entries
    }
    definitions = snapshot.queries.definitions(removed)
    return {entry_id: definitions[entry_id] for entry_id in sorted(definitions, key=lambda key: -removed[key])}


def restorable_views(snapshot: AgentSnapshot) -> list[RestorableEntry]:
    return [
        RestorableEntry(
            agent=snapshot.agent,
            id=entry_id,
            title=removed_title(snapshot, definition),
            removed_at=to_datetime(int(snapshot.progress[entry_id].removed_at or 0), snapshot.settings.zone),
        )
        for entry_id, definition in restorable(snapshot).items()
    ]


def restore(edit: "ProfileEdit", reference: str) -> str:
    """Put the entry back as it was written, and return its id."""
    snapshot = edit.snapshot
    entry_id, definition = find_removed(snapshot, str(reference).strip())
    name = definition.fields.get("name")
    namesakes = [each.id for each in snapshot.profile.written_entries if name and each.values.get("name") == name]
    if namesakes:
        raise SchedError(
            f"Another entry is named {quoted(name)} now.",
            Remedy(
                "Rename that one with {}, then try again.",
                Command.UPDATE.step(snapshot.agent, namesakes[0], "--name", "NAME"),
            ),
        )
    edit.append_as_written({"id": entry_id} | definition.fields)
    progress = edit.transaction.progress(entry_id)
    progress.void_until = int(edit.now)
    progress.owner_edited |= progress.ended is not None  # or a standing grant would prune it again at once
    edit.transaction.log_event("restored", entry_id, OWNER, removed_title(snapshot, definition))
    return entry_id


def find_removed(snapshot: AgentSnapshot, reference: str) -> tuple[str, Definition]:
    removed = restorable(snapshot)
    if reference in removed:
        return reference, removed[reference]
    for entry_id, definition in removed.items():
        if definition.fields.get("name") == reference:
            return entry_id, definition
    if any(reference in (written.id, written.values.get("name")) for written in snapshot.profile.written_entries):
        raise SchedError(f"Entry {quoted(reference)} is in the profile, so there is nothing to restore.")
    if snapshot.queries.events("state lost", since=snapshot.now - KEPT_FOR, limit=1):
        raise NotFoundError(
            f"No removed entry {quoted(reference)} is known. Those removed before state.db was lost are lost with it.",
            "Add it again.",
        )
    latest = [
        f"\n  {entry_id}  {removed_title(snapshot, removed[entry_id])}" for entry_id in list(removed)[:_MOST_SUGGESTED]
    ]
    raise NotFoundError(
        f"No entry {quoted(reference)} was removed from {snapshot.agent} in the last 90 days.",
        f"The last ones to be removed:{''.join(latest)}" if latest else "",
    )


def removed_title(snapshot: AgentSnapshot, definition: Definition) -> str:
    """It is masked before it is shortened, since half of a secret would not be masked."""
    texts = (definition.fields.get(name) for name in ("name", "message", "exec", "script", "message_file"))
    return one_line(snapshot.mask.known(str(next(filter(None, texts), ""))), 80)
