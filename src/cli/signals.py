"""Ctrl-C and SIGTERM."""

import os
import signal
from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import NoReturn

from .exits import Exit


@contextmanager
def handled_by(handler: Callable[[int], None]) -> Generator[None]:
    """A plain handler, unlike the event loop's own, also runs while that loop is busy."""
    earlier = {
        number: signal.signal(number, lambda received, _: handler(received))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, restored in earlier.items():
            signal.signal(number, restored)


def leave(_signal: int = 0) -> NoReturn:
    """Exit without waiting for threads, which cannot be interrupted. Every file that we write survives a kill."""
    os._exit(Exit.INTERRUPTED)
