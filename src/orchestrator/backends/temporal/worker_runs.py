"""The runs that a worker has in memory. Each is read from the journal when needed, and dropped when it is not."""

from collections import Counter
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from time import monotonic

import anyio
from anyio.abc import TaskGroup

from ....common.errors import LaneauditError
from ...journal import Journal
from ...telemetry import log_crash, logger
from .database import Database
from .storage import POLL_S, PostgresStore
from .worker_policy import WorkerPolicy
from .worker_run import WorkerRun

KEEP_IDLE_S = 120
SEND_SPANS_EVERY_S = 2


class WorkerRuns:
    def __init__(self, database: Database, policy: WorkerPolicy, tasks: TaskGroup) -> None:
        self._database, self._policy, self._tasks = database, policy, tasks
        self._runs: dict[str, WorkerRun] = {}
        self._users = Counter[str]()
        self._opening = anyio.Lock()

    @asynccontextmanager
    async def use(self, run: str) -> AsyncIterator[WorkerRun]:
        async with self._opening:
            if run not in self._runs:
                journal = await Journal.open(PostgresStore(self._database, run))
                self._runs[run] = WorkerRun(run, journal, self._database, self._policy)
                self._tasks.start_soon(self._keep, run)
            self._users[run] += 1
        try:
            yield self._runs[run]
        finally:
            self._users[run] -= 1

    def hand_over(self) -> None:
        for worker_run in self._runs.values():
            worker_run.hand_over()

    async def _keep(self, run: str) -> None:
        """Follow the journal, since what other workers write is what ends this one's waits for money."""
        async with self._runs[run] as worker_run:
            used_at = sent_at = monotonic()
            while self._users[run] or not (worker_run.is_over or monotonic() - used_at > KEEP_IDLE_S):
                await _survive(worker_run.journal.catch_up(), run)
                if monotonic() - sent_at > SEND_SPANS_EVERY_S:
                    sent_at = monotonic()
                    await _survive(worker_run.send_spans(), run)
                if self._users[run]:
                    used_at = monotonic()
                await anyio.sleep(POLL_S)
            del self._runs[run], self._users[run]
            await _survive(worker_run.send_spans(), run)
        logger().info("audit_dropped", run=run)


async def _survive(step: Awaitable[None], run: str) -> None:
    """One run's trouble must not stop the worker. If it is the database's, the lanes will meet it too and report it."""
    try:
        with suppress(LaneauditError):
            await step
    except Exception as bug:
        log_crash(logger(), "journal_unreadable", bug, run=run)
