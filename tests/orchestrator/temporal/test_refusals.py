"""What a worker will not do, and what a submitter is told when a part is missing."""

import subprocess
import sys
from functools import partial

import anyio
import pytest

from laneaudit import (
    Lane,
    Policy,
    Price,
    SetupError,
    StorageError,
    load_report,
    resume_audit,
    run_audit,
    run_worker,
    tool,
)
from laneaudit.cli import main
from laneaudit.orchestrator.backends.temporal.database import Database
from laneaudit.orchestrator.backends.temporal.storage import PostgresStore
from laneaudit.orchestrator.journal import Row
from laneaudit.testing import ScriptedModel
from laneaudit.testing.servers import PASSWORD, reserve_port


@pytest.fixture
def nobody_home():
    with reserve_port() as reserved:
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


@tool
async def deploy() -> str:
    """Exists only where the audit is submitted."""
    return ""


async def test_a_worker_refuses_what_it_may_not_or_cannot_do_before_anything_is_spent(
    service, servers, worker, lanes, tmp_path
):
    model, out = ScriptedModel(), tmp_path / "run"
    policy = Policy(tiers=["standard"], models=["claude-sonnet-5-6", "local"], max_lanes=2)
    refusals = {
        "tier 'deep'": {"tier": "deep"},
        "model 'claude-opus-5-6'": {"model": "claude-opus-5-6"},
        "tool 'run_command'": {"allow": ["run_command"]},
        "tool 'web_search'": {"lanes": [Lane(name="web", focus="Search.", web_searches=1)]},
        "allows 2 lanes": {"lanes": lanes(3)},
        "only --price 1,5": {"model": "local", "price": Price(input=0, output=0)},
        "provider anthropic": {"provider": "bedrock"},
        "the tool deploy": {"tools": [deploy]},
    }
    async with worker(model=model, policy=policy, price=Price(input=1, output=5)):
        for reason, options in refusals.items():
            with pytest.raises(SetupError, match=f"A worker refused.*{reason}"):
                await run_audit(service, out=out, **servers, **options)
        assert (model.requests, out.exists()) == ([], False)

        planned = await run_audit(service, **servers)

    assert planned.complete
    assert sum(lane.role == "hunt" for lane in planned.lanes.values()) == 2


async def test_a_worker_without_a_key_says_so(service, servers, worker):
    async with worker():
        with pytest.raises(SetupError, match=r"A worker refused.*ANTHROPIC_API_KEY"):
            await run_audit(service, **servers)


@pytest.mark.parametrize(
    ("policy", "problem"), [(Policy(max_usd=0.01), "out of money"), (Policy(max_lanes=1), "policy allows 1 lanes")]
)
async def test_a_policy_binds_an_audit_that_another_worker_admitted(
    service, servers, worker, hunter, lanes, gate, policy, problem
):
    strict, stop = hunter(gate), anyio.Event()
    async with anyio.create_task_group() as tasks:
        async with worker(model=hunter(gate), stop=stop):
            audit = tasks.create_task(run_audit(service, lanes(2), **servers))
            await gate.reached(2)
            stop.set()
            await anyio.sleep(0.1)
            gate.open()
        async with worker(model=strict, policy=policy):
            report = await audit

    assert (report.complete, strict.requests) == (False, [])
    assert problem in report.problems[0]


async def test_no_worker_is_an_error_that_leaves_no_run(service, servers, tmp_path, monkeypatch):
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "empty")

    with pytest.raises(SetupError, match=r"No worker answers.*laneaudit worker"):
        await run_audit(service, out=tmp_path / "run", patience_s=0.3, **servers)

    assert not (tmp_path / "run").exists()


async def test_a_submitter_whose_workers_have_all_gone_says_so_and_can_attach_later(
    service, servers, worker, hunter, lanes, gate, tmp_path
):
    out = tmp_path / "run"
    async with anyio.create_task_group() as tasks, worker(model=hunter(gate)):
        tasks.start_soon(partial(run_audit, service, lanes(1), out=out, **servers))
        await gate.reached()
        tasks.cancel_scope.cancel()
    gate.open()

    with pytest.raises(StorageError, match=r"No worker answers.*resume"):
        await resume_audit(out, patience_s=0.5, **servers)
    assert not load_report(out).complete
    async with worker(model=hunter(gate)):
        assert (await resume_audit(out, **servers)).complete


@pytest.mark.parametrize("command", ["audit", "worker"])
def test_a_server_that_cannot_be_used_is_named_at_once(command, service, servers, nobody_home, capsys, monkeypatch):
    def complaint(**changed):
        flags = [f"--{name}={value}" for name, value in (servers | changed).items()]
        assert main([command, *flags, *[str(service)] * (command == "audit")]) == 2
        error = capsys.readouterr().err
        assert PASSWORD not in error
        return error

    assert f"Temporal at {nobody_home} cannot be used: Connection refused" in complaint(temporal=nobody_home)
    assert "Connection refused" in complaint(journal=f"postgresql://me:{PASSWORD}@{nobody_home}/audits")
    assert "authentication failed" in complaint(journal=servers["journal"].replace("@", "-too@"))
    assert "percent-encoded" in complaint(journal=f"postgresql://me:%{PASSWORD}@{nobody_home}/audits")
    assert "postgresql://" in complaint(journal="journal.sqlite")
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "missing")
    assert "missing is not found" in complaint()


@pytest.mark.parametrize("options", [{"concurrency": 0}, {"heartbeat_timeout_s": float("nan")}, {"model": "offline"}])
async def test_a_worker_with_wrong_settings_does_not_start(nobody_home, options):
    with pytest.raises(SetupError, match=next(iter(options))):
        await run_worker(nobody_home, f"postgresql://{nobody_home}/audits", **options)


async def test_one_server_without_the_other_is_refused(service, nobody_home):
    local = await run_audit(service, model="offline")

    with pytest.raises(SetupError, match="give both"):
        await run_audit(service, temporal=nobody_home)
    with pytest.raises(SetupError, match="began without workers"):
        await resume_audit(local.folder, temporal=nobody_home)


async def test_an_append_whose_answer_was_lost_is_not_stored_twice(postgres):
    rows = [Row(1, 0.1, "Kind", b"a"), Row(2, 0.1, "Kind", b"b")]
    async with Database(postgres.url, 5) as database:
        store = PostgresStore(database, "sent twice")

        assert [await store.append(rows), await store.append(rows), await store.read(0)] == [True, True, rows]


def test_a_local_audit_imports_neither_temporal_nor_the_database_driver(service):
    program = (
        "import sys; sys.modules['temporalio'] = sys.modules['psycopg'] = None; from laneaudit.cli import main;"
        "print(main(['audit', sys.argv[1], '--offline']), main(['worker', '--temporal=', '--journal=']))"
    )

    ran = subprocess.run([sys.executable, "-I", "-c", program, service], capture_output=True, text=True)

    assert ran.stdout.endswith("0 2\n")
    assert "Install laneaudit with its `temporal` extra" in ran.stderr
