"""Watching a confined command until it ends or passes a limit, and leaving nothing of it running."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

import anyio
from anyio.abc import Process

from .jail import MB, Limits

MAX_OUTPUT_MB = 8
POLL_S = 0.2


@dataclass(frozen=True)
class Outcome:
    output: bytes
    ending: str
    exit_code: int | None = None
    """None if it was stopped at a limit."""


async def supervise(command_line: Sequence[str], stdin: IO[bytes], limits: Limits) -> Outcome:
    output, ending = bytearray(), f"Stopped at the time limit of {limits.timeout_s:g} s"
    exit_code = None
    process = await anyio.open_process(
        command_line, stdin=stdin, stderr=subprocess.STDOUT, cwd="/", env={}, start_new_session=True
    )

    async def collect() -> None:
        nonlocal ending, exit_code
        assert process.stdout
        async for chunk in process.stdout:
            output.extend(chunk)
            if len(output) > MAX_OUTPUT_MB * MB:
                ending = f"Stopped at the output limit of {MAX_OUTPUT_MB} MB"
                break
        else:
            exit_code = await process.wait()
            ending = f"Exit code {exit_code}"
        tasks.cancel_scope.cancel()

    try:
        with anyio.move_on_after(limits.timeout_s):
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(collect)
                await _memory_passes(process.pid, limits.memory_mb * MB)
                ending = f"Stopped at the memory limit of {limits.memory_mb} MB"
                tasks.cancel_scope.cancel()
    finally:
        await _kill(process)
    return Outcome(bytes(output), ending, exit_code)


async def _memory_passes(pid: int, limit: int) -> None:
    """Return once a tree of processes holds more than `limit`. The kernel limits only each of them."""
    while True:
        await anyio.sleep(POLL_S)
        if await anyio.to_thread.run_sync(_resident, pid) > limit:
            return


def _resident(pid: int) -> int:
    import psutil  # Every audit imports this module, and few run a command.

    total = 0
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                total += child.memory_info().rss
    return total


async def _kill(process: Process) -> None:
    """The group holds the sandbox's first process, and the kernel ends all the others with that one."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    with anyio.move_on_after(2, shield=True):
        await process.aclose()
