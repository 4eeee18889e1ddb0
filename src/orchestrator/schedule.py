"""Running a whole audit in this process."""

import anyio
from anyio.abc import TaskStatus

from .journal import Journal
from .journal.entries import Halted
from .run import Run
from .stages import advance

INTERRUPTED = Halted("The audit was interrupted.", by_user=True)


async def conduct(run: Run) -> None:
    """Start lanes as they fall due, with no barrier between stages, until none is left."""
    running: set[str] = set()
    changed = anyio.Event()

    async def see_through(name: str) -> None:
        await run.run_lane(name)
        running.remove(name)
        changed.set()

    async with anyio.create_task_group() as tasks:
        while True:
            changed = anyio.Event()
            due = [name for name in await advance(run.journal, run.workspace) if name not in running]
            for name in due[: run.state.settings.concurrency - len(running)]:
                running.add(name)
                tasks.start_soon(see_through, name)
            if not running:
                return
            await changed.wait()


async def halt_when(stop: anyio.Event, journal: Journal, task_status: TaskStatus[None]) -> None:
    """Reports itself started only once a `stop` that is already set has taken effect."""
    if stop.is_set():
        await journal.write(INTERRUPTED)
    task_status.started()
    await stop.wait()
    await journal.write(INTERRUPTED)
