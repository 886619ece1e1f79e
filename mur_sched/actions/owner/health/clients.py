"""Which guards are on in connected clients."""

import shutil
from collections.abc import Iterator

from mur_sched.actions.owner.clients import CLIENTS, ClientStatus, client_status
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import Finding
from mur_sched.model.errors import SchedError
from mur_sched.model.text import one_line


def findings(snapshot: AgentSnapshot) -> Iterator[Finding]:
    for client in CLIENTS:
        try:
            if found := client_status(snapshot.folder, client):
                yield _finding(snapshot.agent, client, found)
        except SchedError as error:
            yield Finding(f"The guards of {client} are unknown. {error.cause}", "Check that file by hand.", wrong=False)


def _finding(agent: str, client: str, found: ClientStatus) -> Finding:
    again = f"Run `mur-sched agent connect {agent} {client} --write`."
    if not shutil.which(found.command):
        return Finding(f"{client} starts its tools with {one_line(found.command)}, which is gone.", again)
    firmer = f"For a firmer boundary, start it with `mur-sched agent shell {agent} -- {client}`."
    lists = {"On": found.on, "Off": found.off, "Not in this client": found.unavailable}
    states = " ".join(f"{state}: {', '.join(guards)}." for state, guards in lists.items() if guards)
    return Finding(f"{client} is connected. {states}", again if found.off else firmer, wrong=False)
