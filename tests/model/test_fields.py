"""A field is declared once, and everything else follows from the table."""

import pytest
import typer

from mur_sched.cli.root import app
from mur_sched.model.entry_input import resolve_shorthands
from mur_sched.model.field_types import to_raw
from mur_sched.model.fields import FIELDS, PROVENANCE, SHORTHANDS
from mur_sched.model.proposals import make_proposal, read_proposal
from mur_sched.model.settings import Settings
from mur_sched.web import forms

REQUESTABLE = (FIELDS | SHORTHANDS).keys() - set(PROVENANCE)


def test_update_has_a_flag_for_every_field():
    update = typer.main.get_command(app).commands["schedule"].commands["update"]
    flags = {flag for param in update.params for flag in param.opts}

    assert {f"--{name.replace('_', '-')}" for name in REQUESTABLE} <= flags


def test_form_has_one_place_for_every_field():
    placed = [*forms.PLACED, *forms.IMPLIED, *(name for names in forms.GROUPS.values() for name in names)]

    assert len(placed) == len(set(placed))
    assert REQUESTABLE - set(placed) == {"enabled", "asked_for"}


@pytest.mark.parametrize(
    "request_",
    [
        {"in": "90m", "message": "no", "asked_for": "0123"},
        {"cron": "0  9 * * MON", "once": True, "tz": "asia/tokyo", "message": "記得吃藥 💊\nsecond line"},
        {"every": 5400, "for": "2d", "script": "watch:feed", "args": "'a b' c", "deliver": "phone, mail"},
        {"at": "tomorrow 10:00", "kind": "turn", "message": "x", "on_error": [], "best_effort": "yes", "retries": 2},
    ],
)
def test_proposal_made_from_a_request_is_the_one_that_its_file_reads_as(request_):
    settings = Settings("Asia/Taipei")
    values = resolve_shorthands(request_, settings, 1788249600)

    made, file_fields = make_proposal(values, {"part": "one", "replaces": None}, settings, 0)

    assert made.entry is not None
    assert made == read_proposal(to_raw(file_fields), settings)
