"""Reading an agent's folder again: its profile, what is new in it, and when each entry is next due.

All of this blocks, so it runs in a thread of its own.
"""

import time
from contextlib import AbstractContextManager, suppress
from math import inf
from typing import cast

from msgspec import Struct

from mur_sched.actions.auto_accept import standing_grant_for
from mur_sched.actions.owner.grants import apply_standing_grants, ended_and_self_clearing
from mur_sched.actions.owner.profile_edit import edit_profile
from mur_sched.actions.proposal_views import proposal_view
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.hand_edits import next_removal_check
from mur_sched.actions.sync.proposals import next_deadline
from mur_sched.actions.sync.reconcile import read_agent_files, reconcile
from mur_sched.errors import DatabaseError, SchedError
from mur_sched.execution.bugs import log_bug
from mur_sched.execution.process_trees import kill_run_processes
from mur_sched.files import Version, is_open_for_writing, version_of
from mur_sched.model.proposals import Proposal
from mur_sched.model.records import Run
from mur_sched.model.text import digest, plural
from mur_sched.model.times import HOUR, MINUTE
from mur_sched.runs.clock_steps import is_ahead_of_the_clock, notify_of_clock_step, reset_future_cursor, shorten_waits
from mur_sched.runs.context import AgentContext, HomeConfig
from mur_sched.runs.endings import end_if_exhausted, end_of_paused
from mur_sched.runs.executor import RemoteExecutor
from mur_sched.runs.lifecycle import recover_run
from mur_sched.runs.lost_state import recover_lost_state
from mur_sched.runs.questions import bring_repeats_forward
from mur_sched.runs.retention import prune_history
from mur_sched.runs.transaction import Transaction, open_transaction
from mur_sched.runtime.due_queue import DueQueue
from mur_sched.runtime.hooks import Event
from mur_sched.runtime.served_agent import ServedAgent, empty_profile
from mur_sched.store.proposals import read_proposals

_LOCK_TIMEOUT = 0.25  # a reload that finds the database held for longer is tried again
_LONGEST_SAVE = 30  # a program that has the profile open for longer is not in the middle of saving it


class ReloadResult(Struct):
    open_runs: list[Run] = []
    channels: set[str] = set()  # those that have something to send
    events: list[Event] = []


def parse_proposals(agent: ServedAgent) -> None:
    """Ahead of a reload, which then finds them parsed. That reload also reports any failure."""
    with suppress(Exception):
        read_proposals(agent.folder, agent.context.profile.settings)


def reload_agent(
    agent: ServedAgent, home_config: HomeConfig, config_error: str, remote: RemoteExecutor
) -> ReloadResult:
    reload = _Reload(agent, home_config, config_error)
    reload.read_folder()
    while reload.has_grants_to_apply and reload.apply_grants():
        reload.read_folder()
    if not agent.is_recovered and reload.result.open_runs:
        reload.recover_open_runs()
    agent.is_recovered = True

    news = remote.record_status(agent.context, _LOCK_TIMEOUT)
    reload.result.channels |= news.channels
    if news.error:
        reload.result.events.append(Event("error", agent.name, news.error))
    return reload.result


