"""Taking over the runs that an earlier holder of an agent's lock left open."""

from mur_sched.execution.process_trees import kill_run_processes
from mur_sched.model.records import Run
from mur_sched.runs.lifecycle import recover_run
from mur_sched.runs.transaction import open_transaction
from mur_sched.runtime.served_agent import RELOAD_LOCK_TIMEOUT, ReloadResult, ServedAgent


def recover_open_runs(agent: ServedAgent, reloaded: ReloadResult) -> list[Run]:
    """Bring the survey up to date, and return the runs that this finished. Those on workers go on undisturbed."""
    home = agent.folder.home
    kill_run_processes(
        str(home.path), [run.id for run in reloaded.open_runs if run.phase == "started" and not run.queue]
    )
    with open_transaction(agent.context, RELOAD_LOCK_TIMEOUT) as transaction:
        for run in transaction.queries.open_runs():
            if not run.is_remote:
                recover_run(transaction, run)
        reloaded.open_runs = transaction.queries.open_runs()
    reloaded.channels |= transaction.channels
    return transaction.finished
