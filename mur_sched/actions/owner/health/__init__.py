"""Whether each agent's schedules are really going to fire and be heard, with a remedy for whatever is wrong."""

import os
import shutil
from collections.abc import Iterator

from msgspec import Struct

from mur_sched.actions.owner.base import OwnerBase
from mur_sched.actions.owner.health import clients, delivery, runners, sandbox, schedule, workers
from mur_sched.actions.reader import Reader
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import Finding
from mur_sched.model.errors import SchedError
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


def health_of(session: Reader) -> Health:
    report = Health(agent=session.name)
    holder = session.folder.lock_info()
    report.findings += _runtime(holder, report)
    try:
        with session.snapshot() as snapshot:
            report.active = sum(snapshot.state(row) == State.ACTIVE for row in snapshot.profile.written_entries)
            report.waiting = sum(proposal.state(snapshot.now) == "waiting" for proposal in snapshot.proposals)
            report.unread = snapshot.queries.unread_count()
            report.findings += [*_storage(snapshot), *_zone(snapshot, holder), *_damage(snapshot)]
            for subject in (schedule, runners, sandbox, clients, delivery, workers):
                report.findings += subject.findings(snapshot)
    except SchedError as error:
        report.findings.append(Finding(error.cause, error.remedy))
    report.healthy = not any(finding.wrong for finding in report.findings)
    return session.masker(session.readable_profile()).fields(report)


def _runtime(holder: LockInfo | None, report: Health) -> Iterator[Finding]:
    if holder is None or holder.role != "runtime":
        yield Finding(
            "No runtime is alive, so nothing fires.", "Start one: `mur-sched run`, or `mur-sched service install`."
        )
        return
    report.runtime, report.pid = "alive" if holder.is_ticking else "frozen", holder.pid
    if not holder.is_ticking:
        yield Finding(
            f"The runtime (process {holder.pid}) has not ticked for {format_duration(holder.silent_for)}.",
            f"Continue it with `kill -CONT {holder.pid}`, or end it and start another.",
        )


def _storage(snapshot: AgentSnapshot) -> Iterator[Finding]:
    if not os.access(snapshot.folder.path, os.W_OK):
        yield Finding(f"{snapshot.folder.path} is read-only, so no slot can be claimed.", "Make it writable.")
    elif shutil.disk_usage(snapshot.folder.path).free < 1 << 18:
        yield Finding(f"The disk of {snapshot.folder.path} is full, so no slot can be claimed.", "Free some space.")


def _zone(snapshot: AgentSnapshot, holder: LockInfo | None) -> Iterator[Finding]:
    here = snapshot.settings.zone
    if holder and holder.zone and snapshot.settings.zone_is_machines and holder.zone != here:
        yield Finding(
            f"The runtime takes this machine's time zone to be {holder.zone}, and this shell takes it to be {here}. "
            "Entries that name no zone fire in the runtime's.",
            f"Name one for both: `mur-sched agent update {snapshot.agent} --tz ZONE`.",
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
