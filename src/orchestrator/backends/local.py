"""Running a whole audit in this process."""

from contextlib import AsyncExitStack
from functools import partial
from itertools import islice
from pathlib import Path

import anyio

from ...codebase.workspace import Workspace
from ..config.dependencies import Dependencies
from ..config.request import AuditRequest
from ..config.settings import Settings
from ..config.validation import check_lanes
from ..gateway.connection import connect_while
from ..journal import Journal, RunState, SQLiteStore, Store
from ..journal.entries import INTERRUPTED, Resumed, Started
from ..source import prepare, reopen_workspace, revised_workspace, unchanged_snapshot
from ..stages import advance
from ..telemetry import Telemetry
from .backend import new_cap
from .runner import LaneRunner


class LocalBackend:
    def __init__(self, folder: Path, dependencies: Dependencies, stack: AsyncExitStack) -> None:
        self._folder, self._dependencies, self._stack = folder, dependencies, stack

    async def prepare(self, request: AuditRequest) -> Started:
        read = partial(prepare, request, self._folder)
        self._connection, (self._workspace, started) = await connect_while(
            read, request.settings, self._dependencies, self._stack
        )
        return started

    def store(self, in_folder: SQLiteStore) -> Store:
        return in_folder

    async def revisit(self, state: RunState) -> None:
        await anyio.to_thread.run_sync(unchanged_snapshot, state, self._folder, abandon_on_cancel=True)

    async def reopen(self, journal: Journal, max_usd: float | None) -> None:
        state, dependencies = journal.state, self._dependencies
        cap = new_cap(state, max_usd, dependencies)
        dependencies.check_against(state.settings)
        check_lanes(state.given_lanes, state.settings, dependencies)
        read = partial(revised_workspace, state, self._folder)
        self._connection, (self._workspace, edits) = await connect_while(
            read, state.settings, dependencies, self._stack
        )
        await journal.write(*edits, Resumed(cap))

    async def take_up(self, state: RunState, settings: Settings) -> Workspace:
        read = partial(reopen_workspace, state, self._folder)
        self._connection, self._workspace = await connect_while(read, settings, self._dependencies, self._stack)
        return self._workspace

    async def run(self, journal: Journal, telemetry: Telemetry) -> None:
        await schedule(LaneRunner(journal, self._workspace, self._connection, self._dependencies, telemetry))

    async def leave(self, journal: Journal) -> None:
        await journal.write(INTERRUPTED)


async def schedule(runner: LaneRunner) -> None:
    """Start lanes as they fall due, with no barrier between stages, until none is left."""
    running: set[str] = set()
    changed = anyio.Event()

    async def run(name: str) -> None:
        await runner.run_lane(name)
        running.remove(name)
        changed.set()

    async with anyio.create_task_group() as tasks:
        while True:
            changed = anyio.Event()
            due = (name for name in await advance(runner.journal, runner.workspace) if name not in running)
            for name in islice(due, runner.state.settings.concurrency - len(running)):
                running.add(name)
                tasks.start_soon(run, name)
            if not running and not changed.is_set():
                return
            await changed.wait()
