"""Whether remote work has a server and workers, as the runtime last saw. So `status` never waits on the network."""

from collections.abc import Iterator

import msgspec

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import Finding
from mur_sched.model.records import QUEUE_NOTE, QueueReport


def findings(snapshot: AgentSnapshot) -> Iterator[Finding]:
    queue = snapshot.settings.task_queue
    if not queue:
        return
    report = msgspec.convert(snapshot.queries.note(QUEUE_NOTE, {}), QueueReport)
    lock_info = snapshot.folder.lock_info()
    if lock_info is None or (report.pid, report.queue) != (lock_info.pid, queue):
        yield Finding(
            f"The task queue `{queue}` has not been checked yet.", "A runtime checks it as it starts.", wrong=False
        )
    elif report.problem:
        yield Finding(f"{report.problem} Turns and scripts wait until that is mended.", report.remedy)
