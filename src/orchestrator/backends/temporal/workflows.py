"""All that Temporal knows: which lanes of which run are under way. Its history holds names and hashes, no more.

Workers replay this code against running audits, so a change to its order of calls needs `workflow.patched`.
"""

import asyncio
from dataclasses import dataclass
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

AUDITS, LANES = "laneaudit", "laneaudit-lanes"
"""Two task queues, so that workers full of lanes still notice a dead one, whose hold those lanes may be waiting on."""

MOST_AT_ONCE = 1_000
"""Temporal allows a workflow 2,000 pending activities."""

_AS_LONG_AS_IT_LIVES = timedelta(days=7)
_RETRY = RetryPolicy(initial_interval=timedelta(seconds=0.5), maximum_interval=timedelta(seconds=5))


@dataclass(frozen=True)
class Grant:
    """The limits within which a worker takes an audit."""

    max_usd: float
    max_lanes: int | None
    heartbeat_timeout_s: float


@dataclass(frozen=True)
class Job:
    run: str
    heartbeat_timeout_s: float


@dataclass(frozen=True)
class Attempt:
    run: str
    lane: str
    losses: int
    """How many attempts at the lane were lost before this one. Once the journal counts more, this one is over."""


@workflow.defn(name="laneaudit.admission")
class Admission:
    """Asks a worker whether it would take an audit, which also shows that there is a worker."""

    @workflow.run
    async def run(self, application: str) -> Grant:
        grant: Grant = await workflow.execute_activity(
            "admit", application, result_type=Grant, start_to_close_timeout=timedelta(seconds=5), retry_policy=_RETRY
        )
        return grant


@workflow.defn(name="laneaudit.audit")
class Audit:
    """`schedule` across machines: start lanes as they fall due, until none is left."""

    def __init__(self) -> None:
        self._running: dict[str, asyncio.Task[None]] = {}
        self._lost: list[Attempt] = []

    @workflow.run
    async def run(self, job: Job) -> None:
        heartbeat = timedelta(seconds=job.heartbeat_timeout_s)
        while True:
            # A lane counts as running until here, since an `advance` that was under way may not have seen it end.
            self._running = {lane: task for lane, task in self._running.items() if not task.done()}
            lost, self._lost = self._lost, []
            due: list[Attempt] = await workflow.execute_activity(
                "advance",
                args=[job.run, list(self._running), lost],
                result_type=list[Attempt],
                start_to_close_timeout=_AS_LONG_AS_IT_LIVES,
                heartbeat_timeout=heartbeat,
                retry_policy=_RETRY,
            )
            if not due and not self._running:
                return
            if not workflow.info().is_continue_as_new_suggested():
                self._running |= {each.lane: asyncio.create_task(self._try(each, heartbeat)) for each in due}
            elif not self._running:
                workflow.continue_as_new(job)
            await workflow.wait(self._running.values(), return_when=asyncio.FIRST_COMPLETED)

    @workflow.query
    def running(self) -> list[str]:
        return list(self._running)

    async def _try(self, attempt: Attempt, heartbeat: timedelta) -> None:
        """`advance` does the retrying, once it has fenced this attempt off in the journal."""
        try:
            await workflow.execute_activity(
                "run_lane",
                attempt,
                task_queue=LANES,
                summary=attempt.lane,
                start_to_close_timeout=_AS_LONG_AS_IT_LIVES,
                heartbeat_timeout=heartbeat,
                retry_policy=RetryPolicy(maximum_attempts=1),
            )
        except ActivityError:
            self._lost.append(attempt)
