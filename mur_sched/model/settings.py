"""The parts of a profile that are not entries: `scheduler` and `notifications`."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError, choices
from mur_sched.model import field_types
from mur_sched.model.destinations import Destination, parse_destination
from mur_sched.model.field_types import Field, FieldType, Raw, Values, read_keys
from mur_sched.model.fields import DEFAULTS, FIELDS, POWERS
from mur_sched.model.instants import parse_instant
from mur_sched.model.runners import ENVIRONMENT, PRESETS, RUNNER, RunnerConfig
from mur_sched.model.text import quoted
from mur_sched.model.times import DAY, HOUR, MINUTE
from mur_sched.model.times_of_day import parse_time_of_day
from mur_sched.model.triggers.idle import QuietHours
from mur_sched.model.usage import Budget

Powers = dict[str, tuple[str, ...]]  # the values allowed for each power; ANY allows all
ANY = ("any",)

# Only the sandbox's stand-in for the home has this folder. In it is an empty one for each default channel.
SANDBOX_MARK = ".sandbox"


class Limits(Struct, frozen=True):
    max_entries: int = 200
    max_pending: int = 20
    min_interval: int = MINUTE


class StandingGrant(Struct, frozen=True):
    """A standing grant: what the runtime may accept without asking."""

    kind: str
    within: int
    max_runs: int | None = None
    max_per_day: int = 20
    allow: Powers = {}


class Settings(Struct, frozen=True):
    zone: str
    zone_is_machines: bool = False  # the profile names none
    holidays: str | None = None  # the country, or country and region
    has_runner: bool = False
    runner: str | RunnerConfig | None = None
    runners: dict[str, RunnerConfig] = {}
    quiet_hours: QuietHours | None = None
    defaults: Values = {}
    limits: Limits = Limits()
    may_propose: Powers = {}
    auto_accept: tuple[StandingGrant, ...] = ()
    budget: Budget | None = None
    permission_timeout: int = HOUR
    sandbox: str = "auto"
    writable: tuple[str, ...] = ()
    results_in_chats: str = "where-asked"
    env: dict[str, str] = {}
    env_allow: tuple[str, ...] | None = None
    enabled: bool = True
    paused_until: int | None = None
    task_queue: str | None = None
    on_task_complete: tuple[Destination, ...] | None = None
    on_error: tuple[Destination, ...] | None = None

    def is_paused(self, now: float) -> bool:
        return not self.enabled or now < (self.paused_until or 0)

    def runner_config(self, name: str | None) -> RunnerConfig:
        """The runner that an entry names, or else the agent's own."""
        chosen = name or self.runner
        if isinstance(chosen, RunnerConfig):
            return chosen
        if chosen is None:
            raise SchedError(
                "This agent has no runner.",
                Remedy("Give it one with {}.", Command.UPDATE_AGENT.step("NAME", "--runner", "PRESET")),
            )
        if chosen not in self.runners and chosen not in PRESETS:
            raise SchedError(f"There is no runner {quoted(chosen)}.", f"Choose: {choices([*self.runners, *PRESETS])}.")
        return self.runners.get(chosen) or RunnerConfig(preset=chosen)


def _clock_time(value: object) -> int:
    """Minutes after midnight."""
    return parse_time_of_day(field_types.scalar(value)) % DAY // MINUTE


def _dollars(value: object) -> float:
    amount = re.fullmatch(
        r"\$?\s*(\d{1,9}(?:\.\d*)?|\.\d+)(?:\s*USD)?", field_types.scalar(value).strip(), re.IGNORECASE
    )
    if not amount:
        raise ValueError(f"{quoted(value)} is not an amount in US dollars, such as 2 or 0.50.")
    return float(amount[1])


