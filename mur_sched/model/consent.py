"""What an agent may ask for, and what a standing grant accepts without asking."""

from collections.abc import Collection, Mapping

from mur_sched.model.destinations import labels
from mur_sched.model.entry import Entry
from mur_sched.model.entry_input import timeline_from_now
from mur_sched.model.field_types import Values
from mur_sched.model.fields import POWERS, ROUTES
from mur_sched.model.proposals import Proposal
from mur_sched.model.settings import ANY, Grant, Powers, Settings
from mur_sched.model.text import digest, quoted
from mur_sched.model.times import MINUTE, format_duration
from mur_sched.model.triggers import Cron, Every

AGENT, OWNER, STANDING_GRANT = "agent", "owner", "standing-grant"


def disallowed_powers(values: Values, allowed: Powers, own_channels: Collection[str]) -> dict[str, str]:
    """A problem for each power that is used beyond what `allowed` lists."""
    problems = {}
    for power in POWERS:
        if power not in values or allowed.get(power) == ANY:
            continue
        if power in ROUTES:
            # An empty list is a power too: it would keep results or failures from the owner's channels.
            asked = [name for name in labels(values[power]) or ["[]"] if name not in own_channels]
        else:
            asked = [values[power]]
        if beyond := [value for value in asked if value not in allowed.get(power, ())]:
            permitted = [*allowed.get(power, ()), *(own_channels if power in ROUTES else ())]
            only = f" Allowed: {', '.join(permitted)}." if permitted else ""
            problems[power] = (
                f"The owner has not allowed {quoted(beyond[0])} in proposals.{only} "
                "Leave it out, or ask the owner to list it under `scheduler.may_propose`."
            )
    return problems


def too_frequent(entry: Entry, settings: Settings, now: float) -> dict[str, str]:
    least = settings.limits.min_interval
    if not isinstance(entry.trigger, Cron | Every) or (isinstance(entry.trigger, Cron) and least <= MINUTE):
        return {}
    if (gap := entry.trigger.shortest_gap(now)) >= least or timeline_from_now(entry, now).is_one_off:
        return {}
    return {
        "cron" if isinstance(entry.trigger, Cron) else "every": (
            f"It would fire every {format_duration(gap)}, and `limits.min_interval` is {format_duration(least)}. "
            "Ask for a longer interval."
        )
    }


def grant_key(grant: Grant) -> str:
    """What the day's acceptances under a rule are counted by. Raising `max_per_day` does not start a new count."""
    return digest([grant.kind, grant.within, grant.max_runs, grant.allow])[:8]


def covering_grant(
    proposal: Proposal, settings: Settings, own_channels: Collection[str], used_today: Mapping[str, int], now: float
) -> Grant | None:
    """The first standing grant that covers the proposal and is not used up for the day."""
    if proposal.entry is None:
        return None
    timeline = timeline_from_now(proposal.entry, now)
    for grant in settings.auto_accept:
        last = timeline.last(now + grant.within + 1)  # `in` rounds up to the second
        if (
            grant.kind == proposal.entry.work.kind
            and last is not None
            and timeline.count(last) * (1 + proposal.values.get("retries", 0)) <= (grant.max_runs or float("inf"))
            and _longest_run(proposal.values) <= grant.within
            and not disallowed_powers(proposal.values, grant.allow, own_channels)
            # Arguments can point a script elsewhere, so naming the script does not allow them.
            and ("args" not in proposal.values or grant.allow.get("script") == ANY)
            and used_today.get(grant_key(grant), 0) < grant.max_per_day
        ):
            return grant
    return None


def _longest_run(values: Values) -> int:
    """How far the agent's own choices let one run go on past its slot. The owner's defaults do not count."""
    retries, timeout, delay = (int(values.get(name, 0)) for name in ("retries", "timeout", "retry_delay"))
    return (1 + retries) * timeout + delay * ((1 << min(retries, 32)) - 1)
