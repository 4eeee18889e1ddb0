"""Progress in plain lines, for a pipe or a CI log."""

import math
import time

from ...orchestrator.events import AuditStarted, Event, LaneEnded, LaneWaiting, TurnEnded
from ...reports.escapes import one_line
from ...reports.wording import count, dollars
from ..logs import log
from .board import Board

REPEAT_AFTER_S = 15


class Commentary:
    """Each ending gets a line. Turns and waits get one now and then, however many lanes there are."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._told_at = {"totals": time.monotonic()}

    def tell(self, event: Event) -> None:
        match event:
            case AuditStarted():
                scope = f"{count(event.lines, 'line')} in {count(event.files, 'file')}"
                cap = "" if event.max_usd is None else f", for at most {dollars(event.max_usd)}"
                terms = " with rules alone, at no cost" if event.offline else cap
                log.info("Auditing %s%s. Run folder: %s", scope, terms, event.folder)
            case LaneEnded():
                row, place = self._board.rows[event.lane], f"{len(self._board.ended)}/{len(self._board.rows)}"
                reason = f" ({one_line(event.reason)})" if event.reason else ""
                figures = f"{count(row.turn, 'turn')}, {count(row.findings, self._board.noun)}"
                figures += f", {dollars(row.usd)}" if self._board.is_paid else ""
                log.info("[%s] %s: %s%s; %s", place, one_line(row.name), row.state, reason, figures)
            case LaneWaiting() if self._board.is_paid and self._due(event.reason):
                log.info("%s is waiting: %s", one_line(event.lane), one_line(self._board.rows[event.lane].activity))
            case TurnEnded() if self._due("totals"):
                log.info("%s", self._board.totals)

    def _due(self, subject: str) -> bool:
        now = time.monotonic()
        if now - self._told_at.get(subject, -math.inf) < REPEAT_AFTER_S:
            return False
        self._told_at[subject] = now
        return True
