"""What a run asks of the place where its lanes work."""

from math import isfinite
from typing import Protocol

from ...common.errors import SetupError
from ...lanes.models.pricing import nanos, usd
from ..config.dependencies import Dependencies
from ..config.request import AuditRequest
from ..journal import Journal, RunState, SQLiteStore, Store
from ..journal.entries import Started
from ..telemetry import Telemetry


class Backend(Protocol):
    async def prepare(self, request: AuditRequest) -> Started:
        """Get ready for a new run. Raises `SetupError`."""

    def store(self, in_folder: SQLiteStore) -> Store: ...

    async def revisit(self, state: RunState) -> None:
        """Get ready to report on a complete run again. Raises `SetupError`."""

    async def reopen(self, journal: Journal, max_usd: float | None) -> None:
        """Get ready to go on with a run that is not complete. Raises `SetupError`."""

    async def run(self, journal: Journal, telemetry: Telemetry) -> None:
        """Return once no lane is running or due."""

    async def leave(self, journal: Journal) -> None:
        """The caller has been cancelled."""


def new_cap(state: RunState, max_usd: float | None, dependencies: Dependencies) -> float:
    spent = state.balances.charged + state.balances.held
    if max_usd is not None and not (isfinite(max_usd) and nanos(max_usd) >= spent):
        raise SetupError(f"The cap counts the ${usd(spent):.2f} already spent, so it must be at least that and finite.")
    cap = state.settings.max_usd if max_usd is None else max_usd
    return dependencies.policy.cap(cap) if dependencies.policy else cap
