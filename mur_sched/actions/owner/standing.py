"""The usual standing grants, turned on and off by name. Any other rule is written in the profile by hand."""

from collections.abc import Collection

from msgspec import Struct

from mur_sched.actions.owner.session import Session
from mur_sched.model.consent import OWNER, grant_key
from mur_sched.model.errors import NotFoundError, SchedError, choices, suggestion
from mur_sched.model.settings import Grant
from mur_sched.model.text import plural, quoted
from mur_sched.model.times import DAY, HOUR, format_duration
from mur_sched.model.values import Values

USUAL = {
    "reminders": Grant("reminder", within=30 * DAY, max_runs=1),
    "polling": Grant("turn", within=2 * HOUR, max_runs=30),
}


class StandingGrant(Struct, kw_only=True):
    name: str | None  # of a usual one
    on: bool
    meaning: str
    rule: Values
    used_today: int = 0


def standing_grants(owner: Session) -> list[StandingGrant]:
    """The rules in the profile, then the usual ones that are off."""
    with owner.desk() as desk:
        _require_readable(desk.profile.problems)
        rules, used = desk.settings.auto_accept, desk.granted_today
    off = [rule for name, rule in USUAL.items() if name not in map(_name, rules)]
    return [
        StandingGrant(
            name=_name(rule),
            on=rule in rules,
            meaning=meaning(rule),
            rule=_written(rule),
            used_today=used[grant_key(rule)],
        )
        for rule in (*rules, *off)
    ]


def set_standing_grants(owner: Session, *, on: Collection[str] = (), off: Collection[str] = ()) -> list[StandingGrant]:
    """Turn usual grants on or off, and return how all stand. `all` is each usual one, and in `off` every rule."""
    for name in (*on, *off):
        if name not in (known := [*USUAL, "all"]):
            raise NotFoundError(
                f"There is no usual grant {quoted(name)}.{suggestion(name, known)}", f"Choose: {choices(known)}."
            )
    with owner.changing() as change:
        _require_readable(change.desk.profile.problems)
        rules = change.desk.settings.auto_accept
        wanted = [name for name in USUAL if name in on or "all" in on]
        dropped = [rule for rule in rules if _name(rule) not in wanted and ("all" in off or _name(rule) in off)]
        added = [USUAL[name] for name in wanted if name not in map(_name, rules)]
        if added or dropped:
            items = change.edit.items("scheduler", "auto_accept")
            kept = [item for item, rule in zip(items, rules, strict=True) if rule not in dropped]
            items[:] = [*kept, *map(_written, added)]
        for decision, changed in (("standing grant on", added), ("standing grant off", dropped)):
            for rule in changed:
                change.books.decide(decision, "", OWNER, meaning(rule))
    return standing_grants(owner)


def meaning(rule: Grant) -> str:
    within = format_duration(rule.within)
    if rule.max_runs == 1:
        what = f"a {rule.kind} that fires once, within {within}"
    else:
        often = f" and fires at most {plural(rule.max_runs, 'time')}" if rule.max_runs else ""
        what = f"a {rule.kind} that ends within {within}{often}"
    powers = "".join(f", {power}: {' or '.join(values)}" for power, values in rule.allow.items())
    return f"{what}{powers}; up to {rule.max_per_day} a day"


def _name(rule: Grant) -> str | None:
    """A usual grant keeps its name when the owner changes its `max_per_day`."""
    return next((name for name, usual in USUAL.items() if grant_key(usual) == grant_key(rule)), None)


def _written(rule: Grant) -> Values:
    allow = {power: list(values) for power, values in rule.allow.items()}
    keys: Values = {"kind": rule.kind, "within": format_duration(rule.within), "max_runs": rule.max_runs}
    keys |= {"max_per_day": rule.max_per_day, "allow": allow or None}
    return {name: value for name, value in keys.items() if value is not None}


def _require_readable(problems: Collection[str]) -> None:
    for problem in problems:
        if problem.startswith("scheduler.auto_accept"):
            raise SchedError(problem, "Mend it in the profile; until then no standing grant applies.")