class _Reload:
    def __init__(self, agent: ServedAgent, home_config: HomeConfig, config_error: str) -> None:
        self.result = ReloadResult()
        self.has_grants_to_apply = False
        self._agent = agent
        self._folder = agent.folder
        self._home_config = home_config
        self._config_error = config_error

    def read_folder(self) -> None:
        agent = self._agent
        agent.mark_files_seen()
        agent.reload_at = self._folder.home.now() + HOUR
        profile_version = version_of(self._folder.profile_path)
        profile_error = self._load_profile(profile_version)
        files_error = self._take_in_agent_files()
        if profile_error:
            self.has_grants_to_apply = False

        with self._transaction() as transaction:
            if agent.is_loaded:
                recover_lost_state(transaction)
            self._report_once(transaction, profile_error, profile_version)
            self._report_once(transaction, self._config_error)
            self._report_once(transaction, files_error)
            _close_damaged_runs(transaction)
            if agent.fires:
                self._queue_slots(transaction)
                _notify_of_problems(transaction)
            has_pruned = self._prune(transaction)
            self.result.open_runs = transaction.queries.open_runs()
            self.result.channels = transaction.queries.waiting_channels()
        agent.mark_database_seen()
        if has_pruned:
            with suppress(DatabaseError):  # it is tried again after the next pruning
                self._folder.database.give_back_space(_LOCK_TIMEOUT)

    def apply_grants(self) -> bool:
        """True if that changed the profile."""
        agent = self._agent
        try:
            with edit_profile(self._folder, self._home_config, agent.hooks.listeners) as edit:
                apply_standing_grants(edit)
        except SchedError as error:
            text = f"A standing grant of {agent.name} could not be applied, so its proposals wait for you.\n{error}"
            with self._transaction() as transaction:
                if transaction.is_first_today(f"grants {digest(text)}"):
                    transaction.notify(text)
            self.result.channels |= transaction.channels
            self.result.events.append(Event("error", agent.name, text))
            return False
        return edit.profile.version != agent.context.profile.version

    def recover_open_runs(self) -> None:
        """Take over what an earlier holder of the lock left open. Runs on workers go on undisturbed."""
        left_running = [run.id for run in self.result.open_runs if run.phase == "started" and not run.is_remote]
        kill_run_processes(str(self._folder.home.path), left_running)
        with self._transaction() as transaction:
            for run in transaction.queries.open_runs():
                if not run.is_remote:
                    recover_run(transaction, run)
            self.result.open_runs = transaction.queries.open_runs()
        self.result.channels |= transaction.channels
        self.result.events += self._agent.run_events(transaction.finished)

    def _transaction(self) -> AbstractContextManager[Transaction]:
        return open_transaction(self._agent.context, _LOCK_TIMEOUT)

    def _load_profile(self, version: Version) -> str:
        """Read it if it has changed. Returns what is wrong with it, if it does not parse."""
        agent = self._agent
        profile = agent.context.profile
        error_text = ""
        if not self._folder.home.has(agent.name):
            profile = empty_profile(agent.name)
            agent.is_loaded = False
        elif agent.is_loaded and self._is_being_saved(version):
            agent.reload_by(self._folder.home.now() + 0.1)  # closing the file changes nothing that a poll would see
        else:
            try:
                if not agent.is_loaded or self._folder.is_outdated(profile):
                    profile = self._folder.profile(profile)
                    agent.is_loaded = True
                    self.result.events.append(Event("loaded", agent.name, plural(len(profile.entries), "entry")))
            except SchedError as error:
                effect = "Its last good version goes on firing." if agent.is_loaded else "None of its entries fire."
                error_text = f"The profile of {agent.name} cannot be read. {effect}\n{error}"
        if profile is not agent.context.profile or self._home_config is not agent.context.home_config:
            agent.context = AgentContext(self._folder, profile, self._home_config, agent.hooks.listeners)
        return error_text

    def _is_being_saved(self, present: Version) -> bool:
        """Some program is rewriting the profile in place, and has not closed it yet."""
        loaded = cast(Version, self._agent.context.profile.version)
        if loaded is None or present is None or present == loaded:
            return False
        inode, _, changed_ns = present
        is_recent = time.time() - changed_ns / 1e9 < _LONGEST_SAVE
        return inode == loaded[0] and is_recent and is_open_for_writing(self._folder.profile_path)

    def _take_in_agent_files(self) -> str:
        """Returns what went wrong, since nothing that an agent puts in its folders may stop the owner's entries."""
        agent = self._agent
        self.has_grants_to_apply = False
        if not agent.is_loaded:
            return ""
        try:
            self.has_grants_to_apply = self._reconcile()
        except DatabaseError:
            raise
        except Exception as error:
            if not isinstance(error, SchedError):
                log_bug(error, agent.context.mask.output)
            agent.reload_by(self._folder.home.now() + MINUTE)
            return f"The proposals and signals of {agent.name} cannot be taken in. Its entries go on firing.\n{error}"
        return ""

    def _reconcile(self) -> bool:
        """True if standing grants have anything to do."""
        agent = self._agent
        files = read_agent_files(self._folder, agent.context.profile.settings)
        with self._transaction() as transaction:
            snapshot = reconcile(transaction, files, by_runtime=agent.fires)
            agent.reload_by(next_deadline(snapshot), *next_removal_check(snapshot))
            if not agent.fires:
                return False
            waiting = [each for each in snapshot.proposals if each.state(snapshot.now) == "waiting"]
            for_the_owner = [each for each in waiting if not standing_grant_for(snapshot, each)]
            self._announce(snapshot, [each for each in for_the_owner if not snapshot.is_imported(each)])
            return len(for_the_owner) < len(waiting) or bool(ended_and_self_clearing(snapshot))

    def _announce(self, snapshot: AgentSnapshot, proposals: list[Proposal]) -> None:
        """To an embedding program, each proposal once."""
        agent = self._agent
        for proposal in proposals:
            if agent.hooks.wants_proposals and proposal.id not in agent.announced_proposals:
                self.result.events.append(Event("proposal", agent.name, proposal=proposal_view(snapshot, proposal)))
        agent.announced_proposals = {proposal.id for proposal in proposals}

    def _report_once(self, transaction: Transaction, error_text: str, version: Version = None) -> None:
        if not error_text:
            return
        masked = self._agent.context.mask.output(error_text)  # it can quote the file
        if transaction.notify(masked, once=f"broken {digest([error_text, version])}"):
            self.result.events.append(Event("error", self._agent.name, masked))

    def _queue_slots(self, transaction: Transaction) -> None:
        agent = self._agent
        agent.due = DueQueue()
        transaction.load_progress()
        busy = transaction.queries.busy_entries()
        shorten_waits(transaction)
        bring_repeats_forward(transaction)
        agent.repeat_at = transaction.queries.next_repeat_at() or inf
        ahead_of_the_clock = []
        for entry in transaction.profile.entries.values():
            timeline = transaction.timeline(entry)
            reset_future_cursor(transaction, timeline)
            if is_ahead_of_the_clock(timeline, transaction.now):
                ahead_of_the_clock.append(timeline)
            if entry.id not in busy:
                end_if_exhausted(transaction, timeline)
            end = end_of_paused(timeline)
            if end and end > transaction.now:
                agent.reload_by(end)
            agent.due.add(timeline, transaction.now)
        notify_of_clock_step(transaction, ahead_of_the_clock)

    def _prune(self, transaction: Transaction) -> bool:
        """Prune a batch, if that is due. True once the last batch has gone."""
        agent = self._agent
        is_too_soon = 0 < agent.prune_at - transaction.now <= HOUR  # any longer, and the clock was set back
        if is_too_soon or not agent.fires:
            return False
        if not prune_history(transaction):
            agent.reload_by(transaction.now)
            return False
        agent.prune_at = transaction.now + HOUR
        return True


def _close_damaged_runs(transaction: Transaction) -> None:
    for run in transaction.queries.damaged_open_runs():
        transaction.save_run(run)
        transaction.notify(f"Run {run.id} will not go on. {run.error}", transaction.profile.entries.get(run.entry))


def _notify_of_problems(transaction: Transaction) -> None:
    """An entry that cannot fire as written is as bad as a missed one."""
    mask = transaction.context.mask.output
    for written in transaction.profile.written_entries:
        if written.problems_by_field:
            effect = "has a problem" if written.entry else "is invalid, and does not fire"
            text = f"Entry {written.position} of {transaction.agent} {effect}: {' '.join(written.problems)}"
            transaction.notify(mask(text), once=f"invalid {written.digest}")
    for problem in transaction.profile.problems:
        text = f"The profile of {transaction.agent} has a problem: {mask(problem)}"
        transaction.notify(text, once=f"setting {digest(problem)}")
