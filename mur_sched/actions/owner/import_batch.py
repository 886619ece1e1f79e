"""Making the jobs of one file the owner's proposals, in one transaction, and remembering each so that it comes once."""

import os
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.actions.owner.grants import grant
from mur_sched.actions.owner.import_reports import ImportedJob
from mur_sched.actions.owner.profile_edit import ProfileEdit
from mur_sched.actions.proposal_views import schedule_words_for_owner
from mur_sched.actions.propose import ProposalDraft
from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.sync.proposals import close_proposal
from mur_sched.errors import FieldsError, SchedError
from mur_sched.model.consent import OWNER
from mur_sched.model.entry import Entry, build_entry
from mur_sched.model.entry_input import timeline_from_now
from mur_sched.model.field_types import Values, to_raw
from mur_sched.model.field_values import read_fields
from mur_sched.model.importing.formats import FORMAT_NAMES, Format
from mur_sched.model.importing.source import Source, SourceJob, reading, with_coming_exceptions
from mur_sched.model.proposals import Proposal
from mur_sched.model.records import ProposalRecord
from mur_sched.model.review import duplicate_key
from mur_sched.model.settings import Settings
from mur_sched.model.text import digest, encodable, one_line
from mur_sched.model.times import to_datetime
from mur_sched.runs.transaction import Transaction
from mur_sched.store.proposals import MOST_IMPORTS_WAITING

_LONGEST_NAME = 190  # with room for a number


class CheckedJob(Struct):
    job: SourceJob
    identity: str  # stays the same when the job is edited in its source
    version: str = ""  # stays the same when it only runs there, or is switched off there
    values: Values = {}
    entry: Entry | None = None


def check_jobs(jobs: list[SourceJob], source_format: Format, source: Source, settings: Settings) -> list[CheckedJob]:
    """The slow part, which needs no transaction."""
    copies: Counter[str] = Counter()
    checked = []
    for job in jobs:
        copies[job.key] += 1
        key = [source_format, ascii(job.key), copies[job.key]]
        each = CheckedJob(job, digest([key, "" if job.has_own_id else ascii(str(source.path))])[:32])
        if not (job.problem or job.has_ended):
            with reading(job):
                _check(each, key, settings, source.now)
        checked.append(each)
    return checked


def _check(checked: CheckedJob, key: object, settings: Settings, now: float) -> None:
    job = checked.job
    raw = to_raw({name: value for name, value in job.fields.items() if value is not None})
    texts = "".join(value for value in (*raw.values(), *job.secrets.values()) if isinstance(value, str))
    if encodable(texts) != texts or "\0" in texts:
        raise ValueError("It is not plain UTF-8 text. Save the file as that.")
    if "name" in raw:
        name = one_line(raw["name"], _LONGEST_NAME)
        raw["name"] = f"job {name}" if name.isdigit() else name
    values, problems = read_fields(with_coming_exceptions(raw, now), settings.zone)
    if problems:
        raise FieldsError(problems)
    entry = build_entry("", values, settings)
    if timeline_from_now(entry, now).next(now) is None:
        job.has_ended = True
        return
    changes_as_it_runs = ("enabled", "max_runs", "starts" if "every" in raw else "")
    checked.version = digest([key, {name: raw[name] for name in raw if name not in changes_as_it_runs}])[:32]
    checked.values, checked.entry = values, entry
    job.notes += _missing_paths(job)


def _missing_paths(job: SourceJob) -> Iterator[str]:
    """A file from another machine, or from a container, names the paths that it had there."""
    yield from (f"{path} does not exist here." for path in job.files if not os.path.exists(os.path.expanduser(path)))
    workdir = job.fields.get("workdir")
    if workdir and workdir.startswith(("/", "~")) and not os.path.isdir(os.path.expanduser(workdir)):
        yield f"Its folder {workdir} does not exist here, so it will fail. Make it, or change the entry's `workdir`."


