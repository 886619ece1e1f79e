"""The steps of a remedy as buttons and links. One that the page cannot do stays a command in the remedy's text."""

from collections.abc import Iterable

from msgspec import Struct

from mur_sched.commands import Command, Step


class Control(Struct, frozen=True):
    label: str
    path: tuple[str, ...]
    fields: dict[str, str] = {}  # a link's query, or what a button sends
    done: str = ""  # what a button says afterwards. Without it, this is a link.


def controls_for(steps: Iterable[Step], agent: str) -> list[Control]:
    controls = (_control(step, agent) for step in steps)
    return [control for control in controls if control]


def _control(step: Step, agent: str) -> Control | None:
    match step.command, step.arguments:
        case Command.RESUME, (_, entry):
            return Control("Resume", ("entries", agent, entry, "resume"), done="Resumed.")
        case Command.RESEND, (channel,):
            return Control("Send again", ("outbox", agent, "resend"), {"channel": channel}, done="Queued again.")
        case Command.RUNS, (_, entry):
            return Control("See its runs", ("runs",), {"agent": agent, "entry": entry})
        case Command.REVIEW | Command.PROPOSALS, _:
            return Control("Review", ("proposals",), {"agent": agent})
        case Command.DECLINE, (_, proposal):  # nothing is answered without its card in view
            return Control("Review", ("proposals", agent, proposal))
    return None
