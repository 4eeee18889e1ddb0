"""Audits on a worker in this process, through real servers."""

import asyncio
import json
import ssl
from contextlib import closing, suppress
from functools import partial

import anyio
import pytest
from pydantic import BaseModel
from temporalio.client import Client

from laneaudit import (
    Lane,
    Policy,
    SetupError,
    TurnEnded,
    load_report,
    load_turns,
    recheck_findings,
    resume_audit,
    run_audit,
    tool,
)
from laneaudit.testing import ScriptedModel, answers, calls, forever
from laneaudit.testing.servers import PASSWORD


async def test_audits_that_share_a_worker_each_find_what_a_local_run_finds(service, servers, worker, hunter, found):
    local = await run_audit(service, model=hunter())
    events = []

    async with worker(model=hunter(), concurrency=3), anyio.create_task_group() as tasks:
        planned = tasks.create_task(run_audit(service, on_event=events.append, **servers))
        offline = tasks.create_task(run_audit(service, model="offline", **servers))

    report = planned.return_value
    assert (report.complete, found(report), report.coverage) == (True, found(local), local.coverage)
    assert sum(isinstance(event, TurnEnded) for event in events) == sum(lane.turns for lane in report.lanes.values())
    assert load_report(report.folder) == report
    assert load_turns(report.folder)["blind"] == load_turns(local.folder)["blind"]
    assert found(offline.return_value) == found(await run_audit(service, model="offline")) != []


async def test_a_long_history_is_continued_and_holds_no_source_transcript_or_password(
    service, servers, worker, hunter, lanes, postgres
):
    async with worker(model=hunter()):
        report = await run_audit(service, lanes(12), concurrency=1, verify=False, **servers)

    client, run = await Client.connect(servers["temporal"]), postgres.newest_run()
    history = await client.get_workflow_handle(run).fetch_history()
    began = history.events[0].workflow_execution_started_event_attributes
    assert began.continued_execution_run_id
    first = await client.get_workflow_handle(run, run_id=began.first_execution_run_id).fetch_history()
    stored = b"".join(event.SerializeToString() for event in (*first.events, *history.events))
    assert report.complete
    assert b"lane-0" in stored
    assert [word for word in ("cursor", "orders.py", "Look.", PASSWORD) if word.encode() in stored] == []
    assert [file for file in report.folder.iterdir() if PASSWORD.encode() in file.read_bytes()] == []


async def test_an_audit_goes_on_without_its_submitter_and_its_source_and_resume_only_attaches(
    service, servers, worker, hunter, lanes, gate, tmp_path, monkeypatch
):
    model, out = hunter(gate), tmp_path / "run"
    async with worker(model=model):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(partial(run_audit, service, lanes(2), out=out, verify=False, **servers))
            await gate.reached(2)
            tasks.cancel_scope.cancel()
        assert not load_report(out / "report.json").complete
        service.rename(tmp_path / "gone")

        with pytest.raises(SetupError, match="PGPASSWORD"):
            await resume_audit(out)
        with pytest.raises(SetupError, match="still going"):
            await resume_audit(out, max_usd=20, journal=servers["journal"])
        monkeypatch.setenv("PGPASSWORD", PASSWORD)
        report = await resume_audit(out, on_event=lambda _: gate.open())

    assert (report.complete, len(report.findings), report.unconfirmed_usd, len(model.requests)) == (True, 2, 0, 8)
    spans = (out / "trace.jsonl").read_text()
    assert await resume_audit(out) == report
    assert (out / "trace.jsonl").read_text() == spans


async def test_a_stopped_audit_keeps_its_requests_in_flight_and_resumes(service, servers, worker, hunter, lanes, gate):
    model, stop = hunter(gate), anyio.Event()
    async with worker(model=model, concurrency=2):
        async with anyio.create_task_group() as tasks:
            first = tasks.create_task(run_audit(service, lanes(3), stop=stop, verify=False, **servers))
            await gate.reached(2)
            stop.set()
            await anyio.sleep(0.2)
            gate.open()
        last = await resume_audit(first.return_value.folder, **servers)

    assert (first.return_value.interrupted, first.return_value.complete) == (True, False)
    assert (last.complete, last.unconfirmed_usd, len(model.requests)) == (True, 0, 12)


async def test_a_higher_cap_goes_on_as_far_as_the_workers_allow(service, servers, worker, lanes):
    async with worker(model=ScriptedModel(forever(calls("list_modules"))), policy=Policy(max_usd=3)):
        first = await run_audit(service, lanes(1), tier="quick", max_usd=0.01, **servers)
        last = await resume_audit(first.folder, max_usd=100, **servers)

    assert (first.lanes["lane-0"].ending, last.complete, last.max_usd) == ("out_of_money", True, 3)


