"""Timing the `laneaudit` command as a user starts it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from .trial import peak_mb

COMMAND = Path(sys.executable).with_name("laneaudit")


class Timing(NamedTuple):
    began: float
    wall_s: float
    peak_mb: float
    """Of the main process."""


def time_command(*arguments: object, env: Mapping[str, str] = {}, status: int = 0) -> Timing:
    with tempfile.TemporaryFile("w+") as errors:
        began, peak = time.monotonic(), 0
        with subprocess.Popen(
            [COMMAND, *map(str, arguments)], env=os.environ | env, stdout=subprocess.DEVNULL, stderr=errors
        ) as process:
            while process.poll() is None:
                # A process that is on its way out has no memory to tell of.
                with suppress(IndexError):
                    peak = peak_mb(process.pid)
                time.sleep(0.004)
        wall_s = time.monotonic() - began
        if process.returncode != status:
            errors.seek(0)
            raise RuntimeError(f"laneaudit {arguments[0]} exited with {process.returncode}:\n{errors.read()}")
    return Timing(began, wall_s, peak)


@contextmanager
def empty_cache() -> Iterator[Path]:
    """A scratch folder, which also holds the parse cache of the commands that are run meanwhile."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, XDG_CACHE_HOME=folder):
        yield Path(folder)
