"""The three tasks that Temporal hands to a worker."""

from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from typing import TypeVar

import anyio
from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from ....common.errors import SetupError, StorageError
from ....common.tasks import plain_errors
from ...gateway.connection import connect
from ...journal.recorder import SupersededError
from ...telemetry import log_crash, logger
from .database import Database
from .storage import get_blob
from .worker_policy import AdmissionRequest, WorkerPolicy
from .worker_runs import WorkerRuns
from .workflows import Attempt, Grant

Result = TypeVar("Result")


class Activities:
    def __init__(self, database: Database, policy: WorkerPolicy, runs: WorkerRuns, heartbeat_timeout_s: float) -> None:
        self.runs = runs
        self._database, self._policy, self._heartbeat_timeout_s = database, policy, heartbeat_timeout_s
        self._under_way: set[anyio.CancelScope] = set()

    @activity.defn
    async def admit(self, digest: str) -> Grant:
        async def work() -> Grant:
            asked = AdmissionRequest.model_validate_json(await get_blob(self._database, digest))
            self._policy.check(asked.settings, asked.lanes)
            async with AsyncExitStack() as stack:
                await connect(asked.settings, self._policy.dependencies, stack)
            limits = self._policy.limits(asked.settings)
            return Grant(limits.max_usd, limits.max_lanes, self._heartbeat_timeout_s)

        return await self._attend(work)

    @activity.defn
    async def advance(self, run: str, running: list[str], lost: list[Attempt]) -> list[Attempt]:
        async def work() -> list[Attempt]:
            async with self.runs.use(run) as worker_run:
                return await worker_run.advance(running, lost)

        return await self._attend(work)

    @activity.defn
    async def run_lane(self, attempt: Attempt) -> None:
        async def work() -> None:
            async with self.runs.use(attempt.run) as worker_run:
                await worker_run.run_lane(attempt)

        await self._attend(work)

    def abandon(self) -> None:
        for scope in self._under_way:
            scope.cancel()

    async def _attend(self, work: Callable[[], Coroutine[object, object, Result]]) -> Result:
        """Send heartbeats while `work` runs. A failure leaves only a sentence in Temporal's history."""
        try:
            with plain_errors():
                # Temporal cancels through asyncio, which no shield stops. A child task is cancelled anyio's way.
                async with anyio.create_task_group() as tasks:
                    self._under_way.add(tasks.cancel_scope)
                    tasks.start_soon(_send_heartbeats)
                    working = tasks.create_task(work())
                    try:
                        await working.wait()
                    finally:
                        self._under_way.remove(tasks.cancel_scope)
                        tasks.cancel_scope.cancel()
            return working.return_value
        except (SupersededError, anyio.TaskCancelled):
            raise _failure("The worker gave its task up.", final=False) from None
        except (SetupError, StorageError) as error:
            logger().warning("task_failed", task=activity.info().activity_type, reason=str(error))
            raise _failure(str(error), final=isinstance(error, SetupError)) from None
        except Exception as bug:
            log_crash(logger(), "task_crashed", bug, task=activity.info().activity_type)
            raise _failure(f"It crashed with {type(bug).__name__}; see its log.", final=True) from None


def _failure(message: str, *, final: bool) -> ApplicationError:
    return ApplicationError(message, non_retryable=final, category=ApplicationErrorCategory.BENIGN)


async def _send_heartbeats() -> None:
    while timeout := activity.info().heartbeat_timeout:
        activity.heartbeat()
        await anyio.sleep(timeout.total_seconds() / 5)
