"""Paid work is kept: through a kill, a signal, a full disk, and attempts to resume what should not be."""

import signal
import sys
import threading
from collections import Counter

import anyio
import pytest

from laneaudit import Report, SetupError, load_report, resume_audit, tool
from laneaudit.testing import FakeAPI, Fault, ScriptedModel, calls, reports

TWO_FLAWS = (
    reports("orders.py", 4, quote="db.execute(", title="SQL injection", cwe="CWE-89"),
    reports("prices.py", 2, quote="eval(order.formula)", title="A formula is run as code", cwe="CWE-95"),
)
BOTH = [("injection", "orders.py", 4), ("injection", "prices.py", 2)]
WITH_A_SMALL_DISK = """
import os, resource, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv.pop(1)),) * 2)
os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # Python would keep a truncated .pyc file
os.execv(sys.argv[1], sys.argv[1:])
"""


def stored_report(out):
    return Report.model_validate_json((out / "report.json").read_bytes())


def bought_twice(api):
    return [request for request, count in Counter((each.lane, each.turn) for each in api.requests).items() if count > 1]


@pytest.fixture
def arguments(repo, out):
    return "audit", repo, "--lane", "injection", "--out", out


@pytest.mark.parametrize(("role", "turn"), [("hunt", 2), ("verify", 0)])
def test_after_sigkill_only_the_requests_in_flight_are_bought_again(spawn, command, arguments, out, found, role, turn):
    def kill(prompt):
        if (prompt.role, prompt.turn) == (role, turn):
            process.kill()

    with FakeAPI(ScriptedModel(*TWO_FLAWS), faults=kill) as api:
        process = spawn(api, *arguments, "--concurrency", 1)
        assert process.wait(60) == -signal.SIGKILL
        killed, in_flight = load_report(out), api.requests[-1]
        api.faults = None
        assert command(api, "resume", out) == 0

    report = stored_report(out)
    assert (killed.complete, found(killed), found(report)) == (False, BOTH, BOTH)
    assert bought_twice(api) == [(in_flight.lane, in_flight.turn)]
    assert report.unconfirmed_usd == killed.unconfirmed_usd >= in_flight.cost_usd > 0
    assert report.cost_usd == pytest.approx(api.bill_usd - in_flight.cost_usd)


def test_the_first_ctrl_c_lets_the_request_in_flight_finish(spawn, command, arguments, out, found):
    def interrupts(prompt):
        process.send_signal(signal.SIGINT)
        assert any("in flight" in line for line in process.stderr)
        return TWO_FLAWS[1]

    with FakeAPI(ScriptedModel(TWO_FLAWS[0], interrupts)) as api:
        process = spawn(api, *arguments)
        assert process.wait(60) == 130
        partial, requests = stored_report(out), len(api.requests)
        assert command(api, "resume", out) == 0

    assert f"laneaudit resume {out}" in process.stderr.read()
    assert (partial.interrupted, partial.complete, partial.unconfirmed_usd) == (True, False, 0)
    assert (found(partial), requests, bought_twice(api)) == (BOTH, 2, [])


@pytest.mark.parametrize("signals", [[signal.SIGINT, signal.SIGINT], [signal.SIGTERM]], ids=["Ctrl-C twice", "SIGTERM"])
def test_a_second_ctrl_c_or_sigterm_does_not_wait_for_a_stalled_request(spawn, command, arguments, out, found, signals):
    stalled = threading.Event()

    def stall(prompt):
        if prompt.turn == 1 and not stalled.is_set():
            stalled.set()
            return Fault.STALL
        return None

    with FakeAPI(ScriptedModel(*TWO_FLAWS), faults=stall) as api:
        process = spawn(api, *arguments)
        assert stalled.wait(60)
        for number in signals[:-1]:
            process.send_signal(number)
            assert any("in flight" in line for line in process.stderr)
        with pytest.raises(SetupError, match="Another process"):
            anyio.run(lambda: resume_audit(out, client=api.client()))
        process.send_signal(signals[-1])
        assert process.wait(30) == 130
        partial = stored_report(out)
        assert command(api, "resume", out) == 0

    assert f"laneaudit resume {out}" in process.stderr.read()
    assert (partial.interrupted, partial.complete, found(partial)) == (True, False, BOTH[:1])
    assert partial.unconfirmed_usd >= api.requests[1].cost_usd
    assert found(stored_report(out)) == BOTH


