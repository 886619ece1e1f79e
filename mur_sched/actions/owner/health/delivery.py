"""Whether results can get out."""

from collections.abc import Iterator
from contextlib import suppress

from mur_sched.actions.owner.outbox import failed_deliveries
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import Finding
from mur_sched.channels.opening import open_channel
from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.model.config import expand_variables
from mur_sched.model.destinations import HOSTED_PREFIX, Destination
from mur_sched.model.times import MINUTE
from mur_sched.runs.context import AgentContext, HomeConfig

_STUCK_AFTER = MINUTE


def findings(snapshot: AgentSnapshot) -> Iterator[Finding]:
    yield from _channels(snapshot)
    yield from unsent_findings(snapshot)
    path = snapshot.folder.home.secrets_path
    if path.exists() and path.stat().st_mode & 0o077:
        yield Finding(f"{path} is not private.", f"Run `chmod 600 {path}`.", wrong=False)


def _channels(snapshot: AgentSnapshot) -> Iterator[Finding]:
    context = AgentContext(snapshot.folder, snapshot.profile, HomeConfig(snapshot.folder.home))
    config = context.home_config.config
    defaults = () if snapshot.settings.on_task_complete else config.default_channels
    used = [*(Destination("channel", name) for name in defaults), *snapshot.profile.destinations()]
    for destination in dict.fromkeys(used):
        try:
            snapshot.references.check_destination(destination)
        except SchedError as error:
            yield Finding.of(error.cause, error.advice)
        if destination.label in config.channels or destination.label in context.inline:
            yield from _address(context, destination.label)
        if destination.label in config.channels and config.channels[destination.label].buttons is None:
            yield from _buttons_not_chosen(context, destination.label)
    try:
        expand_variables(config.heartbeat_url or "", context.home_config.variables)
    except SchedError as error:
        yield Finding.of(f"`heartbeat_url` cannot be used: {error.cause}", error.advice)
    if not snapshot.references.own_channels:
        remedy = Remedy("{}", Command.ADD_CHANNEL.step())
        yield Finding.of("No channel is set up, so results reach only the inbox.", remedy, wrong=False)


def _address(context: AgentContext, label: str) -> Iterator[Finding]:
    """A runtime may have variables that this shell lacks. If it lacks them too, its deliveries say so."""
    is_surely_wrong = not context.folder.runtime_is_alive()
    try:
        address = context.address(label)
        is_surely_wrong = True
        open_channel(address)
    except SchedError as error:
        yield Finding.of(
            f"Channel {label} cannot be used from here: {error.cause}", error.advice, wrong=is_surely_wrong
        )


def _buttons_not_chosen(context: AgentContext, name: str) -> Iterator[Finding]:
    with suppress(SchedError):
        if context.address(name).service == "telegram":
            turn_on, turn_off = (Command.UPDATE_CHANNEL.step(name, flag) for flag in ("--buttons", "--no-buttons"))
            remedy = Remedy("If no other program reads that bot, run {}. Otherwise run {}.", turn_on, turn_off)
            yield Finding.of(f"Channel {name} has no buttons, so you cannot answer there.", remedy, wrong=False)


def unsent_findings(snapshot: AgentSnapshot) -> Iterator[Finding]:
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
            yield Finding.of(f"Deliveries to {channel} are {state} ({len(held):,}): {cause}", _remedy(channel))


def _remedy(channel: str) -> Remedy:
    resend = Command.RESEND.step(channel)
    discard = Command.DISCARD.step(channel)
    if channel.startswith(HOSTED_PREFIX):
        return Remedy("Start the program that takes them, then run {}, or {}.", resend, discard)
    if ":" in channel:  # an agent, or an address that is written in the profile
        return Remedy("Mend the cause, then run {}, or {}.", resend, discard)
    return Remedy("Check it with {}, then run {}, or {}.", Command.TEST_CHANNEL.step(channel), resend, discard)
