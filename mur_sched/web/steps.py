"""The steps of a remedy as buttons and links. One that the page cannot do stays a command in the remedy's text."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from mur_sched.commands import Command, Step


class Control(Struct, frozen=True):
    label: str
    path: tuple[str, ...]
    fields: dict[str, str] = {}  # a link's query, or what a button sends
    done: str = ""  # what a button says afterwards. Without it, this is a link.


def controls_for(steps: Iterable[Step], agent: str) -> list[Control]:
    controls = filter(None, (_control(step, agent) for step in steps))
    return list({control.label: control for control in controls}.values())


def can_do_all(steps: Sequence[Step], agent: str) -> bool:
    """Then the remedy's text, which spells out commands, is not shown."""
    return bool(steps) and all(_control(step, agent) for step in steps)


def _control(step: Step, agent: str) -> Control | None:
    match step.command, step.arguments:
        case Command.RESUME, (_, entry):
            return Control("Resume", ("entries", agent, entry, "resume"), done="Resumed.")
        case Command.RESUME, (_,):
            return Control(f"Resume {agent}", ("agents", agent, "resume"), done="Resumed.")
        case Command.RESEND, (channel,):
            return Control("Send again", ("channels", "resend"), {"channel": channel}, done="Queued again.")
        case Command.DISCARD, (channel,):
            return Control("Stop trying", ("channels", "discard"), {"channel": channel}, done="The inbox keeps them.")
        case Command.TEST_CHANNEL, (channel,):
            return Control("Send a test", ("channels", "test"), {"channel": channel}, done="The test was sent.")
        case Command.UPDATE_AGENT, _:
            return Control("Open its settings", ("agents", agent))
        case Command.UPDATE, (_, entry):
            return Control("Edit it", ("entries", agent, entry), {"edit": "1"})
        case Command.RUNS, (_, entry):
            return Control("See its runs", ("runs",), {"agent": agent, "entry": entry})
        case Command.REVIEW | Command.PROPOSALS, _:
            return Control("Review", ("proposals",), {"agent": agent})
        case Command.ACCEPT | Command.DECLINE, (_, proposal, *_):  # nothing is answered without its card in view
            return Control("Review", ("proposals", agent, proposal))
    return None
