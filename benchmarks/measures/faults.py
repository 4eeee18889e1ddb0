"""An audit in which a share of requests is faulted in mixed ways, beside one that has no faults."""

import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean

import anyio
from anthropic import DefaultAioHttpClient

from laneaudit import Lane, resume_audit, run_audit
from laneaudit.testing import FakeAPI, RandomFaults, ScriptedModel, calls, reports, together

from ..harness.inputs import Inputs
from ..harness.result import Result, table, uphold

FLAWS_PER_LANE = 3
MAX_USD = 100
RATE = 0.3


def measure(inputs: Inputs, quick: bool) -> Result:
    with tempfile.TemporaryDirectory() as root:
        return anyio.run(compare, Path(root), *((1, 1) if quick else (64, 10)))


def write_repository(root, lanes):
    """A file for each lane, and a script that reads it and reports its lines one by one."""
    scripts = {}
    for number in range(lanes):
        path, lines = f"part_{number}.py", range(1, FLAWS_PER_LANE + 1)
        (root / path).write_text("".join(f"value_{line} = eval(input_{number}_{line})\n" for line in lines))
        looks = together(calls("read_file", path=path), calls("search_code", pattern=f"input_{number}_"))
        scripts[f"lane-{number}"] = [looks, *(reports(path, line) for line in lines)]
    return scripts


def reported(report):
    """Every finding as its lane reported it, however they were merged."""
    members = (member for finding in report.findings for member in (finding, *finding.duplicates))
    return Counter((each.origin.lane, each.title, each.locations[0], each.verdict) for each in members)


async def audit(root, scripts, faults, http_client):
    """The report, the API, and how many lanes gave up and needed a resume."""
    lanes = [Lane(name=name, focus="Find the flaws.") for name in scripts]
    # The client's own timeout has to end a stalled stream. One of pings is dropped before the engine's deadline.
    api = FakeAPI(ScriptedModel(lanes=scripts), faults=faults, latency_s=0.02, stall_s=3, ping_s=0.2)
    with api, tempfile.TemporaryDirectory() as out:
        client = api.client(timeout=2, http_client=http_client)
        report = await run_audit(root, lanes, client=client, concurrency=len(lanes), max_usd=MAX_USD, out=out)
        gave_up = sum(not lane.ending.complete for lane in report.lanes.values())
        assert report.complete == (not gave_up), report.problems
        if gave_up:
            report = await resume_audit(out, client=client)
    return report, api, gave_up


async def compare(root: Path, lanes: int, seeds: int) -> Result:
    scripts, bills, resumed = write_repository(root, lanes), [], 0
    async with DefaultAioHttpClient() as http_client:
        clean, *_ = await audit(root, scripts, None, http_client)
        expected = reported(clean)
        for seed in range(seeds):
            report, api, gave_up = await audit(root, scripts, RandomFaults(RATE, seed), http_client)
            promises = {
                "the audit is complete": report.complete,
                "every flaw was reported": expected.total() == lanes * FLAWS_PER_LANE,
                "no finding was lost or invented": reported(report) == expected,
                "the cap held": api.bill_usd <= round(report.cost_usd + report.unconfirmed_usd, 9) <= MAX_USD,
            }
            uphold(promises, f"With seed {seed}")
            bills.append(api.bill_usd)
            resumed += gave_up
    row = [lanes, seeds, expected.total(), resumed, f"${mean(bills):.2f}"]
    return Result(table=table(["Lanes", "Seeds", "Findings, all kept", "Lanes resumed", "Mean bill"], [row], words=0))