def test_a_full_disk_stops_the_spending_and_loses_nothing_that_was_stored(spawn, command, arguments, out, found):
    model = ScriptedModel(TWO_FLAWS[0], *[calls("write_notes", text="A fact. " * 1000)] * 20, TWO_FLAWS[1])

    with FakeAPI(model) as api:
        process = spawn(api, *arguments, launcher=[sys.executable, "-Ic", WITH_A_SMALL_DISK, "250000"])
        assert process.wait(60) == 3
        partial, requests, bill_usd = load_report(out), len(api.requests), api.bill_usd
        assert command(api, "resume", out) == 0

    complaint = process.stderr.read()
    assert f"laneaudit resume {out}" in complaint
    assert ("disk" in complaint, "Traceback" in complaint) == (True, False)
    assert (partial.complete, found(partial), 1 < requests < 20) == (False, BOTH[:1], True)
    assert round(partial.cost_usd + partial.unconfirmed_usd, 9) >= bill_usd
    assert (found(stored_report(out)), len(bought_twice(api)) <= 1) == (BOTH, True)


def test_a_run_that_could_not_store_its_first_entry_can_be_started_again(spawn, command, arguments):
    with FakeAPI() as api:
        process = spawn(api, *arguments, launcher=[sys.executable, "-Ic", WITH_A_SMALL_DISK, "20000"])
        assert (process.wait(60) in (2, 3), api.requests) == (True, [])
        assert command(api, *arguments) == 0


async def test_a_run_cannot_be_resumed_or_started_again_while_it_is_going(audit, out):
    refusals = []

    @tool
    async def intrude() -> str:
        """Try to write to this run from outside."""
        for attempt in (lambda: resume_audit(out, client=api.client(), tools=[intrude]), lambda: audit(api)):
            try:
                await attempt()
            except SetupError as error:
                refusals.append(str(error))
        return "Tried."

    with FakeAPI(ScriptedModel(calls("intrude"))) as api:
        report = await audit(api, tools=[intrude])

    assert ["Another process" in refusals[0], "already holds a run" in refusals[1]] == [True, True]
    assert (report.complete, len(api.requests)) == (True, 2)


CHANGES = {
    "edited": ("prices.py", lambda file: file.write_text(file.read_text().replace("eval", "exec"))),
    "deleted": ("prices.py", lambda file: file.unlink()),
    "added": ("refunds.py", lambda file: file.write_text("REFUND = 1\n")),
}


@pytest.mark.parametrize(("name", "change"), CHANGES.values(), ids=CHANGES)
async def test_a_run_is_resumed_on_changed_source_and_says_so(audit, repo, out, name, change):
    with FakeAPI(ScriptedModel(*TWO_FLAWS), faults=[None, Fault.NO_CREDIT]) as api:
        await audit(api)
        change(repo / name)
        report = await resume_audit(out, client=api.client())

    assert report.complete
    assert "orders.py" in {finding.locations[0].path for finding in report.findings}
    assert any(name in warning for warning in report.warnings)


async def test_resuming_a_complete_run_buys_nothing(audit, out):
    with FakeAPI(ScriptedModel(*TWO_FLAWS)) as api:
        report = await audit(api, verify=True)
        requests = len(api.requests)
        resumed = await resume_audit(out, client=api.client())

    assert (resumed, len(api.requests)) == (report, requests)
