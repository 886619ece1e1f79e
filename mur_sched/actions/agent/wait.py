"""Waiting for a chat's next result. The agent cannot mark the inbox, so what it was handed is remembered here."""

import asyncio
import time

from mur_sched.actions.agent import Agent, tool_results
from mur_sched.actions.agent.chat_scope import ChatScope
from mur_sched.actions.agent.tool_results import Data
from mur_sched.actions.agent.tools import DEFAULT_WAIT, LONGEST_WAIT, MOST_ROWS
from mur_sched.actions.views import ItemView
from mur_sched.commands import Command
from mur_sched.files import version_of
from mur_sched.model.text import MAX_MESSAGE, truncate

_LOOK_EVERY = 0.1
# After a minute, a client may give up on a call without cancelling it. Codex does.
_SURELY_HEARD_WITHIN = 55


class ResultWaiter:
    def __init__(self, agent: Agent, chat: ChatScope) -> None:
        self._agent = agent
        self._chat = chat
        self._began = agent.home.now()
        self._floor = 0  # the newest item from before it began
        self._handed: set[int] = set()
        self._perhaps_unheard: set[int] = set()
        self._newest_call: dict[object, object] = {}  # by what it waits for

    async def wait(self, seconds: int = DEFAULT_WAIT, entry: str | None = None, reply_to: str | None = None) -> Data:
        began, this_call = time.monotonic(), object()
        deadline = began + min(seconds, LONGEST_WAIT)
        self._newest_call[entry, reply_to] = this_call
        seen = object()
        entry_id, is_over = None, False
        while True:
            # Each second as well, since two quick commits can leave the file with one timestamp.
            version = self._agent.folder.database.version(), int(time.monotonic())
            if version != seen:
                seen = version
                if entry:
                    entry_id, is_over = await asyncio.to_thread(self._awaited, entry_id or entry)
                arrived = await asyncio.to_thread(self._arrived, entry_id, self._chat.reply_to or reply_to)
                items = [item for item in arrived if item.id not in self._handed][:MOST_ROWS]
                if self._newest_call[entry, reply_to] is not this_call:
                    return {"results": [], "note": "A later `wait` has taken this one's place."}
                if items:
                    return self._take(items, is_surely_heard=time.monotonic() - began < _SURELY_HEARD_WITHIN)
            if is_over:
                return {"results": [], "note": f"No more will come of {entry_id}. See `decisions` and `runs`."}
            if time.monotonic() >= deadline:
                return {"results": [], "note": self._reason_for_no_results()}
            await asyncio.sleep(_LOOK_EVERY)

    def _awaited(self, reference: str) -> tuple[str, bool]:
        """The id of the entry that this is or will be, and whether nothing more can come of it."""
        with self._agent.snapshot() as snapshot:
            proposals = self._chat.proposals(snapshot)
            for proposal in (each for each in proposals if each.state(snapshot.now) == "waiting"):
                if proposal.entry and reference in (proposal.id, proposal.replaces):
                    return proposal.entry.id, False
            decided = [each for each in self._chat.decisions(snapshot) if each.id == reference]
            successor = next((each.successor for each in decided if each.decision == "accepted"), None)
            is_known = decided or any(each.id == reference for each in proposals)
            entry_id = successor or (reference if is_known else self._chat.entry_id(snapshot, reference))
            is_on = entry_id in snapshot.queries.busy_entries() or entry_id in snapshot.live
            # An acceptance removes the proposal after it saves the profile, which may have been read before either.
            is_settled = snapshot.profile.version == version_of(snapshot.folder.profile_path)
            return entry_id, is_settled and not is_on

    def _arrived(self, entry_id: str | None, reply_to: str | None) -> list[ItemView]:
        items = self._agent.inbox(after=self._floor, limit=1000)
        old = [item.id for item in items if item.at.timestamp() < self._began - 0.001]  # items are dated to the ms
        self._floor = max([self._floor, *old])
        return [item for item in items if self._is_awaited(item, entry_id, reply_to)]

    def _is_awaited(self, item: ItemView, entry_id: str | None, reply_to: str | None) -> bool:
        is_new = item.id > self._floor and item.id not in self._handed
        if not (is_new and item.entry and self._chat.has(item.reply_to)):
            return False
        is_about_it = item.entry == entry_id if entry_id else item.reply_to == reply_to
        return is_about_it and (item.type == "result" or self._reports_a_bad_run(item))

    def _reports_a_bad_run(self, notice: ItemView) -> bool:
        """Other notices are the owner's business, and may tell of channels."""
        with self._agent.folder.database.read() as queries:
            run = queries.run(notice.run or "")
        return bool(run and run.outcome and not run.outcome.is_success)

    def _take(self, items: list[ItemView], *, is_surely_heard: bool) -> Data:
        ids = {item.id for item in items}
        may_be_repeated = not self._perhaps_unheard.isdisjoint(ids)
        (self._handed if is_surely_heard else self._perhaps_unheard).update(ids)
        room = max(MAX_MESSAGE // len(items), tool_results.EXCERPT)
        results = [tool_results.compact(item, "id", "read") | {"text": truncate(item.text, room)} for item in items]
        note = {"note": "A long `wait` may have given you some of this already."} if may_be_repeated else {}
        return {"results": results, **note}

    def _reason_for_no_results(self) -> str:
        if not self._agent.folder.runtime_is_alive():
            start = Command.RUN.step()
            return f"Nothing came, and no runtime is alive, so nothing fires. The owner starts one with `{start}`."
        return "Nothing came in that time. Call `wait` again, or check with `list_entries` that the entry is active."
