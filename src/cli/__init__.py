"""The `laneaudit` command.

The engine is imported inside the commands that use it, so that `--help` and a mistyped option are answered at once.
"""

import atexit
import gc
import traceback
from collections.abc import Sequence
from pathlib import Path

import typer

from ..common.errors import LaneauditError, StorageError
from . import signals
from .commands import app
from .exits import Exit
from .logs import log, logging_to_stderr
from .streams import forgiving_streams

__all__ = ["main"]

COLLECT_AFTER_OBJECTS = 50_000
"""Lanes hold many objects and leave no cycles. At Python's default, searching them can take 40% of the CPU."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code. Only a finished command gives 0 or 1."""
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    atexit.register(gc.freeze)  # A last search for cycles would only delay the exit.
    with signals.handled_by(signals.leave), forgiving_streams(), logging_to_stderr():
        try:
            return typer.main.get_command(app).main(arguments, "laneaudit", standalone_mode=False) or Exit.COMPLETE
        except typer.TyperException as error:
            log.error("%s\nSee --help.", error.format_message().replace("Value error, ", ""))
            return Exit.NOT_STARTED
        except LaneauditError as error:
            _fail(str(error), error)
            return Exit.INCOMPLETE if isinstance(error, StorageError) else Exit.NOT_STARTED
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            log.debug("The traceback:", exc_info=True)
            _fail(f"A bug in laneaudit stopped it: {error!r} at {Path(frame.filename).name}:{frame.lineno}.", error)
            return Exit.INCOMPLETE


def _fail(message: str, error: Exception) -> None:
    log.error("%s", "\n".join([message, *getattr(error, "__notes__", ())]))
