"""What only a first set-up needs."""

from contextlib import suppress
from itertools import chain, count

from mur_sched.actions.owner.session import Session
from mur_sched.model.errors import SchedError
from mur_sched.model.values import Values
from mur_sched.runs.claiming import message_entry, request_run
from mur_sched.runs.context import Secrets
from mur_sched.store.home import Home

TEXT = "This is your test reminder. mur-sched is set up."


def request_test_reminder(owner: Session) -> str:
    """Insert its run, and return the id. It is delivered as any other is, and leaves the profile alone."""
    with owner.books() as books:
        entry = message_entry({"kind": "reminder", "message": TEXT}, books.profile.settings, books.now)
        run = request_run(books, entry, "test")
    owner.folder.nudge()
    return run.id


def channel_with(home: Home, fields: Values) -> str | None:
    """The channel that has this address already."""
    secrets, typed = Secrets(home), (fields.get("url") or fields["webhook"]).strip()
    for name, channel in secrets.config.channels.items():
        with suppress(SchedError):
            if typed in (channel.url, channel.webhook) or typed == secrets.address(channel).url:
                return name
    return None


def unused_name(home: Home, wanted: str) -> str:
    """For a new channel: this name, else the same with a number."""
    taken = home.config().channels
    return next(name for name in chain([wanted], (f"{wanted}-{number}" for number in count(2))) if name not in taken)
