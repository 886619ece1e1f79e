"""The log of decisions, and what is known of each proposal."""

from collections.abc import Collection

from msgspec import json

from mur_sched.model.records import AuditEvent, ProposalRecord
from mur_sched.store import damaged
from mur_sched.store.queries.base import ALL, AMONG, BODY, UNREADABLE, QueryBase, as_json, field


class ConsentQueries(QueryBase):
    def add_event(self, event: AuditEvent) -> None:
        self._sql("INSERT INTO decisions (at, body) VALUES (?, ?)", (event.at, as_json(event)))

    def events(self, *kinds: str, since: float = 0, limit: int = ALL) -> list[AuditEvent]:
        """The newest `limit` decisions of these kinds, or of any, oldest first."""
        wanted = f"at >= ? AND (? OR {field('decision')} {AMONG})"
        query = f"SELECT at, {BODY} FROM decisions WHERE {wanted} ORDER BY seq DESC LIMIT ?"
        events = []
        decode = json.Decoder(AuditEvent).decode
        for at, body in self._sql(query, (since, not kinds, as_json(kinds), limit)):
            try:
                events.append(decode(body))
            except UNREADABLE as error:
                events.append(damaged.damaged_event(at, error))
                self.damage.append("a line of the log")
        return events[::-1]

    def drop_events(self, *, before: float, keep: int) -> None:
        """Drop those that are older than `before` and also have `keep` newer ones."""
        self._sql("DELETE FROM decisions WHERE seq <= (SELECT max(seq) FROM decisions) - ? AND at < ?", (keep, before))

    def proposal_records(self, ids: Collection[str]) -> dict[str, ProposalRecord]:
        return self._records_by_id(ProposalRecord, "proposals", ids)

    def save_proposal_record(self, proposal_id: str, record: ProposalRecord) -> None:
        self._sql("REPLACE INTO proposals VALUES (?, ?)", (proposal_id, as_json(record)))

    def drop_closed_proposal_records(self, before: float) -> None:
        closed = f"{field('closed_version')} IS NOT NULL"
        self._sql(f"DELETE FROM proposals WHERE {closed} AND {field('first_seen')} < ?", (before,))
