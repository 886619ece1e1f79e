"""Whether results can get out."""

from collections.abc import Iterator

from mur_sched.actions.owner.outbox import failed_deliveries
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import Finding
from mur_sched.channels.senders import sender_for
from mur_sched.model.destinations import HOSTED_PREFIX, Destination
from mur_sched.model.errors import SchedError
from mur_sched.model.times import MINUTE
from mur_sched.runs.context import AgentContext, HomeConfig

_STUCK_AFTER = MINUTE


def findings(snapshot: AgentSnapshot) -> Iterator[Finding]:
    yield from _channels(snapshot)
    yield from _deliveries(snapshot)
    path = snapshot.folder.home.secrets_path
    if path.exists() and path.stat().st_mode & 0o077:
        yield Finding(f"{path} is not private.", f"Run `chmod 600 {path}`.", wrong=False)


def _channels(snapshot: AgentSnapshot) -> Iterator[Finding]:
    context = AgentContext(snapshot.folder, snapshot.profile, HomeConfig(snapshot.folder.home))
    config = context.secrets.config
    defaults = () if snapshot.settings.on_task_complete else config.default_channels
    used = [*(Destination("channel", name) for name in defaults), *snapshot.profile.destinations()]
    for destination in dict.fromkeys(used):
        try:
            snapshot.references.check_destination(destination)
        except SchedError as error:
            yield Finding(error.cause, error.remedy)
        if destination.label in config.channels or destination.label in context.inline:
            yield from _address(context, destination.label)
    if not snapshot.references.own_channels:
        yield Finding("No channel is set up, so results reach only the inbox.", "`mur-sched channel add`", wrong=False)


def _address(context: AgentContext, label: str) -> Iterator[Finding]:
    """A runtime may have variables that this shell lacks. If it lacks them too, its deliveries say so."""
    is_surely_wrong = not context.folder.runtime_is_alive()
    try:
        address = context.address(label)
        is_surely_wrong = True
        sender_for(address)
    except SchedError as error:
        yield Finding(f"Channel {label} cannot be used from here: {error.cause}", error.remedy, is_surely_wrong)


def _deliveries(snapshot: AgentSnapshot) -> Iterator[Finding]:
    stuck = [
        each
        for each in snapshot.queries.unsent("pending")
        if each.attempts or snapshot.now - each.queued > _STUCK_AFTER
    ]
    for state, deliveries in (("stuck", stuck), ("given up", failed_deliveries(snapshot.queries))):
        deliveries = [each for each in deliveries if not each.best_effort]
        for channel in sorted({each.channel for each in deliveries}):
            held = [each for each in deliveries if each.channel == channel]
            cause = next((each.error for each in reversed(held) if each.error), "none was tried yet")
            yield Finding(f"Deliveries to {channel} are {state} ({len(held):,}): {cause}", _remedy(channel))


def _remedy(channel: str) -> str:
    mend = "Mend the cause" if ":" in channel else f"Check it with `mur-sched channel test {channel}`"
    if channel.startswith(HOSTED_PREFIX):
        mend = "Start the program that takes them"
    return f"{mend}, then run `mur-sched channel resend {channel}`, or `mur-sched channel discard {channel}`."