class ImportBatch:
    """With an `edit`, it also grants them."""

    def __init__(
        self,
        transaction: Transaction,
        snapshot: AgentSnapshot,
        source_format: Format,
        edit: ProfileEdit | None,
        *,
        again: bool,
    ) -> None:
        self._transaction = transaction
        self._snapshot = snapshot
        self._format = source_format
        self._edit = edit
        self._again = again
        self._waiting = {each.id: each for each in snapshot.proposals if snapshot.is_imported(each)}
        self._room = MOST_IMPORTS_WAITING - sum(each.is_among_imports for each in snapshot.files)
        self._drafts: list[ProposalDraft] = []
        self._new: dict[str, str] = {}  # by id, where each job of this batch is in the file
        self._names = snapshot.live_ids_by_name | {
            each.entry.name: each.entry.id for each in snapshot.proposals if each.entry and each.entry.name
        }
        self._last_numbers: dict[str, int] = {}  # by name, so that many jobs of one name do not each count from 1
        self._ids_by_content = {_content_of(each.entry): each.id for each in self._waiting.values() if each.entry}

    def add_all(self, jobs: list[CheckedJob]) -> list[ImportedJob]:
        results = []
        for checked in jobs:
            job = checked.job
            result = ImportedJob(where=self._shown(job.where), title=self._shown(job.title, 100), state="refused")
            with reading(job):
                if not job.problem:
                    self._add(checked, result)
            if job.problem:
                result.state, result.id, result.reason = "refused", None, self._shown(job.problem)
            results.append(result)
        return results

    def write_files(self) -> None:
        """After the commit, or a crash could leave a file that passes for the agent's."""
        for draft in self._drafts:
            draft.write(is_imported=True)

    def _shown(self, text: str, width: int = 1000) -> str:
        return one_line(self._snapshot.mask.output(encodable(text[: 4 * width])), width)

    def _add(self, checked: CheckedJob, result: ImportedJob) -> None:
        queries = self._transaction.queries
        earlier_id, version = queries.note(f"import {checked.identity}", (None, None))
        if checked.entry is None:
            result.state = "ended"
            entry_id = self._entry_id(self._as_corrected(earlier_id)) if earlier_id else None
            if entry_id in self._snapshot.live or entry_id in self._waiting:
                result.id = entry_id
                result.notes = [f"It was imported before, as {entry_id}. Remove or decline that, if it is over."]
            return
        if checked.job.is_only_for_first_import and earlier_id and version != checked.version:
            result.state = "ended"
            return
        if earlier_id is None:  # a copy of the file may have been imported from another path
            earlier_id, version = queries.note(f"import {checked.version}"), checked.version
        earlier_id = earlier_id and self._as_corrected(earlier_id)
        if earlier_id and version == checked.version and self._report_known(earlier_id, result):
            return
        proposal_id = self._propose(checked, earlier_id, result)
        queries.save_note(f"import {checked.identity}", (proposal_id, checked.version))
        queries.save_note(f"import {checked.version}", proposal_id)

    def _as_corrected(self, proposal_id: str) -> str:
        """The id of the owner's last correction of a proposal, or else its own."""
        seen = {proposal_id}
        while proposal_id not in self._waiting:
            decision = self._snapshot.history.last_decision(proposal_id)
            if decision is None or decision.decision != "superseded" or decision.successor in seen:
                break
            proposal_id = decision.successor
            seen.add(proposal_id)
        return proposal_id

    def _entry_id(self, proposal_id: str) -> str:
        """Of the entry that a proposal made or changed, or would."""
        waiting = self._waiting.get(proposal_id)
        return (waiting and waiting.replaces) or self._snapshot.history.entry_of(proposal_id)

    def _report_known(self, proposal_id: str, result: ImportedJob) -> bool:
        """For a job that was imported before. False if it is to be imported once more."""
        snapshot = self._snapshot
        waiting = self._waiting.get(proposal_id)
        entry_id = self._entry_id(proposal_id)
        record = snapshot.queries.proposal_records([proposal_id]).get(proposal_id)
        result.state = "known"
        if proposal_id in self._new:
            self._report_copy(proposal_id, result)
        elif waiting and self._edit and waiting.state(snapshot.now) == "waiting":
            result.notes = list(record.import_notes if record else ())
            self._settle(waiting, result)
            del self._waiting[proposal_id]
        elif waiting:
            result.id, result.reason = proposal_id, "It waits for your answer."
        elif record and record.closed_version is None:
            return False  # nobody answered it, so its file was lost
        elif entry_id in snapshot.written_entries and not (self._again and self._was_declined(proposal_id)):
            result.id, result.reason = entry_id, "It is an entry."
        else:
            result.reason = "It was declined or removed. `--again` brings it back."
            return not self._again
        return True

    def _report_copy(self, proposal_id: str, result: ImportedJob) -> None:
        same = self._new.get(proposal_id, f"proposal {proposal_id}")
        result.state, result.id, result.reason = "known", proposal_id, f"It is the same as {same}, and fires once."

    def _was_declined(self, proposal_id: str) -> bool:
        decision = self._snapshot.history.last_decision(proposal_id)
        return decision is not None and decision.decision == "declined"

    def _propose(self, checked: CheckedJob, earlier_id: str | None, result: ImportedJob) -> str:
        """Returns the id to remember the job by. A job that has changed in its source changes its entry."""
        snapshot, transaction = self._snapshot, self._transaction
        replaced = snapshot.live.get(self._entry_id(earlier_id)) if earlier_id else None
        twin = None if replaced else self._twin_of(checked)
        if twin:
            result.state, result.id, result.reason = "known", twin, "An entry does the same already."
            return twin
        if self._edit is None and len(self._drafts) >= self._room:
            raise SchedError(
                f"{MOST_IMPORTS_WAITING:,} imported proposals wait already.", "Answer some, and import the file again."
            )

        values = checked.values
        if checked.job.default_name:
            assert checked.entry
            same = self._ids_by_content.get(_content_of(checked.entry), "")
            if same in self._new or same in self._waiting:  # under another name, it would not be seen as a copy
                self._report_copy(same, result)
                return same
            values = values | {"name": (replaced and replaced.values.get("name")) or checked.job.default_name}
        values = self._with_free_name(values, replaced.id if replaced else earlier_id)
        if replaced:  # the owner was told to switch it off in its source, which must not pause it here
            values = {name: value for name, value in values.items() if name != "enabled"}
            values |= {name: replaced.values[name] for name in ("enabled", "paused_until") if name in replaced.values}
        draft = ProposalDraft(snapshot, values, {"replaces": replaced and replaced.id}, by_owner=True)
        proposal = draft.proposal
        if proposal.id in self._new or proposal.id in self._waiting:
            self._report_copy(proposal.id, result)
            return proposal.id

        result.notes = [self._shown(note) for note in checked.job.notes]
        if replaced:
            result.notes.insert(0, f"It has changed since it was imported, so this changes entry {replaced.id}.")
        record = ProposalRecord(proposal.digest, transaction.now, by_owner=True, base=draft.base)
        record.imported_from = f"{FORMAT_NAMES[self._format]}, {result.where}"
        record.import_notes = tuple(result.notes)
        snapshot.proposal_records[proposal.id] = record
        transaction.queries.save_proposal_record(proposal.id, record)
        transaction.log_event("proposed", proposal.id, OWNER, proposal.summary)
        self._settle(proposal, result)
        if self._edit is None:
            self._drafts.append(draft)
        if earlier_id in self._waiting:
            close_proposal(
                transaction, snapshot, self._waiting.pop(earlier_id), "superseded", OWNER, successor=proposal.id
            )
        if "name" in values:
            self._names[values["name"]] = proposal.id
        return proposal.id

    def _settle(self, proposal: Proposal, result: ImportedJob) -> None:
        assert proposal.entry
        now = self._snapshot.now
        result.id = grant(self._edit, proposal) if self._edit else proposal.id
        result.state = "accepted" if self._edit else "proposed"
        timeline = timeline_from_now(proposal.entry, now)
        first = timeline.next(now)
        result.schedule = schedule_words_for_owner(self._snapshot, timeline)
        result.paused = proposal.values.get("enabled") is False
        result.next = to_datetime(first, proposal.entry.zone) if first and not result.paused else None
        self._new[proposal.id] = result.where
        self._ids_by_content[_content_of(proposal.entry)] = proposal.id

    def _twin_of(self, checked: CheckedJob) -> str | None:
        """A live entry that does the same at the same times, as when the owner had retyped the job."""
        assert checked.entry
        twin = self._snapshot.live.get(self._snapshot.live_ids_by_duplicate_key.get(duplicate_key(checked.entry), ""))
        return twin.id if twin and twin.entry and twin.entry.work == checked.entry.work else None

    def _with_free_name(self, values: Values, own_id: str | None) -> Values:
        """Other schedulers let two jobs have one name."""
        if "name" not in values:
            return values
        name = values["name"]
        number = 1 if own_id else self._last_numbers.get(name, 1)
        while self._names.get(name, own_id) != own_id:
            number += 1
            name = f"{values['name']} ({number})"
        self._last_numbers[values["name"]] = number
        return values | {"name": name}


def _content_of(entry: Entry) -> Entry:
    return replace(entry, id="", name=None, since=None, added_by=None)
