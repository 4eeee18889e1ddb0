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
from .house_rules import HouseRules
from .post import Post
from .storage import POLL_S, PostgresStore

KEEP_IDLE_S = 120
SEND_SPANS_EVERY_S = 2


class Posts:
    def __init__(self, database: Database, rules: HouseRules, tasks: TaskGroup) -> None:
        self._database, self._rules, self._tasks = database, rules, tasks
        self._posts: dict[str, Post] = {}
        self._visitors = Counter[str]()
        self._opening = anyio.Lock()

    @asynccontextmanager
    async def visit(self, run: str) -> AsyncIterator[Post]:
        async with self._opening:
            if run not in self._posts:
                journal = await Journal.open(PostgresStore(self._database, run))
                self._posts[run] = Post(run, journal, self._database, self._rules)
                self._tasks.start_soon(self._keep, run)
            self._visitors[run] += 1
        try:
            yield self._posts[run]
        finally:
            self._visitors[run] -= 1

    def hand_over(self) -> None:
        for post in self._posts.values():
            post.hand_over()

    async def _keep(self, run: str) -> None:
        """Follow the journal, since what other workers write is what ends this one's waits for money."""
        async with self._posts[run] as post:
            visited_at = sent_at = monotonic()
            while self._visitors[run] or not (post.is_over or monotonic() - visited_at > KEEP_IDLE_S):
                await _survive(post.journal.catch_up(), run)
                if monotonic() - sent_at > SEND_SPANS_EVERY_S:
                    sent_at = monotonic()
                    await _survive(post.send_spans(), run)
                if self._visitors[run]:
                    visited_at = monotonic()
                await anyio.sleep(POLL_S)
            del self._posts[run], self._visitors[run]
            await _survive(post.send_spans(), run)
        logger().info("audit_dropped", run=run)


async def _survive(step: Awaitable[None], run: str) -> None:
    """One run's trouble must not stop the worker. If it is the database's, the lanes will meet it too and report it."""
    try:
        with suppress(LaneauditError):
            await step
    except Exception as bug:
        log_crash(logger(), "journal_unreadable", bug, run=run)
