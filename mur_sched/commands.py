"""The product's commands as data: their names, which are the owner's alone, and suggestions to run one.

A message never spells a command out. It holds a `Step`, which reads as a command line in text, and which a front end
that has buttons can show as one.
"""

from enum import StrEnum

from msgspec import Struct

PROGRAM = "mur-sched"


class Command(StrEnum):
    SETUP = "setup"
    REMIND = "remind"
    REVIEW = "review"
    RUN = "run"
    INBOX = "inbox"
    DONE = "done"
    SNOOZE = "snooze"
    REPLY = "reply"
    USAGE = "usage"
    STATUS = "status"
    MCP = "mcp"
    SERVE = "serve"
    WORKER = "worker"
    IMPORT = "import"
    SCHEMA = "schema"
    DEMO = "demo"

    CREATE_AGENT = "agent create"
    UPDATE_AGENT = "agent update"
    LIST_AGENTS = "agent list"
    IMPORT_AGENTS = "agent import"
    RENAME_AGENT = "agent rename"
    REMOVE_AGENT = "agent remove"
    SEND = "agent send"
    TOUCH = "agent touch"
    CONNECT = "agent connect"
    DISCONNECT = "agent disconnect"
    HOOK = "agent hook"
    GRANT = "agent grant"
    SHELL = "agent shell"

    ADD = "schedule add"
    LIST = "schedule list"
    SHOW = "schedule show"
    UPDATE = "schedule update"
    REMOVE = "schedule remove"
    RESTORE = "schedule restore"
    PRUNE = "schedule prune"
    NEXT = "schedule next"
    SKIP = "schedule skip"
    MOVE = "schedule move"
    PAUSE = "schedule pause"
    RESUME = "schedule resume"
    STOP = "schedule stop"
    FIRE = "schedule fire"
    RUNS = "schedule runs"
    LOG = "schedule log"
    PROPOSALS = "schedule proposals"
    ACCEPT = "schedule accept"
    DECLINE = "schedule decline"
    SUPERSEDE = "schedule supersede"
    IDLE_ADD = "schedule idle-add"
    IDLE_LIST = "schedule idle-list"
    IDLE_REMOVE = "schedule idle-remove"

    LIST_PERMISSIONS = "permission list"
    ALLOW_PERMISSION = "permission allow"
    DENY_PERMISSION = "permission deny"

    ADD_CHANNEL = "channel add"
    UPDATE_CHANNEL = "channel update"
    LIST_CHANNELS = "channel list"
    TEST_CHANNEL = "channel test"
    REMOVE_CHANNEL = "channel remove"
    RESEND = "channel resend"
    DISCARD = "channel discard"

    INSTALL_SERVICE = "service install"
    UNINSTALL_SERVICE = "service uninstall"
    START_SERVICE = "service start"
    STOP_SERVICE = "service stop"
    SERVICE_STATUS = "service status"
    SERVICE_LOGS = "service logs"

    @property
    def group(self) -> str:
        """`schedule` in `schedule add`. It is empty for a command at the top."""
        return self.rpartition(" ")[0]

    @property
    def verb(self) -> str:
        return self.rpartition(" ")[2]

    @property
    def has_short_form(self) -> bool:
        """Whether its verb alone names it too, as in `mur-sched skip`."""
        is_everyday = self.group == "schedule" and not self.verb.startswith("idle-")
        return is_everyday or self in (Command.ALLOW_PERMISSION, Command.DENY_PERMISSION)

    def works_under(self, group: str) -> bool:
        """Whether its verb names it after this group's word, or at the top if `group` is empty."""
        return self.group == group or (self.has_short_form and not group)

    @property
    def takes_something_away(self) -> bool:
        """Such a command is never suggested to someone who typed another."""
        return self.verb in (
            "remove",
            "idle-remove",
            "prune",
            "discard",
            "uninstall",
            "disconnect",
            "decline",
            "deny",
            "stop",
        )

    @property
    def is_owners(self) -> bool:
        """Whether it grants, edits, fires or serves. A new command does, until it is listed below."""
        return self not in _OPEN_TO_AGENTS

    def step(self, *arguments: str) -> "Step":
        return Step(self, arguments)


# These only read or propose, or else they check for themselves who is asking.
_OPEN_TO_AGENTS = {
    Command.REMIND,
    Command.INBOX,
    Command.USAGE,
    Command.STATUS,
    Command.MCP,
    Command.SCHEMA,
    Command.DEMO,
    Command.LIST_AGENTS,
    Command.TOUCH,
    Command.HOOK,
    Command.SHELL,
    Command.LIST,
    Command.SHOW,
    Command.NEXT,
    Command.RUNS,
    Command.LOG,
    Command.PROPOSALS,
    Command.IDLE_LIST,
}


class Step(Struct, frozen=True):
    """A command that the reader is advised to run. An argument in capitals is for them to fill in."""

    command: Command
    arguments: tuple[str, ...] = ()

    def __str__(self) -> str:
        name = self.command.verb if self.command.has_short_form else self.command
        return " ".join((PROGRAM, name, *self.arguments))


class Remedy:
    """Advice in words, with a `{}` for each of its steps."""

    def __init__(self, words: str, *steps: Step) -> None:
        self.steps = steps
        self.text = words.format(*(f"`{step}`" for step in steps)) if steps else words
