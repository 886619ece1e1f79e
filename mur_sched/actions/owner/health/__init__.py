"""Whether each agent's schedules are really going to fire and be heard, with a remedy for whatever is wrong."""

import os
import shutil
from collections.abc import Iterator

from msgspec import Struct

from mur_sched.actions.desk import Desk
from mur_sched.actions.owner.health import clients, delivery, remote, runners, sandbox, schedule
from mur_sched.actions.owner.session import Session
from mur_sched.actions.reading import Reader
from mur_sched.actions.views import Finding
from mur_sched.model.errors import SchedError
from mur_sched.model.facts import State
from mur_sched.model.text import plural
from mur_sched.model.times import format_duration
from mur_sched.store.home import Home
from mur_sched.store.locks import Holder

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
    return health_of(Session(home, name))


def health_of(session: Reader) -> Health:
    report = Health(agent=session.name)
    holder = session.folder.holder()
    report.findings += _runtime(holder, report)
    try:
        with session.desk() as desk:
            report.active = sum(desk.state(row) == State.ACTIVE for row in desk.profile.rows)
            report.waiting = sum(proposal.state(desk.now) == "waiting" for proposal in desk.proposals)
            report.unread = desk.ledger.unread_count()
            report.findings += [*_storage(desk), *_zone(desk, holder), *_damage(desk)]
            for subject in (schedule, runners, sandbox, clients, delivery, remote):
                report.findings += subject.findings(desk)
    except SchedError as error:
        report.findings.append(Finding(error.cause, error.remedy))
    report.healthy = not any(finding.wrong for finding in report.findings)
    return session.masker(session.readable_profile()).fields(report)


def _runtime(holder: Holder | None, report: Health) -> Iterator[Finding]:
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


def _storage(desk: Desk) -> Iterator[Finding]:
    if not os.access(desk.folder.path, os.W_OK):
        yield Finding(f"{desk.folder.path} is read-only, so no slot can be claimed.", "Make it writable.")
    elif shutil.disk_usage(desk.folder.path).free < 1 << 18:
        yield Finding(f"The disk of {desk.folder.path} is full, so no slot can be claimed.", "Free some space.")


def _zone(desk: Desk, holder: Holder | None) -> Iterator[Finding]:
    here = desk.settings.zone
    if holder and holder.zone and desk.settings.zone_is_machines and holder.zone != here:
        yield Finding(
            f"The runtime takes this machine's time zone to be {holder.zone}, and this shell takes it to be {here}. "
            "Entries that name no zone fire in the runtime's.",
            f"Name one for both: `mur-sched agent update {desk.agent} --tz ZONE`.",
        )


def _damage(desk: Desk) -> Iterator[Finding]:
    """Among the newest records. They are only history, so nothing stops for them."""
    ledger = desk.ledger
    ledger.runs(limit=_RECORDS_CHECKED)
    ledger.items(limit=_RECORDS_CHECKED)
    ledger.decisions(limit=_RECORDS_CHECKED)
    damaged = list(dict.fromkeys(ledger.damage))
    if damaged:
        yield Finding(
            f"{desk.folder.database.path} has {plural(len(damaged), 'damaged record')}: {', '.join(damaged[:5])}.",
            "The other records still work. Check the disk.",
            wrong=False,
        )
