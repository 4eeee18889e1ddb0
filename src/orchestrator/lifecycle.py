"""A run from its start, or its resumption, to the report in its folder."""

from collections.abc import Callable
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from functools import partial
from math import isfinite
from pathlib import Path

import anyio

from ..errors import SetupError, StorageError
from ..lanes.models.pricing import nanos, usd
from .conclusion import conclude
from .events import AuditStarted
from .folder import choose_folder, existing_folder, locked
from .groups import plain_errors
from .intake import Order, check_lanes
from .journal import JOURNAL_FILE, Journal, RunState, SQLiteStore
from .journal.entries import Assigned, Remembered, Resumed, Started
from .prepare import connect_while, reopen_workspace, survey
from .report import Report, Turn
from .run import Run
from .schedule import INTERRUPTED, conduct, halt_when
from .settings import Hooks
from .stages.remember import memory_to_write
from .telemetry import Narrator, Telemetry, TraceFile, current_traceparent, within_trace
from .transcript import Transcript

Publish = Callable[[Report, Path, dict[str, list[Turn]], dict[Path, str]], None]
"""Writes a report's files into the run folder, and then any other files that the run rewrites."""


async def start(order: Order, publish: Publish) -> Report:
    folder, hooks = choose_folder(order.out, order.settings.repo), order.hooks
    async with AsyncExitStack() as stack:
        model, surveyed = await connect_while(partial(survey, order, folder), order.settings, hooks, stack)
        workspace, settings, inventory, plan = surveyed
        stack.enter_context(locked(folder))
        store = stack.enter_context(closing(SQLiteStore(folder / JOURNAL_FILE)))
        telemetry = await stack.enter_async_context(Telemetry(settings, hooks, TraceFile(folder).write))
        sitting = Sitting(folder, hooks, publish)
        sitting.spans.enter_context(telemetry.audit(settings.repo.name))
        with sitting.spans:
            journal = await Journal.create(store, Started(settings, inventory, plan, current_traceparent()))
            journal.listeners.append(sitting.transcript.notice)
            return await sitting.see_through(Run(journal, workspace, model, hooks, telemetry))


async def resume(folder: Path, max_usd: float | None, hooks: Hooks, publish: Publish) -> Report:
    folder = existing_folder(folder)
    sitting = Sitting(folder, hooks, publish)
    async with AsyncExitStack() as stack:
        stack.enter_context(locked(folder))
        store = stack.enter_context(closing(SQLiteStore(folder / JOURNAL_FILE)))
        journal = await Journal.open(store, sitting.transcript.notice)
        state = journal.state
        if state.finished and conclude(state).complete:
            return await sitting.publish(journal)
        resumed = Resumed(new_cap(state, max_usd, hooks))
        hooks.check_against(state.settings)
        check_lanes([] if state.settings.planned else [each.lane for each in state.plan], state.settings, hooks)
        model, workspace = await connect_while(partial(reopen_workspace, state, folder), state.settings, hooks, stack)
        telemetry = await stack.enter_async_context(Telemetry(state.settings, hooks, TraceFile(folder).write))
        with within_trace(state.traceparent), sitting.spans:
            sitting.spans.enter_context(telemetry.audit(state.settings.repo.name))
            await journal.write(resumed)
            return await sitting.see_through(Run(journal, workspace, model, hooks, telemetry))


def new_cap(state: RunState, max_usd: float | None, hooks: Hooks) -> float:
    spent = state.books.charged + state.books.held
    if max_usd is not None and not (isfinite(max_usd) and nanos(max_usd) >= spent):
        raise SetupError(f"The cap counts the ${usd(spent):.2f} already spent, so it must be at least that and finite.")
    cap = state.settings.max_usd if max_usd is None else max_usd
    return hooks.policy.cap(cap) if hooks.policy else cap


class Sitting:
    """One process's spell of work on a run. However it ends, the folder gets a report of all work so far."""

    def __init__(self, folder: Path, hooks: Hooks, publish: Publish) -> None:
        self.transcript = Transcript()
        self.spans = ExitStack()
        """Closed before the report is written, since the report shows the trace."""
        self._folder, self._hooks, self._publish = folder, hooks, publish

    async def see_through(self, run: Run) -> Report:
        self.announce(run.journal)
        try:
            with self.spans, plain_errors():
                async with anyio.create_task_group() as tasks:
                    if self._hooks.stop:
                        await tasks.start(halt_when, self._hooks.stop, run.journal)
                    await conduct(run)
                    tasks.cancel_scope.cancel()
        except BaseException as error:
            with suppress(StorageError):
                if not isinstance(error, Exception):
                    await run.journal.write(INTERRUPTED)
                await self.publish(run.journal)
            raise
        return await self.publish(run.journal)

    def announce(self, journal: Journal) -> None:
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

    async def publish(self, journal: Journal) -> Report:
        def write() -> Report:
            report = conclude(journal.state).model_copy(update={"folder": self._folder})
            self._publish(report, self._folder, self.transcript.turns(), memory)
            return report

        memory = memory_to_write(journal.state)
        with anyio.CancelScope(shield=True):
            report = await anyio.to_thread.run_sync(write)
            if memory:
                await journal.write(Remembered())
        return report
