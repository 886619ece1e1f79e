"""Hearing an inbox item again later."""

from mur_sched.actions.owner import Owner
from mur_sched.actions.views import EntryDetail
from mur_sched.model.errors import FieldsError, NotFoundError, SchedError
from mur_sched.model.records import Item

DEFAULT_SPAN = "10m"


def snooze(owner: Owner, item_id: int | None = None, span: str = DEFAULT_SPAN) -> EntryDetail:
    """Grant a one-off reminder with an item's text, to the same channels, and mark it read. Default: last result."""
    item = _item(owner, item_id)
    request: dict[str, object] = {"in": span, "kind": "reminder", "message": item.text, "reply_to": item.reply_to}
    source = next((row.values for row in owner.profile().rows if row.id == item.entry), {})
    if "deliver" in source:  # another agent has had its turn already
        request["deliver"] = [each.stored for each in source["deliver"] if each.kind != "agent"]
    try:
        entry = owner.add(request)
    except FieldsError as error:
        raise SchedError(" ".join(error.problems.values())) from None
    owner.mark_read([item.id])
    return entry


def _item(owner: Owner, item_id: int | None) -> Item:
    with owner.folder.database.read() as ledger:
        item = ledger.newest_result() if item_id is None else ledger.item(item_id)
    if item is None:
        what = "no result" if item_id is None else f"no item {item_id}"
        raise NotFoundError(f"The inbox of {owner.name} has {what}.", f"See `mur-sched inbox {owner.name}`.")
    return item
