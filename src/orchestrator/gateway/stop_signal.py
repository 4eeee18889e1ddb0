"""Halting a run gently: requests in flight finish, since they are paid for, and every wait ends at once."""

from collections.abc import Iterator
from contextlib import contextmanager

import anyio

from ...lanes.spec import Ending, EndLane
from ..journal import RunState
from ..journal.entries import Entry, Halted


class StopSignal:
    def __init__(self, state: RunState) -> None:
        self._state = state
        self._waits: set[anyio.CancelScope] = set()

    def notice(self, entry: Entry) -> None:
        if isinstance(entry, Halted):
            for wait in self._waits:
                wait.cancel()

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Raises `EndLane` if the run is halted before the block, or while it waits."""
        self.check()
        with anyio.CancelScope() as wait:
            self._waits.add(wait)
            try:
                yield
            finally:
                self._waits.discard(wait)
        if wait.cancelled_caught:
            self.check()

    def check(self) -> None:
        if self._state.halted:
            raise EndLane(Ending.INTERRUPTED, "The audit was stopped.")
