"""A worker: its life from connecting to handing its lanes over."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Annotated

import anyio
from pydantic import Field, ValidationError
from temporalio.client import Client
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from ....common.errors import SetupError
from ....common.records import Spec, explain
from ....common.tasks import plain_errors
from ....lanes.models.clients import provider_of
from ....lanes.models.pricing import Price, published_pricing
from ....lanes.tiers import SONNET
from ...config.dependencies import Dependencies
from ...config.options import WorkerOptions
from ...config.policy import Policy
from ...config.settings import Provider, Servers
from ...config.validation import all_tools
from ...telemetry import logger
from .activities import Activities
from .client import connect_temporal, gist
from .database import Database
from .worker_policy import WorkerPolicy
from .worker_runs import WorkerRuns
from .workflows import AUDITS, LANES, Admission, Audit

JOURNAL_PATIENCE_S = 60
HAND_OVER_WITHIN = timedelta(minutes=5)


class WorkerSettings(Spec):
    concurrency: int = Field(default=16, ge=1)
    heartbeat_timeout_s: Annotated[float, Field(ge=1, le=3600)] = 15
    provider: Provider = "anthropic"
    price: Price | None = None


async def serve(servers: Servers, options: WorkerOptions, dependencies: Dependencies) -> None:
    settings, policy = _settings(options), dependencies.policy or Policy()
    provider = provider_of(dependencies.client) if dependencies.client else settings.provider
    worker_policy = WorkerPolicy(replace(dependencies, policy=policy), policy, provider, settings.price)
    all_tools(dependencies)
    # The price list is slow to load, and a submitter would be kept waiting.
    await anyio.to_thread.run_sync(published_pricing, SONNET, provider)
    with plain_errors():
        async with Database(servers.journal, JOURNAL_PATIENCE_S) as database, anyio.create_task_group() as keepers:
            client = await connect_temporal(servers.temporal)
            activities = Activities(
                database, worker_policy, WorkerRuns(database, worker_policy, keepers), settings.heartbeat_timeout_s
            )
            logger().info("worker_ready", temporal=servers.temporal, journal=database.name, lanes=settings.concurrency)
            await _poll(_workers(client, activities, settings), activities, dependencies.stop or anyio.Event())
            keepers.cancel_scope.cancel()


def _settings(options: WorkerOptions) -> WorkerSettings:
    if isinstance(options.get("model"), str):
        raise SetupError("Each audit names its models. To limit a worker to some, pass Policy(models=[...]).")
    given = {name: value for name, value in options.items() if name in WorkerSettings.model_fields}
    try:
        return WorkerSettings.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise SetupError(f"Invalid settings. {explain(error)}") from None


def _workers(client: Client, activities: Activities, settings: WorkerSettings) -> list[Worker]:
    beat = timedelta(seconds=settings.heartbeat_timeout_s / 5)
    worker = partial(Worker, client, max_heartbeat_throttle_interval=beat, graceful_shutdown_timeout=HAND_OVER_WITHIN)
    return [
        worker(
            task_queue=AUDITS,
            workflows=[Admission, Audit],
            activities=[activities.admit, activities.advance],
            # The sandbox would import the package afresh for every audit.
            workflow_runner=UnsandboxedWorkflowRunner(),
            sticky_queue_schedule_to_start_timeout=timedelta(seconds=1),
        ),
        worker(task_queue=LANES, activities=[activities.run_lane], max_concurrent_activities=settings.concurrency),
    ]


async def _poll(workers: list[Worker], activities: Activities, stop: anyio.Event) -> None:
    """Temporal's workers are asyncio tasks, which must be shut down and awaited however this ends."""
    polling = [asyncio.create_task(worker.run()) for worker in workers]
    stopped = asyncio.create_task(stop.wait())
    try:
        await asyncio.wait([stopped, *polling], return_when=asyncio.FIRST_COMPLETED)
        activities.runs.hand_over()
        await asyncio.gather(*(worker.shutdown() for worker in workers))
    finally:
        stopped.cancel()
        activities.abandon()
        with anyio.move_on_after(5, shield=True):
            await asyncio.gather(*(worker.shutdown() for worker in workers))
    try:
        await asyncio.gather(*polling)
    except RuntimeError as error:
        raise SetupError(f"Temporal no longer serves this worker: {gist(error)}.") from None
