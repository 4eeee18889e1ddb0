"""Where a run's lanes work: in this process, or on other machines."""

from contextlib import AsyncExitStack
from functools import partial
from math import isfinite
from pathlib import Path
from typing import Protocol

import anyio

from ..common.errors import SetupError
from ..lanes.models.pricing import nanos, usd
from .intake import Order, check_lanes
from .journal import Journal, RunState, SQLiteStore, Store
from .journal.entries import Placement, Resumed
from .prepare import Survey, connect_while, reopen_workspace, survey, unchanged_snapshot
from .run import Run
from .schedule import INTERRUPTED, conduct
from .settings import Hooks
from .telemetry import Telemetry


class Venue(Protocol):
    placement: Placement | None
    """Where to find the run again, if that is outside its folder. It is known once the run is prepared."""

    async def prepare(self, order: Order) -> Survey:
        """Get ready for a new run. Raises `SetupError`."""

    def store(self, in_folder: SQLiteStore) -> Store: ...

    async def revisit(self, state: RunState) -> None:
        """Get ready to report on a complete run again. Raises `SetupError`."""

    async def reopen(self, journal: Journal, max_usd: float | None) -> None:
        """Get ready to go on with a run that is not complete. Raises `SetupError`."""

    async def conduct(self, journal: Journal, telemetry: Telemetry) -> None:
        """Return once no lane is running or due."""

    async def leave(self, journal: Journal) -> None:
        """The caller has been cancelled."""


class ThisProcess:
    placement: Placement | None = None

    def __init__(self, folder: Path, hooks: Hooks, stack: AsyncExitStack) -> None:
        self._folder, self._hooks, self._stack = folder, hooks, stack

    async def prepare(self, order: Order) -> Survey:
        read = partial(survey, order, self._folder)
        self._model, surveyed = await connect_while(read, order.settings, self._hooks, self._stack)
        self._workspace = surveyed.workspace
        return surveyed

    def store(self, in_folder: SQLiteStore) -> Store:
        return in_folder

    async def revisit(self, state: RunState) -> None:
        await anyio.to_thread.run_sync(unchanged_snapshot, state, self._folder, abandon_on_cancel=True)

    async def reopen(self, journal: Journal, max_usd: float | None) -> None:
        state, hooks = journal.state, self._hooks
        cap = new_cap(state, max_usd, hooks)
        hooks.check_against(state.settings)
        check_lanes(state.given_lanes, state.settings, hooks)
        read = partial(reopen_workspace, state, self._folder)
        self._model, self._workspace = await connect_while(read, state.settings, hooks, self._stack)
        await journal.write(Resumed(cap))

    async def conduct(self, journal: Journal, telemetry: Telemetry) -> None:
        await conduct(Run(journal, self._workspace, self._model, self._hooks, telemetry))

    async def leave(self, journal: Journal) -> None:
        await journal.write(INTERRUPTED)


def new_cap(state: RunState, max_usd: float | None, hooks: Hooks) -> float:
    spent = state.books.charged + state.books.held
    if max_usd is not None and not (isfinite(max_usd) and nanos(max_usd) >= spent):
        raise SetupError(f"The cap counts the ${usd(spent):.2f} already spent, so it must be at least that and finite.")
    cap = state.settings.max_usd if max_usd is None else max_usd
    return hooks.policy.cap(cap) if hooks.policy else cap
