"""One worker's part in one run: following its journal, and taking the steps that Temporal hands over."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

import anyio

from ....codebase.repository import Snapshot
from ....codebase.workspace import Workspace, workspace_of
from ....common.errors import SetupError
from ....lanes.entries import Ended
from ....lanes.spec import Ending
from ...gateway.connection import connect_while
from ...journal import Journal
from ...journal.entries import Entry, Halted, Lost, Released
from ...journal.recorder import SupersededError
from ...stages import advance
from ...telemetry import Telemetry, logger, within_trace
from ..runner import LaneRunner
from .database import Database
from .storage import get_blob, put_spans
from .worker_policy import WorkerPolicy
from .workflows import MOST_AT_ONCE, Attempt

MAX_LOSSES = 10
"""A lane that loses this many workers may be what kills them."""


class WorkerRun(AsyncExitStack):
    def __init__(self, run: str, journal: Journal, database: Database, policy: WorkerPolicy) -> None:
        super().__init__()
        self.journal, self.state = journal, journal.state
        self._name, self._database, self._policy = run, database, policy
        self._log = logger(run=run, trace_id=self.state.trace_id)
        self._runner: LaneRunner | None = None
        self._opening = anyio.Lock()
        self._attempts: dict[anyio.CancelScope, Attempt] = {}
        self._leaving = False
        self._spans: list[bytes] = []
        journal.listeners.append(self._call_off)

    @property
    def is_over(self) -> bool:
        return bool(self.state.halted or self.state.finished)

    async def advance(self, running: Sequence[str], lost: Sequence[Attempt]) -> list[Attempt]:
        """Fence off the attempts that were lost, and name those to start."""
        for attempt in lost:
            await self._write_off(attempt)
        if not (runner := await self._ready()):
            return []
        taken, room = set(running), min(self.state.settings.concurrency, MOST_AT_ONCE) - len(running)
        due = [lane for lane in await advance(self.journal, runner.workspace) if lane not in taken]
        return [Attempt(self._name, lane, self.state.losses[lane]) for lane in due[:room]]

    async def run_lane(self, attempt: Attempt) -> None:
        """Raises `SupersededError` if the lane is left for another worker to go on with."""
        if not (runner := await self._ready(attempt.lane)):
            return
        if self._leaving or not self._is_current(attempt):
            raise SupersededError(attempt.lane)
        self._log.info("lane_taken", lane=attempt.lane, losses=attempt.losses)
        with anyio.CancelScope() as scope, within_trace(self.state.traceparent):
            self._attempts[scope] = attempt
            try:
                await runner.run_lane(attempt.lane)
            finally:
                del self._attempts[scope]
                self._log.info("lane_left", lane=attempt.lane)
        await self.send_spans()
        if self._is_current(attempt):
            raise SupersededError(attempt.lane)

    def hand_over(self) -> None:
        """Give up each lane as soon as it has no request in flight."""
        self._leaving = True
        self._call_off()

    async def send_spans(self) -> None:
        if self._runner:
            self._runner.telemetry.flush()
        lines, self._spans[:] = self._spans.copy(), []
        if lines:
            await put_spans(self._database, self._name, lines)

    def _is_current(self, attempt: Attempt) -> bool:
        return self.state.losses[attempt.lane] == attempt.losses and not self.state.lanes[attempt.lane].ended

    def _call_off(self, entry: Entry | None = None) -> None:
        if self._leaving or isinstance(entry, Lost):
            for scope, attempt in self._attempts.items():
                if not self._is_current(attempt) or (self._leaving and attempt.lane not in self.state.balances.holds):
                    scope.cancel()

    async def _write_off(self, attempt: Attempt) -> None:
        def decide() -> list[Entry]:
            if not self._is_current(attempt):
                return []
            entries: list[Entry] = [Released(attempt.lane, unbilled=False), Lost(attempt.lane)]
            # A resume gives the lane as many again.
            if (attempt.losses + 1) % MAX_LOSSES == 0:
                entries.append(Ended(attempt.lane, Ending.FAILED, f"It lost its worker {MAX_LOSSES} times."))
            return entries

        if await self.journal.commit(decide):
            self._log.warning("lane_lost", lane=attempt.lane)

    async def _ready(self, lane: str | None = None) -> LaneRunner | None:
        """What lanes run with, within this worker's policy. None if the run is halted, as it is by a refusal."""
        await self.journal.catch_up()
        state, policy = self.state, self._policy
        if self.is_over:
            return None
        try:
            if lane is None:
                policy.check(state.settings, ())
            else:
                policy.check_assignment(state, state.lanes[lane].assignment)
            async with self._opening:
                self._runner = self._runner or await self._open()
        except SetupError as refusal:
            self._log.warning("audit_refused", reason=str(refusal))
            await self.journal.write(Halted(f"A worker refused this audit. {refusal}"))
            return None
        await self.journal.commit(self._lower_limits)
        return self._runner

    def _lower_limits(self) -> list[Entry]:
        settings = self.state.settings
        limits = self._policy.limits(settings)
        return [] if (limits.max_usd, limits.max_lanes) == (settings.max_usd, settings.max_lanes) else [limits]

    async def _open(self) -> LaneRunner:
        settings, placement, dependencies = self.state.settings, self.state.placement, self._policy.dependencies
        dumped = await get_blob(self._database, placement.snapshot if placement else "")

        def read() -> Workspace:
            snapshot = Snapshot.load(dumped)
            # The submitter's path means nothing here, and must not be taken for one of this machine's.
            return workspace_of(replace(snapshot, root=Path("/nonexistent", snapshot.root.name)), settings.leads)

        connection, workspace = await connect_while(read, settings, dependencies, self)
        telemetry = await self.enter_async_context(Telemetry(settings, dependencies, self._spans.append))
        return LaneRunner(self.journal, workspace, connection, dependencies, telemetry)