_CLOCK = Field(FieldType(_clock_time, {"type": "string", "examples": ["22:00"]}), "A time of day.")
_QUIET_HOURS = field_types.record(dict, {"start": _CLOCK, "end": _CLOCK}, "start", "end")
_TEXTS = field_types.list_of(field_types.scalar, {"type": "string"})
_POWERS = field_types.record(dict, dict.fromkeys(POWERS, Field(_TEXTS, "The values allowed, or `any`.")))
LIMIT_FIELDS = {
    "max_entries": Field(
        field_types.number(0), "No proposal is taken while this many of the agent's own entries are live."
    ),
    "max_pending": Field(field_types.number(0), "The most proposals that may wait."),
    "min_interval": Field(field_types.duration(0), "The least time between two firings of a proposal."),
}
BUDGET_FIELDS = {
    "usd_per_day": Field(FieldType(_dollars, {"type": "number", "minimum": 0}), "What a day's turns may cost."),
    "turns_per_day": Field(field_types.number(0), "How many turns a day may have."),
}
_GRANT = field_types.record(
    StandingGrant,
    {
        "kind": FIELDS["kind"],
        "within": Field(field_types.duration(), "The proposal's last firing is at most this far away."),
        "max_runs": Field(field_types.number(1), "The proposal has at most this many firings."),
        "max_per_day": Field(field_types.number(0), "The most proposals accepted under this rule in 24 hours."),
        "allow": Field(_POWERS, "The powers that the proposal may carry."),
    },
    "kind",
    "within",
)
SCHEDULER = {
    "timezone": Field(field_types.ZONE, "The zone of entries that name none. Default: the machine's."),
    "holidays": Field(field_types.COUNTRY, "Whose public holidays are not working days, such as TW or DE-BY."),
    "runner": Field(
        FieldType(
            lambda value: (field_types.NAME if isinstance(value, str) else RUNNER).read(value),
            {"anyOf": [{"type": "string"}, RUNNER.schema]},
        ),
        "A preset, a name from `runners`, or {command: [argv, ...]}.",
    ),
    "runners": Field(field_types.mapping_of(RUNNER), "Variants by name: allowed tools, model, budget."),
    "quiet_hours": Field(_QUIET_HOURS, "Hours in which idle triggers wait."),
    "defaults": Field(field_types.record(dict, DEFAULTS), "For entries that do not say."),
    "limits": Field(field_types.record(Limits, LIMIT_FIELDS), "Limits on proposals."),
    "may_propose": Field(_POWERS, "The powers that a proposal may carry. Default: none."),
    "auto_accept": Field(field_types.list_of(_GRANT.read, _GRANT.schema), "Standing grants. Default: none."),
    "budget": Field(
        field_types.record(Budget, BUDGET_FIELDS), "Past either limit, the day's scheduled turns are skipped."
    ),
    "permission_timeout": Field(
        field_types.duration(0), "How long a turn waits for permission. With 0, it is denied at once. Default: 1h."
    ),
    "sandbox": Field(field_types.one_of("auto", "required", "off"), "Whether turns run under bubblewrap."),
    "writable": Field(_TEXTS, "Further folders, files and sockets that a sandboxed turn may write to."),
    "results_in_chats": Field(
        field_types.one_of("where-asked", "everywhere", "nowhere"),
        "Which connected chats are given results. Default: only one in the folder where the entry was asked for.",
    ),
    "env": Field(ENVIRONMENT, "Variables for scripts and turns. `${NAME}` also reads secrets.env."),
    "env_allow": Field(_TEXTS, "The only variables of the runtime that scripts and turns inherit."),
    "task_queue": Field(
        field_types.text(200), "The Temporal task queue whose workers run this agent's turns and scripts."
    ),
    "enabled": Field(field_types.BOOLEAN, "False while the whole agent is paused."),
    "paused_until": Field(field_types.TIME, "A pause of the whole agent that ends by itself."),
}


def read_settings(
    document: Raw, *, machine_zone: Callable[[], str], hosted_runner: bool
) -> tuple[Settings, dict[str, str]]:
    """The settings, and a problem for each key that was left out of them."""
    raw = section(document, "scheduler")
    values, found = read_keys(raw, SCHEDULER)
    problems = {f"scheduler.{name}": problem for name, problem in found.items()}
    # A guard that cannot be read stays on.
    if "sandbox" in found:
        values["sandbox"] = "required"
    if "budget" in found:
        values["budget"] = Budget(turns_per_day=0)
    if "env_allow" in found:
        values["env_allow"] = ()
    named_zone = values.pop("timezone", None)
    zone = named_zone or machine_zone()
    if "paused_until" in values:
        try:
            values["paused_until"] = parse_instant(values["paused_until"], zone, bare_date="after")
        except ValueError as error:
            problems["scheduler.paused_until"] = str(error)
            del values["paused_until"]
    default_runner = values.get("defaults", {}).get("runner")
    hours = values.pop("quiet_hours", None) or _murs_quiet_hours(document, problems)
    settings = Settings(
        zone=zone,
        zone_is_machines=named_zone is None,
        has_runner=hosted_runner or raw.get("runner") is not None or default_runner is not None,
        quiet_hours=QuietHours(hours["start"], hours["end"], zone) if hours else None,
        on_task_complete=_notified(document, "on_task_complete", problems),
        on_error=_notified(document, "on_error", problems),
        **values,
    )
    for key, runner in (("scheduler.runner", settings.runner), ("scheduler.defaults.runner", default_runner)):
        try:
            if isinstance(runner, str):
                settings.runner_config(runner)
        except SchedError as error:
            problems[key] = str(error)
    return settings, problems


def section(document: Raw, name: str) -> Raw:
    """A top-level mapping of ours. Empty in any spelling is fine; anything else leaves the profile unreadable."""
    value = document.get(name) or {}
    if not isinstance(value, dict):
        raise ValueError(f"`{name}` must be a mapping of keys to values.")
    return value


def _murs_quiet_hours(document: Raw, problems: dict[str, str]) -> Values | None:
    value: Any = document
    for key in ("companion", "proactive", "quiet_hours"):
        value = value.get(key) if isinstance(value, dict) else None
    try:
        return (
            _QUIET_HOURS.read({key: field_types.mapping(value).get(key) for key in ("start", "end")}) if value else None
        )
    except ValueError as error:
        problems["companion.proactive.quiet_hours"] = str(error)
        return None


def _notified(document: Raw, key: str, problems: dict[str, str]) -> tuple[Destination, ...] | None:
    """One unsupported target does not silence the others."""
    listed = section(document, "notifications").get(key)
    if listed is None:
        return None
    destinations = []
    for index, item in enumerate(listed if isinstance(listed, list) else [listed]):
        try:
            destinations.append(parse_destination(item))
        except ValueError as error:
            problems[f"notifications.{key}[{index}]"] = str(error)
    # mur writes `[]` into every new profile, so here it means "not chosen", and the home's defaults apply.
    return tuple(destinations) or None
