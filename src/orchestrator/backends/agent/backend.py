"""Starting and resuming a run for coding agents. This process assigns the first lanes, and runs none."""

from pathlib import Path

import anyio

from ....codebase.workspace import Workspace
from ....common.errors import SetupError
from ...config.request import AuditRequest
from ...config.settings import Settings
from ...journal import Journal, RunState, SQLiteStore, Store
from ...journal.entries import Resumed, Started
from ...source import prepare, reopen_workspace, revised_workspace
from ...stages import advance
from ...telemetry import Telemetry


class AgentBackend:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def prepare(self, request: AuditRequest) -> Started:
        self._workspace, started = await anyio.to_thread.run_sync(
            prepare, request, self._folder, abandon_on_cancel=True
        )
        return started

    def store(self, in_folder: SQLiteStore) -> Store:
        return in_folder

    async def revisit(self, state: RunState) -> None:
        self._workspace = await anyio.to_thread.run_sync(reopen_workspace, state, self._folder, abandon_on_cancel=True)

    async def reopen(self, journal: Journal, max_usd: float | None) -> None:
        """Every lane that was claimed is due again."""
        if max_usd is not None:
            raise SetupError("Coding agents run this audit, and laneaudit cannot cap them. Leave out --max-usd.")
        self._workspace, edits = await anyio.to_thread.run_sync(
            revised_workspace, journal.state, self._folder, abandon_on_cancel=True
        )
        await journal.write(*edits, Resumed(journal.state.settings.max_usd))

    async def take_up(self, state: RunState, settings: Settings) -> Workspace:
        await self.revisit(state)
        return self._workspace

    async def run(self, journal: Journal, telemetry: Telemetry) -> None:
        await advance(journal, self._workspace)

    async def leave(self, journal: Journal) -> None:
        pass
