import os
import threading
from contextlib import asynccontextmanager

import anyio
import pytest

from laneaudit import Lane, run_worker
from laneaudit.testing import ScriptedModel, calls, reports
from laneaudit.testing.servers import Postgres, Temporal, find_program


def require(program, package):
    if not find_program(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {package} (`{program}` is not on the PATH)")


@pytest.fixture(scope="session")
def postgres():
    require("initdb", "postgresql")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PG")]:
            patch.delenv(name)
        with Postgres() as server:
            yield server


@pytest.fixture(scope="session")
def temporal():
    require("temporal", "temporal, from conda-forge's temporalio-cli")
    with Temporal("fleet", "empty", settings=["limit.historyCount.suggestContinueAsNew=120"]) as server:
        yield server


@pytest.fixture
def servers(temporal, postgres):
    return {"temporal": temporal.address, "journal": postgres.url}


@pytest.fixture
def worker(servers):
    """Runs a worker in this process for the length of a block."""

    @asynccontextmanager
    async def serve(**options):
        stop = options.setdefault("stop", anyio.Event())
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(lambda: run_worker(**servers | options))
            with anyio.fail_after(30):
                yield
            stop.set()

    return serve


@pytest.fixture
def lanes():
    return lambda count: [Lane(name=f"lane-{number}", focus="Look.") for number in range(count)]


class Gate:
    """A step that keeps its requests in flight until the gate is opened."""

    def __init__(self):
        self.waiting = []
        self._open = threading.Event()
        self.open = self._open.set

    async def __call__(self, prompt):
        self.waiting.append(prompt.lane)
        while not self._open.is_set():  # noqa: ASYNC110 (the test opens it from another thread)
            await anyio.sleep(0.01)
        return calls("write_notes", text="A private thought.")

    async def reached(self, times=1):
        while len(self.waiting) < times:  # noqa: ASYNC110
            await anyio.sleep(0.01)


@pytest.fixture
def gate():
    return Gate()


@pytest.fixture
def hunter():
    """A model whose lanes report a flaw, take the given steps, and report a second."""

    def model(*steps):
        first, second = reports("orders.py", 5, quote="cursor.execute"), reports("images.py", 5, quote="os.system")
        return ScriptedModel(first, *steps, second)

    return model


@pytest.fixture
def found():
    """What does not depend on the order in which lanes happened to end."""
    return lambda report: [(each.id, each.title, each.locations, each.lanes, each.verdict) for each in report.findings]
