"""The source of a run that agents work on for a long time, while its owner may go on editing."""

import os
from pathlib import Path

import anyio

from ....codebase.workspace import Workspace
from ...journal import RunState
from ...source import reopen_workspace


class WatchedSource:
    def __init__(self, state: RunState, folder: Path) -> None:
        self._state, self._folder = state, folder
        self._opened: tuple[list[object], Workspace] | None = None
        self._opening = anyio.Lock(fast_acquire=True)

    async def workspace(self) -> Workspace:
        """Read again only if a file in scope was touched. Raises `SetupError` if the source has changed."""
        state = self._state
        async with self._opening:
            stamps = [_stamp(f"{state.settings.repo}/{path}") for path in state.manifest.files]
            stamps.append(id(state.manifest))
            if not self._opened or self._opened[0] != stamps:
                self._opened = stamps, await anyio.to_thread.run_sync(reopen_workspace, self._state, self._folder)
            return self._opened[1]


def _stamp(path: str) -> object:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size
