"""What an agent may ask for, and what a standing grant accepts without asking."""

from collections.abc import Collection, Mapping

from mur_sched.model.destinations import labels
from mur_sched.model.entry import Entry
from mur_sched.model.entry_input import timeline_from_now
from mur_sched.model.field_types import Values
from mur_sched.model.fields import POWERS, ROUTES
from mur_sched.model.proposals import Proposal
from mur_sched.model.questions import MOST_REPEATS
from mur_sched.model.settings import ANY, Powers, Settings, StandingGrant
from mur_sched.model.text import digest, quoted
from mur_sched.model.timeline import Timeline
from mur_sched.model.times import format_duration
from mur_sched.model.triggers.base import ClockTrigger

AGENT, OWNER, STANDING_GRANT = "agent", "owner", "standing-grant"


def disallowed_powers(values: Values, allowed: Powers, own_channels: Collection[str]) -> dict[str, str]:
    """A problem for each power that is used beyond what `allowed` lists."""
    problems = {}
    for power in POWERS:
        if power not in values or allowed.get(power) == ANY:
            continue
        permitted = list(allowed.get(power, ()))
        asked = [values[power]]
        if power in ROUTES:
            permitted += own_channels
            # An empty list is a power too: it would keep results or failures from the owner's channels.
            asked = list(labels(values[power]) or ["[]"])
        refused = [value for value in asked if value not in permitted]
        if refused:
            only = f" Allowed: {', '.join(permitted)}." if permitted else ""
            problems[power] = (
                f"The owner has not allowed {quoted(refused[0])} in proposals.{only} "
                "Leave it out, or ask the owner to list it under `scheduler.may_propose`."
            )
    return problems


def too_frequent(entry: Entry, settings: Settings, now: float) -> dict[str, str]:
    least = settings.limits.min_interval
    if entry.routing.nag and entry.routing.nag < least:
        return {"nag": f"`limits.min_interval` is {format_duration(least)}. Ask for a longer interval."}
    trigger = entry.trigger
    if not isinstance(trigger, ClockTrigger) or least <= trigger.resolution:
        return {}
    gap = trigger.shortest_gap(now)
    if gap >= least or timeline_from_now(entry, now).is_one_off:
        return {}
    cause = f"It would fire every {format_duration(gap)}, and `limits.min_interval` is {format_duration(least)}."
    return {trigger.field: f"{cause} Ask for a longer interval."}


def grant_key(grant: StandingGrant) -> str:
    """What the day's acceptances under a rule are counted by. Raising `max_per_day` does not start a new count."""
    return digest([grant.kind, grant.within, grant.max_runs, grant.allow])[:8]


def covering_grant(
    proposal: Proposal, settings: Settings, own_channels: Collection[str], used_today: Mapping[str, int], now: float
) -> StandingGrant | None:
    """The first standing grant that covers the proposal and is not used up for the day."""
    if proposal.entry is None:
        return None
    timeline = timeline_from_now(proposal.entry, now)
    for grant in settings.auto_accept:
        is_used_up = used_today.get(grant_key(grant), 0) >= grant.max_per_day
        if is_used_up or grant.kind != proposal.entry.work.kind:
            continue
        if _ends_in_time(grant, timeline, proposal.values, now) and _allows(grant, proposal.values, own_channels):
            return grant
    return None


def _ends_in_time(grant: StandingGrant, timeline: Timeline, values: Values, now: float) -> bool:
    last_slot = timeline.last(now + grant.within + 1)  # `in` rounds up to the second
    if last_slot is None or _longest_run(values) > grant.within:
        return False
    attempts = timeline.count(last_slot) * (1 + int(values.get("retries", 0)))
    return grant.max_runs is None or attempts <= grant.max_runs


def _allows(grant: StandingGrant, values: Values, own_channels: Collection[str]) -> bool:
    if "args" in values and grant.allow.get("script") != ANY:
        return False  # arguments can point a script elsewhere, so naming the script does not allow them
    return not disallowed_powers(values, grant.allow, own_channels)


def _longest_run(values: Values) -> int:
    """How far the agent's own choices let one run go on past its slot. The owner's defaults do not count."""
    retries, timeout, delay = (int(values.get(name, 0)) for name in ("retries", "timeout", "retry_delay"))
    all_delays = delay * ((1 << min(retries, 32)) - 1)  # each is twice the one before
    return (1 + retries) * timeout + all_delays + MOST_REPEATS * int(values.get("nag", 0))
