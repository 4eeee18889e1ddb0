"""How much of the cap failed requests keep."""

import tempfile
from pathlib import Path

from laneaudit import Lane, run_audit_sync, tool
from laneaudit.testing import FakeAPI, Fault, RandomFaults

from ..harness.inputs import Inputs
from ..harness.paging import focuses, paging_script, read_page
from ..harness.result import Result, table

MAX_USD = 10


def cut_at(turn: int):
    """A network drop: every lane loses the stream that it has open."""
    return lambda prompt: Fault.CUT_STREAM if (prompt.turn, prompt.attempt) == (turn, 1) else None


def measure(inputs: Inputs, quick: bool) -> Result:
    lanes, turns = (2, 4) if quick else (16, 15)
    scenes = {
        "One request in ten is overloaded half-way": RandomFaults(0.1, kinds=[Fault.OVERLOADED_IN_STREAM]),
        "Every lane's stream is cut, midway through the audit": cut_at(turns // 2),
        "Every lane's first stream is cut": cut_at(0),
    }
    rows = []
    for name, faults in scenes.items():
        report, failed = _audit(lanes, turns, faults)
        share = report.unconfirmed_usd / MAX_USD
        billed = sum(request.cost_usd for request in failed)
        rows.append([name, str(len(failed)), f"${billed:.2f}", f"${report.unconfirmed_usd:.2f}", f"{share:.0%}"])
    return Result(
        table=table(["Failure", "Requests", "Billed", "Forfeited", "Of the cap"], rows),
    )


def _audit(lanes: int, turns: int, faults):
    given = [Lane(name=name, focus=focus) for name, focus in focuses(lanes).items()]
    api = FakeAPI(paging_script(turns), faults=faults, bytes_per_token=3)
    with tempfile.TemporaryDirectory() as repo, api:
        Path(repo, "app.py").write_text("pass\n")
        report = run_audit_sync(repo, given, tools=[tool(read_page)], client=api.client(), max_usd=MAX_USD)
    if not report.complete or api.bill_usd > round(report.cost_usd + report.unconfirmed_usd, 9):
        raise RuntimeError(f"The audit is incomplete, or its ledger is under the bill. {report.problems}")
    return report, [request for request in api.requests if request.fault]
