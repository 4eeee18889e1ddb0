"""Where an audit stands. An event costs the same with any number of lanes."""

import math
import time
from dataclasses import dataclass, field
from typing import assert_never

from ...lanes.spec import Ending
from ...orchestrator.events import (
    AuditStarted,
    Event,
    FindingReported,
    LaneEnded,
    LaneQueued,
    LaneWaiting,
    TurnEnded,
    TurnStarted,
)
from ...reports.wording import count, dollars


@dataclass(slots=True)
class Row:
    name: str
    state: str = "queued"
    detail: str = ""
    """The tools that it last called, or why it waits or ended."""
    until: float | None = None
    """When a wait ends, on the monotonic clock."""
    ending: Ending | None = None
    turn: int = 0
    findings: int = 0
    usd: float = 0

    @property
    def activity(self) -> str:
        if self.until is None:
            return self.detail
        return f"{self.detail}, {max(0, math.ceil(self.until - time.monotonic()))} s"


@dataclass(slots=True)
class Board:
    rows: dict[str, Row] = field(default_factory=dict)
    ended: list[Row] = field(default_factory=list)
    findings: int = 0
    usd: float = 0
    max_usd: float | None = None
    lines: int = 0
    lines_read: int = 0
    noun: str = "raw finding"
    """After a resume, the findings from before it are not counted."""

    def update(self, event: Event) -> None:
        if isinstance(event, AuditStarted):
            self.usd, self.max_usd = event.cost_usd, None if event.offline else event.max_usd
            self.lines, self.lines_read = event.lines, event.lines_read
            self.noun = "new finding" if event.cost_usd or event.lines_read else self.noun
            return
        row = self.rows.setdefault(event.lane, Row(event.lane))
        match event:
            case LaneQueued():
                pass
            case TurnStarted():
                row.detail = "" if row.state == "waiting" else row.detail
                row.state, row.turn, row.until = "thinking", event.turn, None
            case TurnEnded():
                row.state, row.detail, row.usd = "working", ", ".join(dict.fromkeys(event.tools)), event.lane_usd
                self.usd, self.lines_read = event.audit_usd, event.lines_read
            case LaneWaiting():
                row.state, row.detail = "waiting", event.reason
                row.until = None if event.seconds is None else time.monotonic() + event.seconds
            case FindingReported():
                row.findings += 1
                self.findings += 1
            case LaneEnded():
                row.state, row.detail = event.ending.replace("_", " "), event.reason
                row.ending, row.until = event.ending, None
                self.ended.append(row)
            case _:
                assert_never(event)

    @property
    def is_paid(self) -> bool:
        return self.max_usd is not None

    @property
    def totals(self) -> str:
        read = 100 * self.lines_read // self.lines if self.lines else 0
        money = "" if self.max_usd is None else f", {dollars(self.usd)} of {dollars(self.max_usd)}"
        return (
            f"{len(self.ended):,} of {count(len(self.rows), 'lane')} ended, {read}% read, "
            f"{count(self.findings, self.noun)}{money}"
        )
