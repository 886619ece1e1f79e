"""The reminder and the turn with which `setup` tests what it has set up."""

from msgspec.structs import replace

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.model.entry import Routing
from mur_sched.model.times import MINUTE
from mur_sched.runs.claim import message_entry, request_run

_TEST_TURN = "This is a test of your set-up. Use no tool, and reply with only NOTHING."
TEST_REMINDER = "This is your test reminder. mur-sched is set up."


def request_test_reminder(owner: OwnerBase) -> str:
    """Insert its run, and return the id. It is delivered as any other is, and leaves the profile alone."""
    with owner.transaction() as transaction:
        entry = message_entry(
            {"kind": "reminder", "message": TEST_REMINDER}, transaction.profile.settings, transaction.now
        )
        run = request_run(transaction, entry, "test")
    owner.folder.wake_runtime()
    return run.id


def request_test_turn(owner: OwnerBase) -> str:
    """It leaves nothing in any conversation, and delivers nothing."""
    with owner.transaction() as transaction:
        values = {"kind": "turn", "message": _TEST_TURN, "timeout": 2 * MINUTE, "conversation": "fresh"}
        entry = message_entry(values, transaction.profile.settings, transaction.now)
        run = request_run(transaction, replace(entry, routing=Routing(deliver=(), on_error=())), "test")
    owner.folder.wake_runtime()
    return run.id
