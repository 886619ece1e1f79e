"""Which guards are on in connected clients."""

import shutil
from collections.abc import Iterator

from mur_sched.actions.owner.clients import CLIENTS, ClientStatus, client_status
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import Finding
from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.model.text import one_line


def findings(snapshot: AgentSnapshot) -> Iterator[Finding]:
    for client in CLIENTS:
        try:
            found = client_status(snapshot.folder, client)
            if found:
                yield _finding(snapshot.agent, client, found)
        except SchedError as error:
            yield Finding(f"The guards of {client} are unknown. {error.cause}", "Check that file by hand.", wrong=False)


def _finding(agent: str, client: str, found: ClientStatus) -> Finding:
    again = Remedy("Run {}.", Command.CONNECT.step(agent, client, "--write"))
    if not shutil.which(found.command):
        return Finding.of(f"{client} starts its tools with {one_line(found.command)}, which is gone.", again)
    firmer = Remedy("For a firmer boundary, start it with {}.", Command.SHELL.step(agent, "--", client))
    lists = {"On": found.on, "Off": found.off, "Not in this client": found.unavailable}
    states = " ".join(f"{state}: {', '.join(guards)}." for state, guards in lists.items() if guards)
    return Finding.of(f"{client} is connected. {states}", again if found.off else firmer, wrong=False)
