"""An audit in the foreground: its progress, its way of being stopped, and its ending."""

import asyncio
import signal
import sys
import threading
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from pathlib import Path

import anyio

from ..orchestrator.events import AuditStarted, Event
from ..reports.advice import resume_command
from ..reports.escapes import one_line
from ..reports.formats import Format
from ..reports.report import Report
from . import logs, signals
from .exits import Exit, exit_for
from .logs import log
from .outcome import advise, show
from .progress import Board, Commentary, is_watched, live_table

Work = Callable[..., Awaitable[Report]]

STOP_WITHIN_S = 1.7


class Foreground:
    """Until the audit has started there is nothing to save, and a signal ends the process as in any other command."""

    def __init__(
        self, report_format: Format, fail_on: str | None, *, quiet: bool, verbose: bool, log_format: str
    ) -> None:
        logs.configure(quiet=quiet, verbose=verbose, as_json=log_format == "json")
        self._format = report_format
        self._fail_on = fail_on
        self._live = not quiet and not verbose and log_format == "text" and is_watched(sys.stderr)
        self._board = Board()
        self._commentary = Commentary(self._board)
        self._folder: Path | None = None
        self._handlers, self._table = ExitStack(), ExitStack()
        self._signalled = False
        self._farewell = threading.Lock()

    def run(self, work: Work) -> Exit:
        """`work` is `run_audit` or `resume_audit`, given all but `on_event` and `stop`."""
        return self.conclude(self.attend(work))

    def attend(self, work: Work) -> Report | None:
        """None if it was stopped at once."""
        log.info("Reading the repository...")
        with self._handlers, self._table:
            report = anyio.run(self._supervise, work)
            if report is None:
                self._say_stopped()
        return report

    def conclude(self, report: Report | None) -> Exit:
        if report is None:
            return Exit.INTERRUPTED
        show(report, self._format)
        advise(report, self._fail_on)
        return Exit.INTERRUPTED if report.interrupted else exit_for(report, self._fail_on)

    async def _supervise(self, work: Work) -> Report | None:
        self._loop, self._stop = asyncio.get_running_loop(), anyio.Event()
        try:
            with anyio.CancelScope() as self._scope:
                return await work(on_event=self._on_event, stop=self._stop)
        except Exception as error:
            if self._folder:
                error.add_note(f"What was paid for is kept. To go on: {resume_command(self._folder, self._fail_on)}")
            raise
        return None

    def _on_event(self, event: Event) -> None:
        self._board.update(event)
        if isinstance(event, AuditStarted):
            self._begin(event)
        elif not self._live:
            self._commentary.tell(event)

    def _begin(self, started: AuditStarted) -> None:
        self._folder = started.folder
        self._handlers.enter_context(signals.handled_by(self._on_signal))
        for warning in started.warnings:
            log.warning("warning: %s", one_line(warning))
        self._commentary.tell(started)
        if self._live:
            self._table.enter_context(live_table(self._board))

    def _on_signal(self, number: int) -> None:
        """It may cut into any line of the main thread, so the work is left to the loop and to a timer."""
        gently = number == signal.SIGINT and not self._signalled
        self._signalled = True
        if not gently:
            deadline = threading.Timer(STOP_WITHIN_S, self._abandon)
            deadline.daemon = True
            deadline.start()
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._wind_down if gently else self._scope.cancel)

    def _wind_down(self) -> None:
        self._stop.set()
        log.warning("Letting requests in flight finish. Press Ctrl-C again to stop now and lose them.")

    def _abandon(self) -> None:
        """The journal holds everything, so a report that is still being written can be rebuilt."""
        try:
            self._say_stopped()
        finally:
            signals.leave()

    def _say_stopped(self) -> None:
        if self._folder and self._farewell.acquire(blocking=False):
            self._table.close()
            log.warning("Interrupted. The partial report is in %s", self._folder)
            log.warning("To go on: %s", resume_command(self._folder, self._fail_on))
