"""Where the newest runs and inbox items are, without their text, so that a page deep in the history costs little."""

from mur_sched.store.ledger import Ledger


def newest_runs(
    ledger: Ledger, entry: str | None, outcome: str | None, most: int
) -> tuple[list[tuple[float, str]], int]:
    """The due times and ids of the newest runs, and how many there are in all."""
    where = "coalesce(entry = ?1, 1) AND (?2 IS NULL OR json_extract(body, '$.outcome') = ?2)"
    query = f"SELECT json_extract(body, '$.due'), id FROM runs WHERE {where} ORDER BY seq DESC LIMIT ?3"
    (total,) = ledger._sql(f"SELECT count(*) FROM runs WHERE {where}", (entry, outcome)).fetchone()
    return ledger._sql(query, (entry, outcome, most)).fetchall(), total


def newest_items(ledger: Ledger, unread: bool, most: int) -> tuple[list[tuple[float, int]], int]:
    """The times and ids of the newest inbox items, and how many there are in all."""
    (total,) = ledger._sql("SELECT count(*) FROM inbox WHERE NOT (? AND read)", (unread,)).fetchone()
    query = "SELECT at, id FROM inbox WHERE NOT (? AND read) ORDER BY id DESC LIMIT ?"
    return ledger._sql(query, (unread, most)).fetchall(), total
