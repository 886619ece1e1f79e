"""The requests for permission that wait for the owner."""

from datetime import datetime

from msgspec import Struct

from mur_sched.model.profile import Profile
from mur_sched.model.text import one_line
from mur_sched.model.times import to_datetime
from mur_sched.store.queries import Queries


class PermissionView(Struct, kw_only=True):
    id: int  # that of its inbox item
    agent: str
    entry: str | None
    run: str
    tool: str
    detail: str
    task: str  # what the turn is for: its entry's name, or its message
    choices: list[str]
    expires_at: datetime


def waiting_permissions(profile: Profile, queries: Queries) -> list[PermissionView]:
    """Oldest first."""
    views = []
    for run in (each for each in queries.open_runs() if each.asking):
        for question in queries.questions(list(run.asking)).values():
            permission = question.permission
            if permission and run.entry_snapshot and question.answer is None:
                view = PermissionView(
                    id=question.item,
                    agent=profile.agent,
                    entry=run.entry or None,
                    run=run.id,
                    tool=permission.request.tool,
                    detail=permission.request.detail,
                    task=one_line(run.entry_snapshot.label, 60),
                    choices=list(question.choices(question.item)),
                    expires_at=to_datetime(int(permission.expires_at), profile.settings.zone),
                )
                views.append(view)
    return sorted(views, key=lambda view: view.id)
