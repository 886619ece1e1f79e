"""The parts of a profile that are not entries: `scheduler` and `notifications`."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from mur_sched.model import field_types as form
from mur_sched.model.destinations import Destination, parse_destination
from mur_sched.model.errors import SchedError, choices
from mur_sched.model.field_types import Field, FieldType, Raw, Values, read_keys
from mur_sched.model.fields import FIELDS, POWERS
from mur_sched.model.runners import ENVIRONMENT, PRESETS, RUNNER, RunnerConfig
from mur_sched.model.text import quoted
from mur_sched.model.times import MINUTE
from mur_sched.model.triggers import QuietHours

Powers = dict[str, tuple[str, ...]]  # the values allowed for each power; ANY allows all
ANY = ("any",)

# Only the sandbox's stand-in for the home has this folder. In it is an empty one for each default channel.
SANDBOX_MARK = ".sandbox"


class Limits(Struct, frozen=True):
    max_entries: int = 200
    max_pending: int = 20
    min_interval: int = MINUTE


class Grant(Struct, frozen=True):
    """A standing grant: what the runtime may accept without asking."""

    kind: str
    within: int
    max_runs: int | None = None
    max_per_day: int = 20
    allow: Powers = {}


class Settings(Struct, frozen=True):
    zone: str
    zone_is_machines: bool = False  # the profile names none
    has_runner: bool = False
    runner: str | RunnerConfig | None = None
    runners: dict[str, RunnerConfig] = {}
    quiet_hours: QuietHours | None = None
    defaults: Values = {}
    limits: Limits = Limits()
    may_propose: Powers = {}
    auto_accept: tuple[Grant, ...] = ()
    sandbox: str = "auto"
    writable: tuple[str, ...] = ()
    results_in_chats: str = "where-asked"
    env: dict[str, str] = {}
    env_allow: tuple[str, ...] | None = None
    enabled: bool = True
    task_queue: str | None = None
    on_task_complete: tuple[Destination, ...] | None = None
    on_error: tuple[Destination, ...] | None = None

    def runner_for(self, name: str | None) -> RunnerConfig:
        """The runner that an entry names, or else the agent's own."""
        chosen = name or self.runner
        if isinstance(chosen, RunnerConfig):
            return chosen
        if chosen is None:
            raise SchedError(
                "This agent has no runner.", "Give it one with `mur-sched agent update NAME --runner PRESET`."
            )
        if chosen not in self.runners and chosen not in PRESETS:
            raise SchedError(f"There is no runner {quoted(chosen)}.", f"Choose: {choices([*self.runners, *PRESETS])}.")
        return self.runners.get(chosen) or RunnerConfig(preset=chosen)


def _clock_time(value: object) -> int:
    typed = re.fullmatch(r"(\d{1,2})(?:[:.]([0-5]\d)(?::00)?)?\s*([ap]m)?", form.scalar(value).strip().lower())
    if not typed or int(typed[1]) > (12 if typed[3] else 24):
        raise ValueError(f"{quoted(value)} is not a time of day. Write it like 22:00.")
    hour = int(typed[1]) % 12 + 12 * (typed[3] == "pm") if typed[3] else int(typed[1]) % 24
    return hour * 60 + int(typed[2] or 0)


_CLOCK = Field(FieldType(_clock_time, {"type": "string", "examples": ["22:00"]}), "A time of day.")
_QUIET_HOURS = form.record(dict, {"start": _CLOCK, "end": _CLOCK}, "start", "end")
_TEXTS = form.list_of(form.scalar, {"type": "string"})
_POWERS = form.record(dict, dict.fromkeys(POWERS, Field(_TEXTS, "The values allowed, or `any`.")))
_LIMITS = {
    "max_entries": Field(form.number(0), "No proposal is taken while this many of the agent's own entries are live."),
    "max_pending": Field(form.number(0), "The most proposals that may wait."),
    "min_interval": Field(form.duration(0), "The least time between two slots of a proposal."),
}
_GRANT = form.record(
    Grant,
    {
        "kind": FIELDS["kind"],
        "within": Field(form.duration(), "The proposal's last slot is at most this far away."),
        "max_runs": Field(form.number(1), "The proposal has at most this many slots."),
        "max_per_day": Field(form.number(0), "The most proposals accepted under this rule in 24 hours."),
        "allow": Field(_POWERS, "The powers that the proposal may carry."),
    },
    "kind",
    "within",
)
_DEFAULTS = (
    *("stagger", "late_limit", "timeout", "retries", "retry_delay", "max_failures", "dedup", "alert"),
    *("runner", "conversation", "workdir", "deliver", "on_error", "best_effort"),
)

SCHEDULER = {
    "timezone": Field(form.ZONE, "The zone of entries that name none. Default: the machine's."),
    "runner": Field(
        FieldType(
            lambda value: (form.NAME if isinstance(value, str) else RUNNER).read(value),
            {"anyOf": [{"type": "string"}, RUNNER.schema]},
        ),
        "A preset, a name from `runners`, or {command: [argv, ...]}.",
    ),
    "runners": Field(form.mapping_of(RUNNER), "Variants by name: allowed tools, model, budget."),
    "quiet_hours": Field(_QUIET_HOURS, "Hours in which idle triggers wait."),
    "defaults": Field(form.record(dict, {name: FIELDS[name] for name in _DEFAULTS}), "For entries that do not say."),
    "limits": Field(form.record(Limits, _LIMITS), "Limits on proposals."),
    "may_propose": Field(_POWERS, "The powers that a proposal may carry. Default: none."),
    "auto_accept": Field(form.list_of(_GRANT.read, _GRANT.schema), "Standing grants. Default: none."),
    "sandbox": Field(form.one_of("auto", "required", "off"), "Whether turns run under bubblewrap."),
    "writable": Field(_TEXTS, "Further folders, files and sockets that a sandboxed turn may write to."),
    "results_in_chats": Field(
        form.one_of("where-asked", "everywhere", "nowhere"),
        "Which connected chats are given results. Default: only one in the folder where the entry was asked for.",
    ),
    "env": Field(ENVIRONMENT, "Variables for scripts and turns. `${NAME}` also reads secrets.env."),
    "env_allow": Field(_TEXTS, "The only variables of the runtime that scripts and turns inherit."),
    "task_queue": Field(form.text(200), "The Temporal task queue whose workers run this agent's turns and scripts."),
    "enabled": Field(form.BOOLEAN, "False while the whole agent is paused."),
}


def read_settings(
    document: Raw, *, machine_zone: Callable[[], str], hosted_runner: bool
) -> tuple[Settings, dict[str, str]]:
    """The settings, and a problem for each key that was left out of them."""
    raw = section(document, "scheduler")
    values, found = read_keys(raw, SCHEDULER)
    problems = {f"scheduler.{name}": problem for name, problem in found.items()}
    # A guard that cannot be read stays on.
    values |= {name: strict for name, strict in (("sandbox", "required"), ("env_allow", ())) if name in found}
    named_zone = values.pop("timezone", None)
    zone = named_zone or machine_zone()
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
                settings.runner_for(runner)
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
        return _QUIET_HOURS.read({key: form.mapping(value).get(key) for key in ("start", "end")}) if value else None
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
