"""Whether results can get out."""

from collections.abc import Iterator

from mur_sched.actions.desk import Desk
from mur_sched.actions.views import Finding
from mur_sched.model.destinations import Destination
from mur_sched.model.errors import SchedError
from mur_sched.model.times import MINUTE

_STUCK_AFTER = MINUTE


def findings(desk: Desk) -> Iterator[Finding]:
    yield from _channels(desk)
    yield from _deliveries(desk)


def _channels(desk: Desk) -> Iterator[Finding]:
    defaults = [Destination("channel", name) for name in desk.folder.home.config().default_channels]
    for destination in {*(desk.settings.on_task_complete or defaults), *(desk.settings.on_error or ())}:
        try:
            desk.references.check_destination(destination)
        except SchedError as error:
            yield Finding(error.cause, error.remedy)
    if not desk.references.own_channels:
        yield Finding("No channel is set up, so results reach only the inbox.", "`mur-sched channel add`", wrong=False)


def _deliveries(desk: Desk) -> Iterator[Finding]:
    stuck = [each for each in desk.ledger.unsent("pending") if each.attempts or desk.now - each.queued > _STUCK_AFTER]
    for state, deliveries in (("stuck", stuck), ("given up", desk.ledger.unsent("failed"))):
        deliveries = [each for each in deliveries if not each.best_effort]
        for channel in sorted({each.channel for each in deliveries}):
            held = [each for each in deliveries if each.channel == channel]
            yield Finding(
                f"Deliveries to {channel} are {state} ({len(held):,}): {held[-1].error or 'none was tried yet'}",
                f"Check it with `mur-sched channel test {channel}`.",
            )
