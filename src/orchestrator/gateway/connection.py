"""Connecting to whatever writes the lanes' replies."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module
from typing import TypeVar

import anyio

from ...common.tasks import plain_errors
from ...lanes.config import LaneConfig
from ...lanes.models.interface import Model
from ...lanes.models.offline import OfflineModel
from ...lanes.models.pricing import published_pricing
from ...lanes.spec import Assignment
from ..config.dependencies import Dependencies
from ..config.settings import Settings

Result = TypeVar("Result")
Connection = Callable[[Assignment, LaneConfig], Model]
"""Gives a lane its model."""


async def connect_while(
    read: Callable[[], Result], settings: Settings, dependencies: Dependencies, stack: AsyncExitStack
) -> tuple[Connection, Result]:
    """Call `read` in a thread, and connect in the meantime: importing the SDK takes about as long as indexing."""
    with plain_errors():
        async with anyio.create_task_group() as tasks:
            reading = tasks.create_task(anyio.to_thread.run_sync(read, abandon_on_cancel=True))
            connection = await connect(settings, dependencies, stack)
    return connection, reading.return_value


async def connect(settings: Settings, dependencies: Dependencies, stack: AsyncExitStack) -> Connection:
    """Raises `SetupError` when there are no credentials."""
    if settings.offline:
        return OfflineModel
    model = await _model(settings, dependencies, stack)
    return lambda *_: model


async def _model(settings: Settings, dependencies: Dependencies, stack: AsyncExitStack) -> Model:
    await anyio.to_thread.run_sync(
        partial(import_module, "...lanes.models.claude", __package__), abandon_on_cancel=True
    )
    if dependencies.model:
        return dependencies.model
    from ...lanes.models.claude import Claude
    from ...lanes.models.clients import make_client

    client = dependencies.client
    if client is None:
        client = make_client(settings.provider)

        @stack.push_async_callback
        async def close() -> None:
            with anyio.move_on_after(1, shield=True):
                await client.close()

    return Claude(client, local=not all(published_pricing(model, settings.provider) for model in settings.named_models))
