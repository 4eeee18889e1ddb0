"""The store, the journal and the ledger with several writers. Every test runs on SQLite and on PostgreSQL."""

import random
import secrets
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import replace

import anyio
import pytest

from laneaudit import Ending
from laneaudit.lanes.entries import Ended
from laneaudit.orchestrator.backends.runner import LaneRunner
from laneaudit.orchestrator.backends.temporal.database import Database
from laneaudit.orchestrator.backends.temporal.storage import PostgresStore
from laneaudit.orchestrator.config.request import parse_request
from laneaudit.orchestrator.gateway.connection import connect
from laneaudit.orchestrator.journal import Journal, Row, SQLiteStore
from laneaudit.orchestrator.journal.entries import Held, Lost, Released
from laneaudit.orchestrator.journal.recorder import SupersededError
from laneaudit.orchestrator.results.report import build_report
from laneaudit.orchestrator.source import prepare
from laneaudit.orchestrator.stages import advance
from laneaudit.orchestrator.telemetry import Telemetry, current_traceparent
from laneaudit.testing import FakeAPI, ScriptedModel, calls, forever


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    return request.param == "postgres" and request.getfixturevalue("postgres").url


@pytest.fixture
async def stores(url, tmp_path):
    """Three connections to one run's rows, as three processes would have."""
    run = secrets.token_hex(8)
    async with AsyncExitStack() as stack:
        if url:
            yield [PostgresStore(await stack.enter_async_context(Database(url, 5)), run) for _ in range(3)]
        else:
            yield [stack.enter_context(closing(SQLiteStore(tmp_path / "journal"))) for _ in range(3)]


@pytest.fixture
def runs(stores, service):
    """One audit, open in a `LaneRunner` on each store."""

    @asynccontextmanager
    async def begin(lanes, **options):
        order = parse_request(service, lanes, options)
        workspace, started = prepare(order)
        settings = started.settings
        await Journal.create(stores[0], replace(started, traceparent=current_traceparent()))
        async with AsyncExitStack() as stack:
            model = await connect(settings, order.dependencies, stack)
            telemetry = await stack.enter_async_context(Telemetry(settings, order.dependencies, lambda line: None))
            with anyio.fail_after(30):
                yield [
                    LaneRunner(await Journal.open(store), workspace, model, order.dependencies, telemetry)
                    for store in stores
                ]

    return begin


def row(position, data=b"{}"):
    return Row(position, 1_800_000_000.1 + position, "Kind", data)


async def test_rows_come_back_as_they_were_stored(stores):
    rows = [row(1, bytes(range(256))), row(2, b""), row(3, b"x" * 3_000_000)]

    assert await stores[0].append(rows[:1])
    assert await stores[1].append(rows[1:])

    assert [await stores[2].read(after) for after in (0, 2, 3)] == [rows, rows[2:], []]


async def test_a_batch_that_loses_its_first_position_leaves_no_row(stores):
    await stores[0].append([row(1, b"first")])

    assert not await stores[1].append([row(1, b"late"), row(2, b"late")])
    assert await stores[1].read(0) == [row(1, b"first")]


async def test_writers_that_race_each_keep_their_batches_whole(stores):
    async def write(store, mark):
        for _ in range(20):
            while not await store.append(await batch(store, mark)):
                pass

    async def batch(store, mark):
        taken = len(await store.read(0))
        await anyio.lowlevel.checkpoint()
        return [row(taken + 1, mark), row(taken + 2, mark)]

    async with anyio.create_task_group() as tasks:
        for store, mark in zip(stores, [b"a", b"b", b"c"], strict=True):
            tasks.start_soon(write, store, mark)

    marks = [each.data for each in await stores[0].read(0)]
    assert marks[::2] == marks[1::2]
    assert sorted(marks[::2]) == [b"a"] * 20 + [b"b"] * 20 + [b"c"] * 20


