"""The OpenAPI description. Its schemas come from the views and fields themselves, so they cannot drift."""

from importlib.metadata import version
from typing import Any

import msgspec
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from mur_sched.actions import views
from mur_sched.actions.owner.agents import AgentView
from mur_sched.actions.owner.health import Health
from mur_sched.actions.owner.import_reports import ImportReport
from mur_sched.actions.owner.outbox import Backlog
from mur_sched.actions.permission_views import PermissionView
from mur_sched.actions.usage import UsageView
from mur_sched.model.field_types import schema_of
from mur_sched.model.fields import FIELDS, SHORTHANDS, TIMED
from mur_sched.web.api import Refusal

_VIEWS = (views.EntryView, views.EntryDetail, views.ProposalView, views.Receipt, views.RunView, views.ItemView)
_ABOUT = (
    "All that the owner may do. A list is paged with `offset` and `limit`; the header `X-Total-Count` gives its "
    "whole length, and `X-Unreadable-Agents` names any agent that had to be left out."
)


def description(app: FastAPI, root: str) -> dict[str, Any]:
    document = get_openapi(title="mur-sched", version=version("mur-sched"), description=_ABOUT, routes=app.routes)
    _, schemas = msgspec.json.schema_components(
        [
            *_VIEWS,
            views.AdjustedEntry,
            views.Firing,
            AgentView,
            Backlog,
            Health,
            ImportReport,
            PermissionView,
            UsageView,
            Refusal,
        ],
        ref_template="#/components/schemas/{name}",
    )
    for schema in schemas.values():
        if schema.get("properties", {}).pop("fields", None):  # as in `plain`, they stand beside the other keys
            schema["required"].remove("fields")
            schema["properties"] |= {name: {"type": ["string", "null"]} for name in TIMED}
    settable = {name: key for name, key in (FIELDS | SHORTHANDS).items() if name not in ("since", "added_by", "allow")}
    fields = schema_of(settable)
    fields["properties"]["clone_from"] = {"type": "string", "description": "When adding: the entry to start from."}
    document["components"]["schemas"] |= schemas | {"Fields": fields}
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return document | {"security": [{"token": []}], "servers": [{"url": root}]}
