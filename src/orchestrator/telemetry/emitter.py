"""Telling the caller and the log what the journal has just stored, whichever process stored it."""

import logging
import re
import traceback
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ...codebase.secrets import Redactor
from ...lanes.entries import Ended, Replied, ToolResult
from ...lanes.models.pricing import usd
from .. import events
from ..journal import RunState
from ..journal.entries import Assigned, Entry, Held, Waiting


def logger(**fields: object) -> Any:
    """The application's structlog if it has set one up. Otherwise the standard logger, which is silent until it is."""
    import structlog  # Slow to import, and an agent's call logs nothing.

    if structlog.is_configured():
        return structlog.get_logger("laneaudit").bind(**fields)
    processors = [structlog.stdlib.filter_by_level, structlog.stdlib.render_to_log_kwargs]
    return structlog.wrap_logger(_standard_logger(), processors, structlog.stdlib.BoundLogger).bind(**fields)


def log_crash(log: Any, event: str, error: BaseException, **fields: object) -> None:
    """The error's type and frames alone, since its message and the frames' locals may quote source."""
    frames = [f"{each.filename}:{each.lineno} in {each.name}" for each in traceback.extract_tb(error.__traceback__)]
    log.error(event, error=type(error).__name__, frames=frames, **fields)


class EventEmitter:
    def __init__(self, state: RunState, on_event: Callable[[events.Event], object] | None) -> None:
        self._state, self._on_event = state, on_event
        self._log = logger(trace_id=state.trace_id)

    def announce(self, folder: Path) -> None:
        """Tell where the run stands, as this process takes it up."""
        state = self._state
        self.tell(
            events.AuditStarted(
                folder=folder,
                files=len(state.manifest.files),
                lines=state.manifest.lines,
                lines_read=state.lines_read,
                cost_usd=usd(state.balances.charged),
                max_usd=None if state.settings.agent else state.settings.max_usd,
                warnings=tuple(state.manifest.warnings),
                offline=state.settings.offline,
            )
        )
        for lane in state.lanes.values():
            if not lane.ended:
                self.notice(Assigned(lane.assignment))

    def notice(self, entry: Entry) -> None:
        for event in self._events(entry):
            self.tell(event)

    def tell(self, event: events.Event) -> None:
        self._write_log(event)
        try:
            if self._on_event:
                self._on_event(event)
        except Exception as error:
            # A fault in a progress display must not cost paid work.
            log_crash(self._log, "on_event_failed", error)

    def _events(self, entry: Entry) -> Iterator[events.Event]:
        state = self._state
        match entry:
            case ToolResult():
                yield from (
                    events.FindingReported(entry.lane, Redactor([finding])(finding)) for finding in entry.findings
                )
            case Held():
                yield events.TurnStarted(entry.lane, state.lanes[entry.lane].turns + 1)
            case Replied():
                lane, balances = state.lanes[entry.lane], state.balances
                tools = tuple(call.name for call in lane.calls)
                spent = usd(balances.accounts[entry.lane].charged), usd(balances.charged)
                yield events.TurnEnded(entry.lane, lane.turns, tools, *spent, state.lines_read)
            case Waiting():
                yield events.LaneWaiting(entry.lane, entry.reason, entry.seconds)
            case Assigned():
                yield events.LaneQueued(entry.assignment.name, entry.assignment.role)
            case Ended():
                yield events.LaneEnded(entry.lane, entry.ending, entry.reason)

    def _write_log(self, event: events.Event) -> None:
        """Only names and numbers: findings and reasons may quote source."""
        match event:
            case events.AuditStarted():
                self._log.info("audit_started", files=event.files, lines=event.lines, max_usd=event.max_usd)
                return
            case events.TurnStarted():
                return
            case events.TurnEnded():
                fields: dict[str, object] = {"tools": len(event.tools), "lane_usd": event.lane_usd}
            case events.FindingReported():
                fields = {"finding": event.finding.id, "severity": event.finding.severity.value}
            case events.LaneWaiting():
                fields = {"reason": event.reason, "seconds": event.seconds}
            case events.LaneQueued():
                fields = {"role": event.role.value}
            case events.LaneEnded():
                fields = {"ending": event.ending.value}
        self._log.info(
            _event_name(type(event).__name__), lane=event.lane, turn=self._state.lanes[event.lane].turns, **fields
        )


@cache
def _event_name(class_name: str) -> str:
    return re.sub(r"\B([A-Z])", r"_\1", class_name).lower()


@cache
def _standard_logger() -> logging.Logger:
    standard = logging.getLogger("laneaudit")
    standard.addHandler(logging.NullHandler())
    return standard
