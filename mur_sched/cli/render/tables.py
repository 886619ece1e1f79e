"""Tables: fitted to a terminal's width, and with nothing left out in a pipe."""

import textwrap
from collections.abc import Sequence
from itertools import islice

from mur_sched.cli.render.layout import cells, drawn, fitted, has_long_link, styled, terminal_width
from mur_sched.cli.render.output import state, style
from mur_sched.model.text import one_line

_GAP = 2
_LONGEST_CELL = 1000
_WIDEST_FLEXIBLE = 100
_NARROWEST_FLEXIBLE = 24
_NARROWEST_WRAPPING = 22
_LEAST_WIDTH = 12  # for either of them, where leaving out columns has not made enough room
_STATE_COLUMNS = ("STATE", "OUTCOME")

Row = dict[str, str]  # by header


def table(
    headers: Sequence[str],
    rows: Sequence[Sequence[object]],
    *,
    flexible: str,
    wrapping: str = "",
    optional: Sequence[str] = (),
    notes: Sequence[Sequence[str]] = (),
) -> list[str]:
    """With `notes` under their rows.

    A terminal gets no empty columns. On a narrow one, `flexible` is cut, `wrapping` goes on over more lines, and
    `optional` columns go in order.
    """
    texts = [dict(zip(headers, (one_line(str(cell)[:_LONGEST_CELL]) for cell in row), strict=True)) for row in rows]
    widths = {header: max(cells(header), *(cells(row[header]) for row in texts)) for header in headers}
    widths[flexible] = min(widths[flexible], _WIDEST_FLEXIBLE)
    columns = terminal_width()
    if columns:
        empty = {header for header in headers if header != flexible and all(row[header] in "-" for row in texts)}
        widths = {header: width for header, width in widths.items() if header not in empty}
        widths = _fitting(widths, flexible, wrapping, optional, columns)
    parts_of_rows = [_wrapped_row(row, wrapping, widths) if columns and wrapping in widths else [row] for row in texts]
    lines = iter(_lines(widths, [part for parts in parts_of_rows for part in parts]))

    with_notes = [next(lines)]
    for number, parts in enumerate(parts_of_rows):
        with_notes += islice(lines, len(parts))
        if notes:
            with_notes += [f"     {note}" for note in notes[number]]
    return with_notes


def _wrapped_row(row: Row, wrapping: str, widths: dict[str, int]) -> list[Row]:
    if len(row[wrapping]) <= widths[wrapping]:
        return [row]
    first, *rest = textwrap.wrap(row[wrapping], widths[wrapping])
    return [row | {wrapping: first}, *(dict.fromkeys(row, "") | {wrapping: part} for part in rest)]


def _lines(widths: dict[str, int], rows: list[Row]) -> list[str]:
    def line(row: Row) -> str:
        padded = {header: fitted(row[header], width, pad=True) for header, width in widths.items()}
        shown = [state(cell) if header in _STATE_COLUMNS else cell for header, cell in padded.items()]
        return (" " * _GAP).join(shown).rstrip()

    return [style(line({header: header for header in widths}), bold=True), *map(line, rows)]


def _fitting(
    widths: dict[str, int], flexible: str, wrapping: str, optional: Sequence[str], columns: int
) -> dict[str, int]:
    """The columns to show, and how wide each is."""
    shown = dict(widths)

    def room_for_flexible() -> int:
        return columns - sum(width + _GAP for header, width in shown.items() if header != flexible)

    if wrapping in shown:
        shown[wrapping] = min(widths[wrapping], _NARROWEST_WRAPPING)
    for header in optional:
        if room_for_flexible() < min(_NARROWEST_FLEXIBLE, widths[flexible]):
            shown.pop(header, None)
    if wrapping in shown:
        spare = room_for_flexible() - min(_NARROWEST_FLEXIBLE, widths[flexible])
        shown[wrapping] = min(widths[wrapping], shown[wrapping] + max(spare, 0))
        lacking = min(_LEAST_WIDTH, widths[flexible]) - room_for_flexible()
        if lacking > 0:
            shown[wrapping] = min(shown[wrapping], max(shown[wrapping] - lacking, _LEAST_WIDTH))
    shown[flexible] = min(widths[flexible], max(room_for_flexible(), _LEAST_WIDTH))
    return shown


def definitions(rows: Sequence[tuple[str, str]], *, least_width: int = 0) -> list[str]:
    """Terms, each with its text beside it, as in help and in an entry's card. Both may have our own colours."""
    columns = terminal_width()
    # In a column, a long link would be broken, and could no longer be opened.
    if columns is None or any(has_long_link(text, columns // 3) for _, text in rows):
        width = max(least_width, *(cells(term) + _GAP for term, _ in rows))
        return [f"  {term:<{width}}" + text.replace("\n", "\n  " + " " * width) for term, text in rows]
    from rich.padding import Padding
    from rich.table import Table

    grid = Table.grid(padding=(0, _GAP, 0, 0))
    grid.add_column(max_width=columns // 2, overflow="fold")
    grid.add_column(overflow="fold")
    for term, text in rows:
        grid.add_row(styled(term), styled(text))
    return drawn(Padding.indent(grid, 2), columns)
