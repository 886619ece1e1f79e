"""Listing standing grants, and turning the built-in ones on and off. `actions/auto_accept.py` applies them."""

from collections.abc import Collection

from msgspec import Struct

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.errors import NotFoundError, SchedError, choices, suggestion
from mur_sched.model.consent import OWNER, grant_key
from mur_sched.model.field_types import Values
from mur_sched.model.profile import Profile
from mur_sched.model.settings import StandingGrant
from mur_sched.model.text import plural, quoted
from mur_sched.model.times import DAY, HOUR, format_duration

BUILT_IN_GRANTS = {
    "reminders": StandingGrant("reminder", within=30 * DAY, max_runs=1),
    "polling": StandingGrant("turn", within=2 * HOUR, max_runs=30),
}


class StandingGrantView(Struct, kw_only=True):
    name: str | None  # of a built-in one
    on: bool
    meaning: str
    rule: Values
    used_today: int = 0


def standing_grants(owner: OwnerBase) -> list[StandingGrantView]:
    """The rules in the profile, then the built-in ones that are off."""
    with owner.snapshot() as snapshot:
        _require_readable(snapshot.profile)
        rules, used = snapshot.settings.auto_accept, snapshot.granted_today
    off = [rule for name, rule in BUILT_IN_GRANTS.items() if name not in map(_name, rules)]
    return [
        StandingGrantView(
            name=_name(rule),
            on=rule in rules,
            meaning=describe_grant(rule),
            rule=_written(rule),
            used_today=used[grant_key(rule)],
        )
        for rule in (*rules, *off)
    ]


def set_standing_grants(
    owner: OwnerBase, *, on: Collection[str] = (), off: Collection[str] = ()
) -> list[StandingGrantView]:
    """Turn built-in grants on or off, and return how all stand. `all` is each built-in one, and in `off` every rule."""
    known = [*BUILT_IN_GRANTS, "all"]
    for name in (*on, *off):
        if name not in known:
            raise NotFoundError(
                f"There is no usual grant {quoted(name)}.{suggestion(name, known)}", f"Choose: {choices(known)}."
            )
    with owner.editing_profile() as edit:
        _require_readable(edit.snapshot.profile)
        rules = edit.snapshot.settings.auto_accept
        wanted = [name for name in BUILT_IN_GRANTS if name in on or "all" in on]
        dropped = [rule for rule in rules if _name(rule) not in wanted and ("all" in off or _name(rule) in off)]
        added = [BUILT_IN_GRANTS[name] for name in wanted if name not in map(_name, rules)]
        if added or dropped:
            items = edit.file.items("scheduler", "auto_accept")
            kept = [item for item, rule in zip(items, rules, strict=True) if rule not in dropped]
            items[:] = [*kept, *map(_written, added)]
        for decision, changed in (("standing grant on", added), ("standing grant off", dropped)):
            for rule in changed:
                edit.transaction.log_event(decision, "", OWNER, describe_grant(rule))
    return standing_grants(owner)


def describe_grant(rule: StandingGrant) -> str:
    within = format_duration(rule.within)
    if rule.max_runs == 1:
        what = f"a {rule.kind} that fires once, within {within}"
    else:
        often = f" and fires at most {plural(rule.max_runs, 'time')}" if rule.max_runs else ""
        what = f"a {rule.kind} that ends within {within}{often}"
    powers = "".join(f", {power}: {' or '.join(values)}" for power, values in rule.allow.items())
    return f"{what}{powers}; up to {rule.max_per_day} a day"


def _name(rule: StandingGrant) -> str | None:
    """A built-in grant keeps its name when the owner changes its `max_per_day`."""
    return next((name for name, built_in in BUILT_IN_GRANTS.items() if grant_key(built_in) == grant_key(rule)), None)


def _written(rule: StandingGrant) -> Values:
    allow = {power: list(values) for power, values in rule.allow.items()}
    keys: Values = {"kind": rule.kind, "within": format_duration(rule.within), "max_runs": rule.max_runs}
    keys |= {"max_per_day": rule.max_per_day, "allow": allow or None}
    return {name: value for name, value in keys.items() if value is not None}


def _require_readable(profile: Profile) -> None:
    key = "scheduler.auto_accept"
    if key in profile.problems_by_key:
        remedy = "Mend it in the profile; until then no standing grant applies."
        raise SchedError(f"{key}: {profile.problems_by_key[key]}", remedy)
