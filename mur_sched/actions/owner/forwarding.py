"""Giving one agent's result to another, as a run of its own."""

from mur_sched.actions.owner.session import Session
from mur_sched.delivery.messages import Message, SendError
from mur_sched.runs.claiming import message_entry, request_run


class Recipient(Session):
    def take(self, message: Message, via: tuple[str, ...]) -> None:
        """A turn if this agent has a runner, else a reminder. The same message twice makes one run."""
        with self.books() as books:
            settings = books.profile.settings
            if not settings.enabled:
                raise SendError(f"{self.name} is paused.")
            kind = "turn" if self.has_runner() else "reminder"
            entry = message_entry({"message": message.text, "kind": kind}, settings, books.now)
            request_run(books, entry, "agent", key=message.key, via=(*via, message.agent))
        self.folder.nudge()
