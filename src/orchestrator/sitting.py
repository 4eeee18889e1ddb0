"""One process's spell of attending to a run. However it ends, the folder gets a report of all work so far."""

from collections.abc import Callable
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from pathlib import Path

import anyio

from ..common.errors import StorageError
from ..common.run_files import JOURNAL_FILE
from ..common.tasks import plain_errors
from ..lanes.models.pricing import usd
from ..reports.report import Report, Turn
from .conclusion import conclude
from .events import AuditStarted
from .folder import clear, locked
from .journal import Journal, SQLiteStore
from .journal.entries import Assigned, Remembered
from .schedule import halt_when
from .settings import Hooks, Settings
from .stages.remember import memory_to_write
from .telemetry import Narrator, Telemetry, TraceFile, within_trace
from .transcript import turns_in
from .venue import Venue

Publish = Callable[[Report, Path, dict[str, list[Turn]], dict[Path, str]], None]
"""Writes a report's files into the run folder, and then any other files that the run rewrites."""


class Sitting(AsyncExitStack):
    def __init__(self, folder: Path, hooks: Hooks, publish: Publish) -> None:
        super().__init__()
        self._folder, self._hooks, self._publish = folder, hooks, publish
        self._spans = ExitStack()
        """Closed before the report is written, since the report shows the trace."""

    def take_folder(self, *, afresh: bool = False) -> SQLiteStore:
        self.enter_context(locked(self._folder))
        if afresh:
            clear(self._folder)
        self._in_folder = self.enter_context(closing(SQLiteStore(self._folder / JOURNAL_FILE)))
        return self._in_folder

    async def begin_trace(self, settings: Settings, traceparent: str | None = None) -> Telemetry:
        """Open the audit's span, in the caller's trace or in the one that `traceparent` carries on."""
        telemetry = await self.enter_async_context(Telemetry(settings, self._hooks, TraceFile(self._folder).write))
        self.enter_context(self._spans)
        if traceparent:
            self._spans.enter_context(within_trace(traceparent))
        self._spans.enter_context(telemetry.audit(settings.repo.name))
        return telemetry

    async def see_through(self, journal: Journal, venue: Venue, telemetry: Telemetry) -> Report:
        self._announce(journal)
        try:
            with self._spans, plain_errors():
                async with anyio.create_task_group() as tasks:
                    if self._hooks.stop:
                        await tasks.start(halt_when, self._hooks.stop, journal)
                    await venue.conduct(journal, telemetry)
                    tasks.cancel_scope.cancel()
        except BaseException as error:
            with suppress(StorageError):
                if not isinstance(error, Exception):
                    await venue.leave(journal)
                await self.publish(journal)
            raise
        return await self.publish(journal)

    async def publish(self, journal: Journal) -> Report:
        def write() -> Report:
            report = conclude(journal.state).model_copy(update={"folder": self._folder})
            self._publish(report, self._folder, turns, memory)
            return report

        memory, turns = memory_to_write(journal.state), turns_in(self._in_folder.rows(after=0))
        with anyio.CancelScope(shield=True):
            report = await anyio.to_thread.run_sync(write)
            if memory:
                await journal.write(Remembered())
        return report

    def _announce(self, journal: Journal) -> None:
        state, narrator = journal.state, Narrator(journal.state, self._hooks.on_event)
        journal.listeners.append(narrator.notice)
        narrator.tell(
            AuditStarted(
                folder=self._folder,
                files=len(state.inventory.files),
                lines=state.inventory.lines,
                lines_read=state.lines_read,
                cost_usd=usd(state.books.charged),
                max_usd=state.settings.max_usd,
                warnings=tuple(state.inventory.warnings),
            )
        )
        for lane in state.lanes.values():
            if not lane.ended:
                narrator.notice(Assigned(lane.assignment))
