"""Three worker processes, and what can befall them in the middle of a request."""

import json
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from laneaudit import run_audit_sync
from laneaudit.cli import main
from laneaudit.testing import FakeAPI, calls
from laneaudit.testing.servers import PASSWORD, Worker, wait_until


@pytest.fixture(scope="module")
def api():
    with FakeAPI() as api:
        yield api


@pytest.fixture(scope="module")
def hire(temporal, postgres, api, tmp_path_factory):
    """Tops the fleet up with live workers of two lanes each. Only they have the key."""
    workers = []

    def top_up(count):
        workers[:] = [worker for worker in workers if worker.process.poll() is None]
        while len(workers) < count:
            folder = tmp_path_factory.mktemp("worker")
            environment = api.env | {"TEMPORAL_NAMESPACE": "fleet"}
            options = "--concurrency=2", "--heartbeat-timeout=2"
            workers.append(stack.enter_context(Worker(temporal, postgres, folder, environment, *options)))
        for worker in workers:
            worker.wait_until_ready()
        return workers

    with ExitStack() as stack:
        yield top_up


@pytest.fixture
def fleet(hire, monkeypatch):
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "fleet")
    return hire(3)


@pytest.fixture
def ordeal(fleet, api, service, servers, postgres, hunter, lanes, gate, found):
    """Runs an audit around a block that does some harm while the gate is shut, and checks what was promised."""

    @contextmanager
    def run(count, max_usd):
        local = run_audit_sync(service, lanes(count), model=hunter(calls("list_modules")))
        api.model, earlier = hunter(gate), len(api.requests)
        with ThreadPoolExecutor() as threads:
            audit = threads.submit(run_audit_sync, service, lanes(count), max_usd=max_usd, patience_s=30, **servers)
            try:
                yield audit
            finally:
                gate.open()
        report, requests = audit.result(), api.requests[earlier:]

        assert (report.problems, found(report)) == ([], found(local))
        assert sum(each.cost_usd for each in requests) <= report.cost_usd + report.unconfirmed_usd + 1e-9 <= max_usd
        kept = Counter({name: lane.turns for name, lane in report.lanes.items()})
        assert Counter(each.lane for each in requests) - kept <= postgres.losses()
        assert not any(PASSWORD in worker.log for worker in fleet)

    return run


def holder_of(lane, fleet):
    taken = [(line, worker) for worker in fleet for line in worker.logged("lane_taken") if line["lane"] == lane]
    return max(taken, key=lambda each: each[0]["timestamp"])[1]


def test_a_paused_worker_that_comes_back_can_neither_write_nor_spend(ordeal, fleet, gate, postgres):
    with ordeal(6, max_usd=5):
        wait_until(lambda: len(set(gate.waiting)) == 6)
        paused = holder_of("lane-0", fleet)
        paused.process.send_signal(signal.SIGSTOP)
        try:
            gate.open()
            wait_until(lambda: gate.waiting.count("lane-0") > 1)
        finally:
            paused.process.send_signal(signal.SIGCONT)
        wait_until(lambda: len(paused.logged("lane_left")) == len(paused.logged("lane_taken")))

    assert paused.process.poll() is None
    assert not paused.logged("lane_crashed")


def test_a_restart_of_temporal_changes_no_finding_and_one_trace_spans_the_workers(ordeal, fleet, gate, temporal):
    with ordeal(6, max_usd=5) as audit:
        wait_until(lambda: len(set(gate.waiting)) == 6)
        temporal.stop()
        temporal.start()

    report, spans, services = audit.result(), [], set()
    for line in (report.folder / "trace.jsonl").read_text().splitlines():
        [batch] = json.loads(line)["resourceSpans"]
        services |= {each["value"]["stringValue"] for each in batch["resource"]["attributes"]}
        spans += batch["scopeSpans"][0]["spans"]
    [root] = [span for span in spans if span["name"] == "invoke_workflow audit"]
    assert {span["traceId"] for span in spans} == {report.trace_id}
    assert {span["parentSpanId"] for span in spans if span["name"].startswith("invoke_agent")} == {root["spanId"]}
    assert services >= {worker.name for worker in fleet}


def test_a_killed_workers_hold_does_not_stall_workers_that_are_full_of_lanes_waiting_for_it(ordeal, fleet, gate):
    """The cap leaves room for one request at a time."""
    with ordeal(8, max_usd=0.7) as audit:
        wait_until(lambda: gate.waiting)
        holder_of(gate.waiting[0], fleet).process.kill()

    assert audit.result().unconfirmed_usd > 0


def test_the_command_needs_no_key_and_workers_drop_its_run_and_exit_on_sigterm(
    hire, api, hunter, service, servers, postgres, capsys, monkeypatch
):
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "fleet")
    [worker, *others], api.model = hire(1), hunter()
    for other in others:
        other.process.terminate()
    assert [other.process.wait(30) for other in others] == [0] * len(others)
    audit = ["audit", str(service), "--lane=injection", *(f"--{name}={value}" for name, value in servers.items())]

    assert [main([*audit, "--fail-on=high"]), main([*audit, "--allow-commands"])] == [1, 2]

    progress = capsys.readouterr().err
    assert "injection: finished; 3 turns, 2 raw findings" in progress
    assert "does not allow the tool 'run_command'" in progress
    wait_until(lambda: postgres.newest_run() in [line["run"] for line in worker.logged("audit_dropped")])
