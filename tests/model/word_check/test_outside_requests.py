"""The rates on requests that real people made, through the same path as a proposal."""

import json
from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

from mur_sched.model.entry_input import resolve_shorthands
from mur_sched.model.mismatches import mismatches
from mur_sched.model.proposals import make_proposal
from mur_sched.model.settings import Settings


def mismatches_of(request, fields):
    settings = Settings(request["tz"])
    now = datetime.fromisoformat(request["now"]).replace(tzinfo=ZoneInfo(request["tz"])).timestamp()
    entry_fields = {name: value for name, value in fields.items() if name != "part"}
    values = resolve_shorthands({"message": "x", "asked_for": request["words"], **entry_fields}, settings, now)
    proposal, _ = make_proposal(values, {"part": fields.get("part")}, settings, now)
    return mismatches(proposal, settings)


def count(requests):
    """By language: how many schedules were right and wrong, and how many of each got a mismatch."""
    counts = {language: Counter() for language in ("en", "zh")}
    for request in requests:
        schedules = [("right", request["right"]), *(("wrong", each["fields"]) for each in request["wrong"])]
        for label, fields in schedules:
            counts[request["lang"]].update({label: 1, f"{label} flagged": bool(mismatches_of(request, fields))})
    return counts


def test_few_right_schedules_get_a_mismatch_and_most_wrong_ones_do(outside_data):
    lines = (outside_data / "requests" / "requests.jsonl").read_text().splitlines()

    for counts in count(map(json.loads, lines)).values():
        assert counts["right flagged"] <= 0.01 * counts["right"]
        assert counts["wrong flagged"] >= 0.8 * counts["wrong"]
