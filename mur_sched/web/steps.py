"""The steps of a remedy as buttons and links. One that the page cannot do stays a command in the remedy's text."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from mur_sched.actions.views import ItemView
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


def text_of(item: ItemView) -> str:
    """Without the commands at its end, where the item's buttons do the same."""
    has_buttons = all(_control(step, item.agent) for step in item.steps)
    return item.text.removesuffix(item.remedy).rstrip("\n") if item.remedy and has_buttons else item.text


def _control(step: Step, page_agent: str) -> Control | None:
    """`page_agent` is the one that the page is about, if any, for a step that leaves its agent to be filled in."""
    match step.command, step.arguments:
        case Command.RESUME, (agent, entry):
            return Control("Resume", ("entries", agent, entry, "resume"), done="Resumed.")
        case Command.RESUME, (agent,):
            return Control(f"Resume {agent}", ("agents", agent, "resume"), done="Resumed.")
        case Command.RESTORE, (agent, entry):
            return Control("Restore", ("entries", agent, entry, "restore"), done="Restored.")
        case Command.RESEND, (channel,):
            return Control("Send again", ("channels", "resend"), {"channel": channel}, done="Queued again.")
        case Command.DISCARD, (channel,):
            return Control("Stop trying", ("channels", "discard"), {"channel": channel}, done="The inbox keeps them.")
        case Command.TEST_CHANNEL, (channel,):
            return Control("Send a test", ("channels", "test"), {"channel": channel}, done="The test was sent.")
        case Command.UPDATE_AGENT, _ if page_agent:
            return Control("Open its settings", ("agents", page_agent))
        case Command.UPDATE, (agent, entry, *_):
            return Control("Edit it", ("entries", agent, entry), {"edit": "1"})
        case Command.RUNS, (agent, entry):
            return Control("See its runs", ("runs",), {"agent": agent, "entry": entry})
        case Command.LIST | Command.IDLE_LIST, (agent,):
            return Control("See its entries", ("entries",), {"agent": agent})
        case Command.INBOX, (agent,):
            return Control("Open the inbox", ("inbox",), {"agent": agent})
        case Command.STATUS, _:
            return Control("Open Health", ("health",))
        case Command.REVIEW | Command.LIST_PERMISSIONS, (agent,):  # Today has permissions as well as proposals
            return Control("Review", ("",), {"agent": agent})
        case Command.PROPOSALS, (agent,):
            return Control("Review", ("proposals",), {"agent": agent})
        case Command.ACCEPT | Command.DECLINE, (agent, proposal, *_):  # nothing is answered without its card in view
            return Control("Review", ("proposals", agent, proposal))
    return None
