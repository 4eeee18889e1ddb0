"""Writing entries, and following what other processes write."""

from collections.abc import Callable, Sequence
from typing import Protocol, Self

import anyio
from anyio import to_thread

from ...common.errors import SetupError
from .codec import Row, entry_of, row_of, started_in
from .entries import Entry, Started
from .state import RunState

Listener = Callable[[Entry], None]


class Store(Protocol):
    """Where one run's rows are kept. Both methods raise `StorageError`."""

    async def append(self, rows: Sequence[Row]) -> bool:
        """Store all of the rows, or none if another writer has taken their positions."""

    async def read(self, after: int) -> Sequence[Row]: ...


class Journal:
    """Every decision is made against all the entries before it, whichever process wrote them."""

    def __init__(self, store: Store, state: RunState, position: int) -> None:
        self.state = state
        self.listeners: list[Listener] = []
        """Called after each entry has been applied to the state."""
        self._store = store
        self._position = position
        self._lock = anyio.Lock(fast_acquire=True)
        # Its own, so that a decision never queues behind slow tools with the lock held.
        self._thread = anyio.CapacityLimiter(1)

    @classmethod
    async def create(cls, store: Store, started: Started) -> Self:
        row = row_of(1, started)
        if not await store.append([row]):
            raise SetupError("The journal already holds a run.")
        return cls(store, RunState(started, row.time), row.position)

    @classmethod
    async def open(cls, store: Store) -> Self:
        rows = await store.read(after=0)
        return cls(store, replay(rows), rows[-1].position)

    async def go_on_in(self, store: Store) -> None:
        """Change to a store that holds the same rows, and perhaps more."""
        self._store = store
        await self.catch_up()

    async def commit(self, decide: Callable[[], Sequence[Entry]], *, in_thread: bool = False) -> Sequence[Entry]:
        """Store what `decide` returns. If another writer got in first, it decides again on the newer state.

        A slow decision can be made `in_thread`. The state stands still for it, since every change takes the lock.
        """
        # Shielded, so that a paid reply is kept though its lane is being cancelled. The store bounds the wait.
        with anyio.CancelScope(shield=True):
            async with self._lock:
                while entries := await to_thread.run_sync(decide, limiter=self._thread) if in_thread else decide():
                    rows = [row_of(position, entry) for position, entry in enumerate(entries, self._position + 1)]
                    if await self._store.append(rows):
                        for row, entry in zip(rows, entries, strict=True):
                            self._apply(row, entry)
                        break
                    self._replay(await self._store.read(self._position))
        return entries

    async def write(self, *entries: Entry) -> None:
        await self.commit(lambda: entries)

    async def catch_up(self) -> None:
        async with self._lock:
            self._replay(await self._store.read(self._position))

    def _replay(self, rows: Sequence[Row]) -> None:
        for row in rows:
            self._apply(row, entry_of(row))

    def _apply(self, row: Row, entry: Entry) -> None:
        self._position = row.position
        self.state.apply(entry, row.time)
        for listener in self.listeners:
            listener(entry)


def replay(rows: Sequence[Row]) -> RunState:
    """The state that a run's rows add up to. Raises `SetupError` for a journal that this release cannot read."""
    if not rows:
        raise SetupError("The run stopped before it began, and nothing was spent. Start a new audit.")
    state = RunState(started_in(rows[0]), rows[0].time)
    for row in rows[1:]:
        state.apply(entry_of(row), row.time)
    return state
