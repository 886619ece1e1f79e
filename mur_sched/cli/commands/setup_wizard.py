"""The steps of `setup`: what each one asks, the action that it calls, and what it reports."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from msgspec import Struct

from mur_sched.actions.owner import Owner, agents, channels, clients, standing_grants
from mur_sched.actions.owner.channel_setup import channel_with, fields_for, unused_name
from mur_sched.actions.owner.setup_runs import request_test_reminder, request_test_turn
from mur_sched.cli.commands.agents import agent_line
from mur_sched.cli.commands.channel_prompts import KINDS, ask_fields
from mur_sched.cli.commands.import_offer import offer_import
from mur_sched.cli.daemon import run_async
from mur_sched.cli.prompts import ask, confirm, pick
from mur_sched.cli.render.layout import wrapped
from mur_sched.cli.render.output import masked, say
from mur_sched.errors import SchedError, reading_field
from mur_sched.model.destinations import parse_name
from mur_sched.model.field_types import one_of
from mur_sched.model.text import one_line
from mur_sched.runtime.manual import run_and_wait
from mur_sched.service import Service
from mur_sched.service.launch import LaunchSpec
from mur_sched.store.home import Home

_NONE = "none"
_NOT_SEEN = (
    "Check that notifications are allowed and that Do Not Disturb is off. On a Mac, they come from Script Editor. "
    "Then try: mur-sched channel test"
)

State = Literal["done", "kept", "skipped", "unavailable", "failed"]
Report = tuple[State, str, list[str]]


class SetupOptions(Struct, frozen=True):
    """What the flags said. None leaves it to a question."""

    agent: str | None
    client: str | None
    runner: str | None
    tz: str | None
    channel: str | None
    grant: bool | None
    service: bool | None
    page: bool
    test: bool


class StepResult(Struct):
    step: str
    state: State
    text: str
    notes: list[str]


class SetupWizard:
    def __init__(self, home: Home, options: SetupOptions, *, asks: bool, takes_defaults: bool) -> None:
        self._home = home
        self._options = options
        self._asks = asks
        self._takes_defaults = takes_defaults
        self.name = options.agent or self._ask_name()
        self._client = self._choose_client()

    def steps(self) -> Iterator[StepResult]:
        """Without an agent nothing can follow. Any other step may fail and leave the rest to be done."""
        yield StepResult("agent", *self._agent())
        rest = {
            "client": self._connect,
            "channel": self._channel,
            "grant": self._grant,
            "import": lambda: offer_import(self._home, self.name, asks=self._asks),
            "service": self._service,
            "test": self._test,
            "turn": self._turn,
        }
        for name, run_step in rest.items():
            try:
                yield StepResult(name, *run_step())
            except SchedError as error:
                shown = masked(error, self._home)
                yield StepResult(name, "failed", shown.cause, [shown.remedy] if shown.remedy else [])

    def _ask_name(self) -> str:
        default = next(iter(self._home.names()), "mur")
        while self._asks:
            try:
                return parse_name(ask("A name for your agent", default))
            except ValueError as error:
                say(str(error))
        return default

    def _choose_client(self) -> str:
        if self._options.client is not None:
            with reading_field("client"):
                return str(one_of(*clients.CLIENTS, _NONE).read(self._options.client))
        found = clients.installed_clients()
        connected = next(filter(self._is_connected, found), None)
        if connected:
            return connected
        if found and self._asks:
            self._explain("Connecting a client adds the agent's tools, guards and hooks to its settings.")
            return pick("Which client", [*found, _NONE])
        return found[0] if found and self._takes_defaults else _NONE

    def _is_connected(self, client: str) -> bool:
        with suppress(SchedError):
            return clients.client_status(self._home.agent(self.name), client) is not None
        return False

    def _explain(self, text: str) -> None:
        if self._asks:
            say("", *wrapped([text], hang=0))

    def _agreed(self, flag: bool | None, question: str, *, default: bool) -> bool:
        if flag is not None:
            return flag
        if self._asks:
            return confirm(question, default=default)
        return default and self._takes_defaults

    def _agent(self) -> Report:
        exists = self._home.has(self.name)
        if exists:
            view = agents.describe(self._home, self.name)
        else:
            client = None if self._client == _NONE else self._client
            runner = self._options.runner or client
            view = agents.create(self._home, self.name, runner=runner, tz=self._options.tz)
            self.name = view.name
        if view.timezone is None:
            raise SchedError(" ".join(view.problems))
        notes = [view.profile, *view.problems]
        wants_other_runner = self._options.runner not in (None, view.runner)
        wants_other_zone = self._options.tz not in (None, view.timezone)
        if exists and (wants_other_runner or wants_other_zone):
            notes.append(f"It exists already, so give --runner and --tz to `mur-sched agent update {self.name}`.")
        return "kept" if exists else "done", agent_line(view), notes

    def _connect(self) -> Report:
        if self._client == _NONE:
            why = "none connected" if clients.installed_clients() else f"no {', '.join(clients.CLIENTS)} on the PATH"
            return "skipped", why, [f"Later: mur-sched agent connect {self.name} CLIENT --write"]
        connection = clients.connect(self._home, self.name, self._client, write=True)
        written = [f"Wrote {file.path}" for file in connection.files if file.changed]
        if written:
            return "done", f"{self._client} has the tools from its next start", [*written, *connection.notes]
        return "kept", f"{self._client} is connected", []

    def _channel(self) -> Report:
        choice = self._options.channel
        known = self._home.config().default_channels
        if choice is None and known:
            return "kept", f"results go to {', '.join(known)}", []
        if choice is None and self._asks:
            self._explain("Results always land in the inbox. A channel also brings them to you.")
            choice = pick("Which channel", [*KINDS, _NONE])
        if choice == _NONE:
            return "skipped", "none added", ["Later: mur-sched channel add"]
        return self._desktop() if choice is None or choice == "desktop" else self._other_channel(choice)

    def _desktop(self) -> Report:
        try:
            return "done", f"{channels.add_desktop(self._home).name}, where a notification was just shown", []
        except SchedError as error:
            if self._options.channel:
                raise
            why = error.cause
        self._explain(f"The desktop cannot be reached. {one_line(why)}")
        if self._asks:
            kind = pick("Which other channel", [_NONE, *KINDS[1:]])
            if kind != _NONE:
                return self._other_channel(kind)
        later = "Later: mur-sched channel add"
        notes = [later] if self._asks else [why, later]
        return "unavailable", "the desktop cannot be reached, so results wait in the inbox", notes

    def _other_channel(self, choice: str) -> Report:
        if choice in KINDS and not self._asks:
            raise SchedError(f"`{choice}` needs answers at a terminal.", "Give --channel a URL, or leave out --yes.")
        fields = ask_fields(choice) if choice in KINDS else fields_for(choice)
        name = choice if choice in KINDS and choice != "other" else "main"
        existing = channel_with(self._home, fields)
        if existing:
            channels.make_default(self._home, existing)
            return "kept", f"{existing} has that address", []
        view = channels.add_channel(self._home, unused_name(self._home, name), fields, default=True)
        return "done", f"results go to {view.name} ({view.service})", []

    def _grant(self) -> Report:
        owner = Owner(self._home, self.name)
        grant = next(each for each in standing_grants.standing_grants(owner) if each.name == "reminders")
        undo = f"To end it: mur-sched agent grant {self.name} reminders --off"
        if grant.on:
            return "kept", f"accepted without asking: {grant.meaning}", [undo]
        if self._options.grant is None:
            self._explain(f"A standing grant accepts, without asking you, {grant.meaning}.")
        if not self._agreed(self._options.grant, "Grant that?", default=False):
            return (
                "skipped",
                "plain reminders wait for your answer",
                [f"Later: mur-sched agent grant {self.name} reminders"],
            )
        standing_grants.set_standing_grants(owner, on=["reminders"])
        return "done", f"accepted without asking: {grant.meaning}", [undo]

    def _service(self) -> Report:
        service = Service(self._home)
        options = self._options
        view = service.status()
        if view.running and not options.page:
            return "kept", f"running as {view.what}", []
        if options.service is None:
            self._explain("Entries fire only while a runtime is alive.")
        if not self._agreed(options.service, "Keep one running in the background?", default=True):
            if self._home.agent(self.name).runtime_is_alive():
                return "skipped", "a runtime of your own is alive", []
            return "skipped", "nothing fires until a runtime is alive", ["Later: mur-sched service install"]
        if view.installed and not options.page:
            view = service.start()
        else:
            view = service.install(LaunchSpec.of(self._home, page=options.page))
        page = ["The page's address is in `mur-sched service logs`."] if options.page else []
        return "done", f"running as {view.what}", [view.advice, *view.notes, *page]

    def _test(self) -> Report:
        if not self._options.test:
            return "skipped", "no reminder was sent", []
        owner = Owner(self._home, self.name)
        run = run_async(run_and_wait(owner, request_test_reminder(owner)))
        if not run.succeeded:
            raise SchedError(f"The reminder's outcome is {run.outcome}: {run.error}", "See `mur-sched status`.")
        sent = [each.channel for each in run.deliveries if each.state == "sent"]
        reached = " and ".join([*sent, "the inbox"]) if sent else "the inbox only: `mur-sched inbox`"
        text = f"a reminder reached {reached}"
        unsent = [each for each in run.deliveries if each.state != "sent"]
        notes = [f"{each.channel}: {each.error or 'it is still being sent'}" for each in unsent]
        if any(each.error for each in unsent):
            return "failed", text, notes
        if sent and self._asks and not confirm("Did you see the test reminder?", default=True):
            return "failed", f"the reminder was sent to {' and '.join(sent)}, but you did not see it", [_NOT_SEEN]
        return "unavailable" if unsent else "done", text, notes

    def _turn(self) -> Report:
        """Only a real turn shows that the agent's program is found and signed in, where the runtime runs."""
        owner = Owner(self._home, self.name)
        if not (self._options.test and owner.has_runner()):
            return "skipped", "no turn was tried" if owner.has_runner() else "the agent has no runner", []
        where = "under the runtime" if owner.folder.runtime_is_alive() else "in this shell"
        run = run_async(run_and_wait(owner, request_test_turn(owner)))
        if not run.succeeded:
            raise SchedError(
                f"A turn {where} did not work: {one_line(run.error or str(run.outcome), 500)}",
                f"Sign in to the agent's program, or put its key in {self._home.secrets_path}. "
                f'Then try: mur-sched agent send {self.name} "Hello"',
            )
        return "done", f"the agent answered {where}", []
