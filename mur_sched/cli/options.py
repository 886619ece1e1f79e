"""Arguments and options that several commands share. Those of an entry's fields are in `field_flags`."""

from typing import Annotated, Any

import typer

from mur_sched.cli import completion
from mur_sched.store.home import Home


def home(ctx: typer.Context) -> Home:
    return Home(ctx.find_root().params.get("home")).used_through("terminal")


def _argument(metavar: str, meaning: str, complete: Any) -> Any:
    return typer.Argument(metavar=metavar, help=meaning, autocompletion=complete)


AgentName = Annotated[str, _argument("NAME", "The agent. Default: the only one.", completion.agent_or_next_argument)]
AnyAgent = Annotated[str | None, _argument("[NAME]", "The agent. Default: all.", completion.agents)]
EntryReference = Annotated[str, _argument("ENTRY", "An id, an index from 0, or a name.", completion.entries)]
AnyEntry = Annotated[
    str | None, _argument("[ENTRY]", "An id, an index from 0, or a name. Default: all.", completion.entries)
]
AnyEntries = Annotated[
    list[str] | None,
    _argument("[ENTRY]...", "Ids, indexes from 0, or names. Default: the whole agent.", completion.entries),
]
ProposalId = Annotated[str, _argument("ID", "The proposal.", completion.proposals)]
ProposalIds = Annotated[list[str], _argument("ID...", "The proposals.", completion.proposals)]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
JsonLog = Annotated[bool, typer.Option("--json", help="Log a line of JSON for each event.")]
Limit = Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the newest N.")]
SHORT_LIST = 50
Unset = Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Remove a field. Can be repeated.")]

CronArgument = Annotated[
    str | None,
    typer.Argument(metavar="[WHEN]", help='Such as "every day at 9:00", "tomorrow 10:00", "in 20m" or cron.'),
]
MessageArgument = Annotated[
    str | None, typer.Argument(metavar="[MESSAGE]", help="The same as --message. It needs no WHEN before it.")
]
CloneFrom = Annotated[
    str | None, typer.Option(metavar="ENTRY", help="Start from this entry's fields.", autocompletion=completion.entries)
]
Id = Annotated[str | None, typer.Option("--id", help="An id of your choice. Default: a random one.")]