async def test_a_worker_that_is_told_to_stop_hands_its_lanes_over_and_loses_no_request(
    service, servers, worker, hunter, lanes, gate
):
    model, successor, stop = hunter(gate), hunter(gate), anyio.Event()
    async with anyio.create_task_group() as tasks:
        async with worker(model=model, stop=stop):
            audit = tasks.create_task(run_audit(service, lanes(2), verify=False, **servers))
            await gate.reached(2)
            stop.set()
            await anyio.sleep(0.1)
            gate.open()
        async with worker(model=successor):
            report = await audit

    assert (report.complete, report.unconfirmed_usd) == (True, 0)
    assert [sorted(prompt.turn for prompt in each.requests) for each in (model, successor)] == [
        [0, 0, 1, 1],
        [2, 2, 3, 3],
    ]


async def test_own_tools_and_answers_are_the_workers_and_the_memory_file_is_the_submitters(
    service, servers, worker, tmp_path
):
    class Owner(BaseModel):
        team: str

    @tool
    async def owner_of(path: str) -> str:
        """Name the team that owns a file."""
        return "payments"

    def answer(prompt):
        return answers(team=prompt.results[0].text)

    model, memory = ScriptedModel(calls("owner_of", path="orders.py"), answer), tmp_path / "memory.md"
    lane = Lane(name="owners", focus="Who?", answer=Owner)
    async with worker(model=model, tools=[owner_of], answers=[Owner]):
        report = await run_audit(service, [lane], tools=[owner_of], memory=memory, **servers)

    assert json.loads((report.folder / "report.json").read_text())["lanes"]["owners"]["answer"] == {"team": "payments"}
    assert memory.read_text() == "Done.\n"


async def test_a_restart_of_the_database_loses_nothing(service, servers, worker, hunter, lanes, gate, postgres):
    model = hunter(gate)
    async with worker(model=model), anyio.create_task_group() as tasks:
        audit = tasks.create_task(run_audit(service, lanes(2), verify=False, **servers))
        await gate.reached(2)
        await anyio.to_thread.run_sync(postgres.stop)
        gate.open()
        await anyio.to_thread.run_sync(postgres.start)

    assert (audit.return_value.complete, audit.return_value.unconfirmed_usd, len(model.requests)) == (True, 0, 8)


async def test_an_audit_whose_workflow_was_terminated_says_so_and_resumes(
    service, servers, worker, hunter, lanes, gate, postgres
):
    client = await Client.connect(servers["temporal"])
    async with worker(model=hunter(gate)):
        async with anyio.create_task_group() as tasks:
            audit = tasks.create_task(run_audit(service, lanes(1), verify=False, **servers))
            await gate.reached()
            await client.get_workflow_handle(postgres.newest_run()).terminate()
        gate.open()
        last = await resume_audit(audit.return_value.folder, **servers)

    assert "workflow ended early" in audit.return_value.problems[0]
    assert (last.complete, len(last.findings)) == (True, 2)


async def test_temporals_own_settings_turn_on_tls(service, servers, worker, temporal, tmp_path, monkeypatch):
    """The dev server has no TLS, so a relay stands before it. An API key is what asks for TLS."""

    async def copy(reader, writer):
        with closing(writer), suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)

    async def relay(reader, writer):
        relays.append(asyncio.current_task())
        inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", temporal.port)
        await asyncio.gather(copy(reader, inner_writer), copy(inner_reader, writer))

    request = "openssl req -x509 -newkey ed25519 -nodes -keyout key -out certificate -subj /CN=relay"
    extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    await anyio.run_process([*request.split(), *extensions], cwd=tmp_path)
    context, relays = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    context.set_alpn_protocols(["h2"])
    monkeypatch.setenv("TEMPORAL_API_KEY", "not-a-real-key")
    monkeypatch.setenv("TEMPORAL_TLS_SERVER_CA_CERT_PATH", str(tmp_path / "certificate"))

    with closing(await asyncio.start_server(relay, "127.0.0.1", 0, ssl=context)) as server:
        address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with worker(temporal=address):
            report = await run_audit(service, ["injection"], model="offline", **servers | {"temporal": address})
    for task in relays:
        task.cancel()
    await asyncio.gather(*relays, return_exceptions=True)

    assert report.complete
    with pytest.raises(SetupError, match="TEMPORAL_TLS"):
        await run_audit(service, model="offline", **servers)


async def test_workers_carry_an_earlier_run_and_recheck_it(service, servers, worker, hunter):
    first = await run_audit(service, model=hunter(), tier="quick")
    (service / "extra.py").write_text("LIMIT = 1\n")

    async with worker(model=hunter()):
        second = await run_audit(service, tier="quick", since=first.folder, **servers)
        checked = await recheck_findings(second.folder, **servers)

    assert (second.complete, second.coverage.lines_carried) == (True, first.coverage.lines)
    assert [each.id for each in second.findings] == [each.id for each in first.findings]
    assert (checked.complete, len(checked.lanes)) == (True, len(first.findings))