async def test_lanes_are_assigned_once_however_many_processes_advance(runs, stores, lanes):
    async with runs(lanes(3), model=ScriptedModel()) as processes, anyio.create_task_group() as tasks:
        answers = [tasks.create_task(advance(run.journal, run.workspace)) for run in processes * 2]

    assert [answer.return_value for answer in answers] == [["lane-0", "lane-1", "lane-2"]] * 6
    assert [each.kind for each in await stores[0].read(1)] == ["Assigned"] * 3


async def test_a_process_that_is_behind_does_not_finish_an_audit_with_findings_to_verify(runs, lanes, hunter):
    async with runs(lanes(1), model=hunter()) as (ahead, behind, _):
        await advance(ahead.journal, ahead.workspace)
        await ahead.run_lane("lane-0")

        assert await advance(behind.journal, behind.workspace) == ["judge-1"]
        assert not behind.state.finished


async def test_a_lane_that_was_written_off_goes_on_elsewhere_and_its_old_owner_is_refused(runs, lanes, hunter, gate):
    async def be_refused(run):
        with pytest.raises(SupersededError):
            await run.run_lane("lane-0")

    model = hunter(gate)
    async with runs(lanes(1), model=model, verify=False) as (old, new, late), anyio.create_task_group() as tasks:
        await advance(old.journal, old.workspace)
        tasks.start_soon(be_refused, old)
        await gate.reached()
        await new.journal.write(Released("lane-0", unbilled=False), Lost("lane-0"))
        tasks.start_soon(new.run_lane, "lane-0")
        await gate.reached(2)
        await late.journal.catch_up()
        await be_refused(late)
        gate.open()

    report = build_report(new.state)
    assert [prompt.turn for prompt in model.requests] == [0, 1, 1, 2, 3]
    assert (report.lanes["lane-0"].ending, report.lanes["lane-0"].turns) == (Ending.FINISHED, 4)
    assert report.unconfirmed_usd > 0


async def test_a_lane_that_ends_with_its_hold_open_forfeits_it_and_stalls_no_other(runs, lanes):
    async with runs(lanes(2), model=ScriptedModel(), max_usd=1) as (run, *_):
        await advance(run.journal, run.workspace)
        await run.journal.write(Held("lane-0", 500_000_000), Ended("lane-0", Ending.FAILED))
        await run.run_lane("lane-1")

    report = build_report(run.state)
    assert (report.lanes["lane-1"].ending, report.unconfirmed_usd) == (Ending.FINISHED, 0.5)


@pytest.mark.parametrize("seed", range(3))
async def test_processes_that_share_a_cap_never_pass_it(runs, lanes, seed):
    async def follow(run):
        while True:
            await run.journal.catch_up()
            await anyio.sleep(0.005)

    dice = random.Random(seed)
    cap, model = round(dice.uniform(0.5, 3), 2), ScriptedModel(forever(calls("read_file", path="orders.py")))
    with FakeAPI(model, bytes_per_token=1, cache_ttl_s=0, full_length=True) as api:
        async with runs(lanes(9), client=api.client(), max_usd=cap) as processes, anyio.create_task_group() as readers:
            for run in processes:
                due = await advance(run.journal, run.workspace)
                readers.start_soon(follow, run)
            async with anyio.create_task_group() as tasks:
                for lane in due:
                    tasks.start_soon(dice.choice(processes).run_lane, lane)
            await run.journal.catch_up()
            readers.cancel_scope.cancel()

    report = build_report(run.state)
    assert {lane.ending for lane in report.lanes.values()} == {Ending.OUT_OF_MONEY}
    assert cap / 2 < api.bill_usd <= report.cost_usd + 1e-9 <= cap + 1e-9


async def test_no_statement_is_prepared_since_a_pooler_would_lose_it(postgres):
    async with Database(postgres.url, 5) as database:
        for _ in range(10):
            prepared = await database.execute("SELECT name FROM pg_prepared_statements", {})

    assert prepared == []
