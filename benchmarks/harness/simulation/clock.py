"""A clock that jumps to the next timer, so that hours of slow replies and a cache that expires take seconds."""

import asyncio
import selectors
import time

import anyio.to_thread


class _Clock(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += timeout or 0
        return super().select(None if timeout is None else 0)


def virtual_loop() -> asyncio.AbstractEventLoop:
    """Call it before laneaudit is imported. Work for threads is done in place, so that no time passes during it."""
    clock = _Clock()

    async def in_place(function, *arguments, **_):
        return function(*arguments)

    time.monotonic, anyio.to_thread.run_sync = lambda: clock.now, in_place
    return asyncio.SelectorEventLoop(clock)
