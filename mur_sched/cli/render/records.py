"""Times, entries, proposals and runs as a terminal shows them."""

import shlex
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from mur_sched.actions.views import EntryDetail, EntryView, ProposalView, RunView
from mur_sched.cli.render.layout import terminal_width, wrapped
from mur_sched.cli.render.output import indented, state, style, warn
from mur_sched.cli.render.tables import definitions, table
from mur_sched.commands import Command
from mur_sched.model.text import escape_hidden, one_line
from mur_sched.model.time_text import format_datetime, format_relative
from mur_sched.store.home import AgentFolder

_MARGIN = "      "
_ROOM_FOR_DATES = 120


def clock(moment: datetime | None) -> str:
    return format_datetime(moment) if moment else "-"


def proposal_card(view: ProposalView, *, with_agent: bool = False, with_commands: bool = True) -> Iterator[str]:
    first, *rest = escape_hidden(view.adjustment or view.summary.strip()).split("\n")
    trigger = [view.trigger, "→"] if view.trigger and not view.adjustment else []
    tags = [f"[{view.agent}]"] if with_agent else []
    if view.state != "waiting":
        tags.append(f"[{state(view.state)}]")
    heading = "  ".join([style(view.id, bold=True), *tags, *trigger, first])
    yield from wrapped([heading], hang=len(_MARGIN) + 2)  # further in than the lines of ours that follow
    yield from (f"{_MARGIN}│ {line}" for line in rest)
    yield from (style(f"{_MARGIN}mismatch: {one_line(line)}", "red", bold=True) for line in view.mismatches)
    if view.asked_for:
        yield f"{_MARGIN}asked for: {style(one_line(view.asked_for), 'cyan')}"
    yield from (_MARGIN + one_line(line) for line in view.explanation)
    yield from (f"{_MARGIN}changes {one_line(line)}" for line in view.changes if not view.adjustment)
    yield from (style(f"{_MARGIN}replaced: {one_line(line)}", dim=True) for line in view.superseded)
    yield from (style(f"{_MARGIN}warning: {one_line(line)}", "yellow") for line in view.warnings)
    yield from (style(f"{_MARGIN}problem: {one_line(line)}", "red") for line in view.problems)
    if view.suggestion and view.state != "accepted":
        yield style(f"{_MARGIN}your words give: {view.suggestion.schedule}", "green")
        if with_commands:
            yield f"{_MARGIN}to use that: {Command.SUPERSEDE.step(view.agent, view.id, '--as-said')}"
    if view.state == "lapsed" and not view.adjustment:
        yield f"{_MARGIN}to fire it now: {Command.ACCEPT.step(view.agent, view.id, '--now')}"


def entry_table(views: Sequence[EntryView], *, with_agent: bool = False) -> list[str]:
    headers = ["AGENT", "IDX", "ID", "STATE", "KIND", "CRON", "WHEN", "NEXT", "MESSAGE", "SENDS_TO"]
    is_narrow = (terminal_width() or _ROOM_FOR_DATES) < _ROOM_FOR_DATES
    now = time.time()
    rows = [
        [
            view.agent,
            view.index,
            view.fields.get("name", view.id),
            view.state,
            view.kind or "-",
            view.fields.get("cron", "-"),
            view.trigger or "-",
            format_relative(view.next.timestamp(), now) if is_narrow and view.next else clock(view.next),
            view.summary,
            view.fields.get("sends_to", "-"),
        ]
        for view in views
    ]
    if not with_agent:
        headers = headers[1:]
        rows = [row[1:] for row in rows]
    return table(
        headers,
        rows,
        flexible="MESSAGE",
        wrapping="WHEN",
        optional=["CRON", "KIND", "ID", "NEXT"],
        notes=[entry_notes(view) for view in views],
    )


def entry_notes(view: EntryView, *, with_bound: bool = True) -> list[str]:
    facts = [view.bound, *view.exceptions] if view.bound and with_bound else view.exceptions
    bound = [style(f"↳ {fact}", dim=True) for fact in facts]
    problems = [style(f"! {one_line(problem)}", "red") for problem in view.problems]
    return bound + problems + [style(f"warning: {one_line(line)}", "yellow") for line in view.warnings]


def entry_line(verb: str, view: EntryView, now: float) -> Iterator[str]:
    """What a command that changed an entry says."""
    yield f"{verb} {style(view.id, bold=True)}  {_gist(view)}"
    if view.next:
        yield f"{_MARGIN}next: {clock(view.next)} ({format_relative(view.next.timestamp(), now)})"
    else:
        yield f"{_MARGIN}state: {state(view.state)}"
    if view.action:
        yield _MARGIN + view.action
    yield from (_MARGIN + note for note in entry_notes(view, with_bound=not (view.next and "at" in view.fields)))


def removal_lines(views: Sequence[EntryView]) -> Iterator[str]:
    yield from (f"Removed {view.id}  {_gist(view)}" for view in views)
    entry = views[0].id if len(views) == 1 else "ID"
    yield f"To bring it back within 90 days: {Command.RESTORE.step(views[0].agent, entry)}"


def _gist(view: EntryView) -> str:
    return f"{view.trigger or '(invalid)'}  →  {one_line(view.summary, 100)}"


def entry_card(view: EntryDetail) -> Iterator[str]:
    facts: dict[str, Any] = {
        "index": view.index,
        "schedule": view.schedule,
        "ends": view.bound,
        "next": "\n".join(map(clock, view.upcoming)),
        "times due so far": view.runs,
        "new since": clock(view.watermark) if view.watermark and view.kind != "reminder" else None,
        "asked in": view.asked_in,
        "failures": view.failures or None,
        "alerting": view.alerting or None,
        "last run": view.last_run and f"{view.last_run.outcome or 'running'}, due {clock(view.last_run.due)}",
    }
    yield f"{style(view.id, bold=True)}  {state(view.state)}"
    shown = view.fields | {"kind": view.kind} | facts
    rows = [
        (name, indented(_as_typed(value), margin=""))
        for name, value in shown.items()
        if value not in (None, "") and name != "id"
    ]
    yield from definitions(rows, least_width=20)
    yield from (f"  {note}" for note in entry_notes(view, with_bound=False))


def _as_typed(value: object) -> str:
    if isinstance(value, list | tuple):
        return shlex.join(map(str, value)) or "[]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def run_card(run: RunView) -> Iterator[str]:
    yield f"{state(run.outcome or run.phase)}  {run.id}"
    yield from (indented(text) for text in (run.output, _without_end_of(run.output, run.error or "")) if text)
    for delivery in run.deliveries:
        what = ", a notice" if delivery.is_notice else ""
        yield f"{_MARGIN}→ {delivery.channel}{what}: {state(delivery.state)} {one_line(delivery.error or '')}".rstrip()


def _without_end_of(output: str, error: str) -> str:
    """A program's error ends with the last lines of its output, for a reader who is not shown that."""
    printed, lines = output.strip().split("\n"), error.split("\n")
    while printed and len(lines) > 1 and lines[-1] == printed[-1]:
        printed.pop()
        lines.pop()
    if printed and lines[-1].endswith(f": {printed[-1]}"):
        lines[-1] = lines[-1].removesuffix(f": {printed[-1]}") + "."
    return "\n".join(lines)


def warn_if_no_runtime(folder: AgentFolder) -> None:
    if not folder.runtime_is_alive():
        warn(
            f"No runtime is alive for {folder.name}, so nothing fires yet. "
            "Start one: `mur-sched run`, or `mur-sched service install`."
        )
