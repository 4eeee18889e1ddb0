"""Progress as a live table, which never outgrows the screen."""

import os
import sys
import time
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import TextIO

from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from ...lanes.spec import Ending
from ...reports.escapes import one_line, plain
from ...reports.wording import dollars
from ..streams import console
from .board import Board, Row

MAX_ROWS = 20
MAX_WIDTH = 120
MAX_FAILURES = 3


def is_watched(stream: TextIO) -> bool:
    """Some CI services give a job a terminal, and keep every frame that is drawn on it."""
    return stream.isatty() and os.environ.get("TERM") not in ("dumb", "unknown") and not os.environ.get("CI")


def live_table(board: Board) -> Live:
    """It is drawn on a timer, never for an event, and it is gone when the report is printed."""
    return Live(LaneTable(board), console=console(sys.stderr), transient=True, redirect_stdout=False)


class LaneTable:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._started = time.monotonic()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        # This runs in Rich's thread, while the audit adds rows in its own.
        rows, ended = list(self._board.rows.values()), list(self._board.ended)
        shown = _most_telling(rows, ended, room=max(1, min(MAX_ROWS, options.size.height - 6)))
        hidden = [row for row in rows if row.name not in shown]
        yield _table([row for row in rows if row.name in shown], options)
        if hidden:
            states = Counter(_summary(row) for row in hidden).most_common()
            yield _line(f"and {', '.join(f'{number:,} {state}' for state, number in states)}", "dim")
        elapsed = timedelta(seconds=int(time.monotonic() - self._started))
        yield _line(f"{self._board.totals}, {elapsed}", "bold")


def _most_telling(rows: Sequence[Row], ended: Sequence[Row], room: int) -> set[str]:
    """The latest failures, then the lanes at work, then those that ended last, then those that are next."""
    failures = [row for row in ended if row.ending in (Ending.REFUSED, Ending.FAILED)][-MAX_FAILURES:]
    at_work = [row for row in rows if not row.ending and row.state != "queued"]
    names = dict.fromkeys(row.name for row in (*failures, *at_work, *reversed(ended), *rows))
    return set(list(names)[:room])


def _table(rows: Sequence[Row], options: ConsoleOptions) -> Table:
    table = Table(
        Column("Lane", ratio=1),
        Column("State", width=len("out of money")),
        Column("Turn", justify="right"),
        Column("Found", justify="right"),
        Column("Cost", justify="right", width=len("$0.0000")),
        Column("", ratio=1),
        box=None,
        pad_edge=False,
        header_style="dim",
        width=min(options.max_width, MAX_WIDTH),
    )
    for row in rows:
        figures = (row.turn or "", row.findings or "", dollars(row.usd) if row.usd else "")
        cells = [_line(row.name), _line(row.state, _style(row)), *(_line(str(figure)) for figure in figures)]
        table.add_row(*cells, _line(row.activity, "yellow" if row.state == "waiting" else "dim"))
    for column in table.columns:
        column.no_wrap, column.overflow = True, "crop" if options.ascii_only else "ellipsis"
    return table


def _line(text: str, style: str = "") -> Text:
    return Text(plain(one_line(text)), style, no_wrap=True)


def _summary(row: Row) -> str:
    return f"waiting ({row.detail})" if row.state == "waiting" else row.state


def _style(row: Row) -> str:
    if row.ending:
        return "green" if row.ending.complete else "red"
    return {"queued": "dim", "waiting": "yellow"}.get(row.state, "cyan")
