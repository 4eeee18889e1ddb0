"""Getting ready to run lanes: reading the repository, and meanwhile connecting to the model."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, TypeVar

import anyio

from ..codebase.leads import read_sarif
from ..codebase.repository import Snapshot, take_snapshot
from ..codebase.workspace import Workspace, workspace_of
from ..common.errors import SetupError
from ..common.listing import some
from ..common.tasks import plain_errors
from ..lanes.models.interface import Model
from ..lanes.models.pricing import published_tariff
from ..lanes.spec import Assignment
from .coverage import Inventory
from .folder import own_paths
from .intake import Order
from .journal import RunState
from .plan import plan_lanes
from .settings import Hooks, Settings

Result = TypeVar("Result")


class Survey(NamedTuple):
    workspace: Workspace
    settings: Settings
    inventory: Inventory
    plan: list[Assignment]


def survey(order: Order, folder: Path | None = None) -> Survey:
    """Read the repository and plan its lanes."""
    snapshot = _snapshot(order.settings, folder)
    leads = read_sarif(order.sarif, snapshot) if order.sarif else []
    workspace, baseline = workspace_of(snapshot, leads), order.settings.baseline
    settings = order.settings.model_copy(update={"leads": leads, "baseline": baseline and baseline.anchor(workspace)})
    inventory = Inventory.of(workspace)
    if mute := [lane.name for lane in order.lanes or () if not lane.can_report and not lane.answer]:
        inventory.warnings.append(f"These lanes do not list report_finding, so they can report nothing: {some(mute)}.")
    return Survey(workspace, settings, inventory, plan_lanes(order.lanes, workspace, settings))


def reopen_workspace(state: RunState, folder: Path) -> Workspace:
    return workspace_of(unchanged_snapshot(state, folder), state.settings.leads)


def unchanged_snapshot(state: RunState, folder: Path) -> Snapshot:
    """Raises `SetupError` if the source has changed, since the stored findings and coverage would no longer be true."""
    snapshot = _snapshot(state.settings, folder)
    read = {lines.path for lane in state.lanes.values() for lines in (*lane.read, *lane.unsent)}
    if changed := state.inventory.changed_in(snapshot, read):
        raise SetupError(
            f"The source has changed since this run began: {some(changed)}. Restore it, or start a new audit."
        )
    return snapshot


async def connect_while(
    read: Callable[[], Result], settings: Settings, hooks: Hooks, stack: AsyncExitStack
) -> tuple[Model | None, Result]:
    """Call `read` in a thread, and connect in the meantime: importing the SDK takes about as long as indexing."""
    with plain_errors():
        async with anyio.create_task_group() as tasks:
            reading = tasks.create_task(anyio.to_thread.run_sync(read, abandon_on_cancel=True))
            model = await connect(settings, hooks, stack)
    return model, reading.return_value


async def connect(settings: Settings, hooks: Hooks, stack: AsyncExitStack) -> Model | None:
    """The model that lanes talk to, or None offline. Raises `SetupError` when there are no credentials."""
    if settings.offline:
        return None
    await anyio.to_thread.run_sync(partial(import_module, "..lanes.models.claude", __package__), abandon_on_cancel=True)
    if hooks.model:
        return hooks.model
    from ..lanes.models.claude import Claude
    from ..lanes.models.clients import make_client

    client = hooks.client
    if client is None:
        client = make_client(settings.provider)

        @stack.push_async_callback
        async def close() -> None:
            with anyio.move_on_after(1, shield=True):
                await client.close()

    return Claude(client, local=bool(settings.model and not published_tariff(settings.model, settings.provider)))


def _snapshot(settings: Settings, folder: Path | None) -> Snapshot:
    skip = [*(own_paths(folder, settings.repo) if folder else ()), *settings.input_files]
    return take_snapshot(settings.repo, settings.scope, skip=skip)
