"""Whether each agent's schedules are really going to fire and be heard, with a remedy for whatever is wrong."""

import os
import shutil
from collections.abc import Iterator

from msgspec import Struct

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.actions.owner.health import clients, delivery, runners, sandbox, schedule, turns, workers
from mur_sched.actions.reader import Reader
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import Finding
from mur_sched.commands import Command, Remedy
from mur_sched.errors import SchedError
from mur_sched.model.progress import State
from mur_sched.model.text import plural
from mur_sched.model.times import format_duration
from mur_sched.store.home import Home
from mur_sched.store.locks import LockInfo

_RECORDS_CHECKED = 1000


class Health(Struct, kw_only=True):
    agent: str
    healthy: bool = True
    runtime: str = "none"  # alive, frozen or none
    pid: int | None = None
    active: int = 0
    waiting: int = 0
    unread: int = 0
    findings: list[Finding] = []


def health(home: Home, name: str) -> Health:
    return health_of(OwnerBase(home, name))


def health_of(owner: Reader) -> Health:
    report = Health(agent=owner.name)
    lock_info = owner.folder.lock_info()
    report.findings += _runtime(lock_info, report)
    try:
        with owner.snapshot() as snapshot:
            report.active = sum(snapshot.state(written) == State.ACTIVE for written in snapshot.profile.written_entries)
            report.waiting = sum(proposal.state(snapshot.now) == "waiting" for proposal in snapshot.proposals)
            report.unread = snapshot.queries.unread_count()
            report.findings += [*_storage(snapshot), *_zone(snapshot, lock_info), *_damage(snapshot)]
            for subject in (schedule, runners, turns, sandbox, clients, delivery, workers):
                report.findings += subject.findings(snapshot)
    except SchedError as error:
        report.findings.append(Finding.of(error.cause, error.advice))
    report.healthy = not any(finding.wrong for finding in report.findings)
    return owner.masker(owner.readable_profile()).fields(report)


def _runtime(lock_info: LockInfo | None, report: Health) -> Iterator[Finding]:
    if lock_info is None or lock_info.role != "runtime":
        remedy = Remedy("Start one: {}, or {}.", Command.RUN.step(), Command.INSTALL_SERVICE.step())
        yield Finding.of("No runtime is alive, so nothing fires.", remedy)
        return
    report.runtime = "alive" if lock_info.is_ticking else "frozen"
    report.pid = lock_info.pid
    if not lock_info.is_ticking:
        yield Finding(
            f"The runtime (process {lock_info.pid}) has not ticked for {format_duration(lock_info.silent_for)}.",
            f"Continue it with `kill -CONT {lock_info.pid}`, or end it and start another.",
        )


def _storage(snapshot: AgentSnapshot) -> Iterator[Finding]:
    if not os.access(snapshot.folder.path, os.W_OK):
        yield Finding(f"{snapshot.folder.path} is read-only, so nothing can fire.", "Make it writable.")
    elif shutil.disk_usage(snapshot.folder.path).free < 1 << 18:
        yield Finding(f"The disk of {snapshot.folder.path} is full, so nothing can fire.", "Free some space.")


def _zone(snapshot: AgentSnapshot, lock_info: LockInfo | None) -> Iterator[Finding]:
    here = snapshot.settings.zone
    if lock_info and lock_info.zone and snapshot.settings.zone_is_machines and lock_info.zone != here:
        yield Finding.of(
            f"The runtime takes this machine's time zone to be {lock_info.zone}, and this shell takes it to be {here}. "
            "Entries that name no zone fire in the runtime's.",
            Remedy("Name one for both: {}.", Command.UPDATE_AGENT.step(snapshot.agent, "--tz", "ZONE")),
        )


def _damage(snapshot: AgentSnapshot) -> Iterator[Finding]:
    """Among the newest records. They are only history, so nothing stops for them."""
    queries = snapshot.queries
    queries.runs(limit=_RECORDS_CHECKED)
    queries.items(limit=_RECORDS_CHECKED)
    queries.events(limit=_RECORDS_CHECKED)
    damaged = list(dict.fromkeys(queries.damage))
    if damaged:
        yield Finding(
            f"{snapshot.folder.database.path} has {plural(len(damaged), 'damaged record')}: {', '.join(damaged[:5])}.",
            "The other records still work. Check the disk.",
            wrong=False,
        )
