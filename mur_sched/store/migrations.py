"""The steps from an empty database to the present format. Append only: a released step never changes.

A step depends on no class of the model, since those go on changing.
"""

import json
import sqlite3
from collections.abc import Callable
from typing import Any


def _create_format_1(connection: sqlite3.Connection) -> None:
    _execute_each(
        connection,
        """
        CREATE TABLE entries (id TEXT PRIMARY KEY, facts TEXT NOT NULL) WITHOUT ROWID;
        CREATE TABLE runs (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, entry TEXT NOT NULL,
                           open INTEGER NOT NULL, body TEXT NOT NULL);
        CREATE INDEX open_runs ON runs (entry) WHERE open;
        CREATE TABLE inbox (id INTEGER PRIMARY KEY, at REAL NOT NULL, read INTEGER NOT NULL DEFAULT 0,
                            body TEXT NOT NULL);
        CREATE TABLE outbox (seq INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, item INTEGER NOT NULL, run TEXT,
                             channel TEXT NOT NULL, state TEXT NOT NULL, body TEXT NOT NULL);
        CREATE INDEX unsent ON outbox (state, channel) WHERE state != 'sent';
        CREATE INDEX outbox_by_run ON outbox (run);
        CREATE INDEX outbox_by_item ON outbox (item);
        CREATE TABLE decisions (seq INTEGER PRIMARY KEY, at REAL NOT NULL, body TEXT NOT NULL);
        CREATE TABLE proposals (id TEXT PRIMARY KEY, body TEXT NOT NULL) WITHOUT ROWID;
        CREATE TABLE notes (key TEXT PRIMARY KEY, body TEXT NOT NULL) WITHOUT ROWID;
        CREATE TABLE told (key TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID
        """,
    )


def _upgrade_to_format_2(connection: sqlite3.Connection) -> None:
    _execute_each(
        connection,
        """
        CREATE TABLE commits (count INTEGER NOT NULL, lost_until REAL);
        INSERT INTO commits (count) VALUES (0);
        CREATE TABLE definitions (id TEXT PRIMARY KEY, version TEXT NOT NULL, body TEXT NOT NULL);
        CREATE INDEX runs_by_entry ON runs (seq / 1024, entry);
        UPDATE inbox SET read = 2
            WHERE read = 0 AND id IN (SELECT item FROM outbox WHERE state = 'sent' AND channel NOT LIKE 'agent:%');
        CREATE TABLE questions (item INTEGER PRIMARY KEY, is_open_proposal INTEGER NOT NULL, repeat_at REAL,
                                body TEXT NOT NULL);
        CREATE INDEX open_proposal_questions ON questions (item) WHERE is_open_proposal;
        CREATE INDEX questions_to_repeat ON questions (repeat_at) WHERE repeat_at NOT NULL;
        CREATE TABLE sent_messages (reference TEXT PRIMARY KEY, item INTEGER NOT NULL, channel TEXT NOT NULL,
                                    is_last_part INTEGER NOT NULL);
        CREATE INDEX sent_messages_by_item ON sent_messages (item);
        CREATE TABLE usage (day TEXT NOT NULL, entry TEXT NOT NULL, runner TEXT NOT NULL, body TEXT NOT NULL,
                            PRIMARY KEY (day, entry, runner)) WITHOUT ROWID;
        UPDATE outbox SET body = json_set(body, '$.is_discarded', json('true'))
            WHERE state = 'failed' AND CASE WHEN json_valid(body)
                THEN json_extract(body, '$.error') = 'The owner discarded it.' END;
        CREATE INDEX inbox_by_read ON inbox (read)
        """,
    )
    for entry_id, body in connection.execute("SELECT id, CAST(facts AS BLOB) FROM entries").fetchall():
        try:
            progress = _with_explicit_fingerprints(json.loads(body))
        except (ValueError, TypeError, AttributeError, SyntaxError):
            continue  # A damaged row stays as it is, and is reported when it is read.
        connection.execute("UPDATE entries SET facts = ? WHERE id = ?", (json.dumps(progress), entry_id))


def _with_explicit_fingerprints(progress: dict[str, Any]) -> dict[str, Any]:
    """Format 1 stored the `repr` of a Python tuple for the trigger, and another for the bounds."""
    from ast import literal_eval

    old_timing = progress.pop("timing", "")
    old_ends = progress.pop("ends", "")
    if old_timing:
        match literal_eval(old_timing):
            case (expression, zone):
                progress["timing"] = f"cron {expression} {zone}"
            case (number,):
                # `at` and `every` looked alike. Only `at` always had bounds, and a date is past 30 years of seconds.
                is_one_off = bool(old_ends) and number > 10**9
                progress["timing"] = f"at {number}" if is_one_off else f"every {number}"
            case seconds:
                progress["timing"] = f"idle {seconds}"
    if old_ends:
        bounds = zip(("not_after", "max_runs", "cancel_on"), literal_eval(old_ends), strict=True)
        progress["ends"] = " ".join(f"{name}={value}" for name, value in bounds if value is not None)
    return progress


def _execute_each(connection: sqlite3.Connection, script: str) -> None:
    """`executescript` would commit the open transaction."""
    for statement in script.split(";"):
        connection.execute(statement)


# A database's `user_version` is the number of these that it has had.
MIGRATIONS: tuple[Callable[[sqlite3.Connection], None], ...] = (_create_format_1, _upgrade_to_format_2)
