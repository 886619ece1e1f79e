"""The one entry model: a trigger, its work, its bounds, its policy for runs, and where results go."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, ClassVar

from msgspec import Struct

from mur_sched.errors import FieldsError
from mur_sched.model.destinations import labels
from mur_sched.model.field_types import LOCAL, Values
from mur_sched.model.field_values import zone_of
from mur_sched.model.fields import ONLY_FOR_CLOCK, ROUTES
from mur_sched.model.masking import MASK
from mur_sched.model.settings import Settings
from mur_sched.model.times import MINUTE
from mur_sched.model.triggers import AnyTrigger
from mur_sched.model.triggers.building import build_trigger, trigger_conflicts

WATCHER_PREFIX = "watch:"


class Value(Struct, frozen=True, gc=False, omit_defaults=True):
    pass


class Reminder(Value, frozen=True, tag="reminder"):
    kind: ClassVar[str] = "reminder"
    message: str = ""
    message_file: str | None = None


class Script(Value, frozen=True, tag="script"):
    kind: ClassVar[str] = "script"
    script: str | None = None
    args: tuple[str, ...] = ()
    exec: str | None = None
    workdir: str | None = None


class Turn(Value, frozen=True, tag="turn"):
    kind: ClassVar[str] = "turn"
    message: str = ""
    message_file: str | None = None
    gate: Script | None = None
    runner: str | None = None
    conversation: str = "fresh"
    workdir: str | None = None


Work = Reminder | Turn | Script


class Bounds(Value, frozen=True):
    not_after: int | None = None
    max_runs: int | None = None
    cancel_on: str | None = None

    @property
    def fingerprint(self) -> str:
        """This is stored. A bound that is not set leaves no trace in it, so a new kind of bound changes no old one."""
        if self == _NO_BOUNDS:
            return ""
        bounds = {"not_after": self.not_after, "max_runs": self.max_runs, "cancel_on": self.cancel_on}
        return " ".join(f"{name}={value}" for name, value in bounds.items() if value is not None)


_NO_BOUNDS = Bounds()


class Policy(Value, frozen=True):
    stagger: int = 0
    late_limit: int | None = None
    timeout: int = 10 * MINUTE
    retries: int = 0
    retry_delay: int | None = None
    max_failures: int | None = None
    dedup: int | None = None
    alert: int | None = None
    allow: tuple[str, ...] = ()


class Routing(Value, frozen=True):
    """Destinations by label. None leaves the choice to the profile; () is the inbox alone."""

    deliver: tuple[str, ...] | None = None
    on_error: tuple[str, ...] | None = None
    nag: int | None = None
    best_effort: bool = False
    sends_to: str | None = None
    reply_to: str | None = None


class Entry(Value, frozen=True):
    id: str
    trigger: AnyTrigger
    work: Work
    zone: str
    bounds: Bounds = Bounds()
    policy: Policy = Policy()
    routing: Routing = Routing()
    since: int | None = None
    enabled: bool = True
    paused_until: int | None = None  # its own pause or the agent's, whichever ends later
    follows_agents_zone: bool = False
    name: str | None = None
    added_by: str | None = None

    @property
    def delay(self) -> int:
        """Its share of `stagger`, which depends on nothing but the id."""
        return zlib.crc32(self.id.encode()) % (self.policy.stagger + 1) if self.policy.stagger else 0

    @property
    def is_bounded(self) -> bool:
        return self.trigger.has_end or self.bounds != _NO_BOUNDS

    @property
    def label(self) -> str:
        return self.name or self.summary

    @property
    def summary(self) -> str:
        """The message, or whatever stands in for it."""
        if isinstance(self.work, Script):
            secret = calendar_addresses(self.work.script, self.work.args)
            args = (MASK if argument in secret else argument for argument in self.work.args)
            return self.work.exec or " ".join((self.work.script or "", *args))
        return self.work.message or f"(the text of {self.work.message_file})"


def calendar_addresses(script: str | None, args: Sequence[str]) -> list[str]:
    """Those that are written out in an entry's arguments. Each is a secret: whoever has it can read the calendar."""
    return [argument for argument in args if "://" in argument] if script == f"{WATCHER_PREFIX}calendar" else []


def without_calendar_addresses(values: Values) -> Values:
    """For showing values that may not be in a profile yet, where they become known secrets."""
    secret = calendar_addresses(values.get("script"), values.get("args", ()))
    return values | {"args": tuple(MASK if each in secret else each for each in values["args"])} if secret else values


