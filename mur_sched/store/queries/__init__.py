"""Every query, inside one transaction. Records are JSON, with columns only for what is searched."""

from mur_sched.store.queries.consent import ConsentQueries
from mur_sched.store.queries.entries import EntryQueries
from mur_sched.store.queries.inbox import InboxQueries
from mur_sched.store.queries.notes import NoteQueries
from mur_sched.store.queries.outbox import OutboxQueries
from mur_sched.store.queries.questions import QuestionQueries
from mur_sched.store.queries.runs import RunQueries
from mur_sched.store.queries.usage import UsageQueries


class Queries(
    EntryQueries, RunQueries, InboxQueries, OutboxQueries, ConsentQueries, NoteQueries, QuestionQueries, UsageQueries
):
    """Those of all the tables."""