def default_kind(values: Values, settings: Settings) -> str:
    has_command = "script" in values or "exec" in values
    if has_command and "message" not in values and "message_file" not in values:
        return "script"
    has_runner = "runner" in values or (settings.has_runner and "nag" not in values)
    return "turn" if has_runner else "reminder"


def build_entry(entry_id: str, values: Values, settings: Settings) -> Entry:
    """The entry that these fields describe. Raises FieldsError if they do not fit together."""
    kind = values.get("kind") or default_kind(values, settings)
    if settings.defaults:
        values = _defaults_that_apply(values, kind, settings.defaults) | values
    problems = trigger_conflicts(values) | _work_conflicts(values, kind)
    if problems:
        raise FieldsError(problems)
    if "alert" in values and reports_news_once(values):
        values = values | {"alert": None}  # it would hold back news that the watcher never repeats
    zone = zone_of(values, settings.zone)
    routing = _only(values, Routing)
    routing |= {name: labels(routing[name]) for name in ROUTES if name in routing}
    return Entry(
        id=entry_id,
        trigger=build_trigger(values, zone, settings),
        work=_work(entry_id, values, kind),
        zone=zone,
        bounds=interned(Bounds(**_only(values, Bounds))),
        policy=interned(Policy(**_only(values, Policy))),
        routing=interned(Routing(**routing)),
        since=values.get("since"),
        enabled=values.get("enabled", True) and settings.enabled,
        paused_until=max(values.get("paused_until", 0), settings.paused_until or 0) or None,
        follows_agents_zone=values.get("tz", LOCAL) == LOCAL,
        name=values.get("name"),
        added_by=values.get("added_by"),
    )


def _defaults_that_apply(values: Values, kind: str, defaults: Values) -> Values:
    """A default is for the entries that could have said it themselves."""
    unfit = set(_NOT_FOR_KIND[kind])
    if "after_secs" in values:
        unfit.update(ONLY_FOR_CLOCK)
    if "alert" in values:
        unfit.add("dedup")
    if "dedup" in values or reports_news_once(values):
        unfit.add("alert")
    elif "alert" in defaults:
        unfit.add("dedup")
    return {name: value for name, value in defaults.items() if name not in unfit}


def reports_news_once(values: Values) -> bool:
    """True for a watcher, except one that is told to repeat itself."""
    return values.get("script", "").startswith(WATCHER_PREFIX) and "--repeat" not in values.get("args", ())


@lru_cache(maxsize=256)
def interned(part: Any) -> Any:
    """Most entries have the same bounds, policy and routing, and can hold one copy between them."""
    return part


def _only(values: Values, part: type[Struct]) -> Values:
    return {name: values[name] for name in part.__struct_fields__ if name in values}


def _work(entry_id: str, values: Values, kind: str) -> Work:
    if kind == "reminder":
        return Reminder(**_only(values, Reminder))
    script = None
    if "script" in values:
        script = Script(**_only(values, Script) | {"script": values["script"].replace("{id}", entry_id)})
    elif "exec" in values:
        script = Script(**_only(values, Script))
    return script if script and kind == "script" else Turn(**_only(values, Turn), gate=script)


_NOT_FOR_KIND = {
    "reminder": ("script", "args", "exec", "workdir", "runner", "conversation"),
    "script": ("message", "message_file", "runner", "conversation"),
    "turn": (),
}
_EXCLUSIVE = (("message", "message_file"), ("script", "exec"), ("dedup", "alert"))


def _work_conflicts(values: Values, kind: str) -> dict[str, str]:
    problems = {
        name: f"A {kind} does not use this. Leave it out, or make the `kind` a turn."
        for name in _NOT_FOR_KIND[kind]
        if name in values
    }
    for one, other in _EXCLUSIVE:
        if one in values and other in values:
            problems[other] = f"Give `{one}` or `{other}`, not both."
    if kind == "script" and "script" not in values and "exec" not in values:
        problems["script"] = "A script needs `script` or `exec`."
    if kind != "script" and "message" not in values and "message_file" not in values:
        problems["message"] = f"A {kind} needs `message` or `message_file`."
    if "args" in values and "script" not in values:
        problems["args"] = "Arguments go with `script`."
    return problems
