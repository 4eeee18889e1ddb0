"""Audit with 64 lanes while a share of requests is faulted in mixed ways, and compare with a run that has no faults.

python benchmarks/faults.py [--rate 0.3] [--lanes 64] [--seeds 10]

A scripted model stands behind the fake API, so dollars are simulated. Exits 1 if a promise is broken.
"""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import anyio
from anthropic import DefaultAioHttpClient

from laneaudit import Lane, resume_audit, run_audit
from laneaudit.testing import FakeAPI, RandomFaults, ScriptedModel, calls, reports, together

FLAWS_PER_LANE = 3
MAX_USD = 100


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
    """The report, the API, how many lanes gave up and needed a resume, and the seconds that it all took."""
    lanes = [Lane(name=name, focus="Find the flaws.") for name in scripts]
    began = time.monotonic()
    # The client's own timeout has to end a stalled stream. One of pings is dropped before the engine's deadline.
    api = FakeAPI(ScriptedModel(lanes=scripts), faults=faults, latency_s=0.02, stall_s=3, ping_s=0.2)
    with api, tempfile.TemporaryDirectory() as out:
        client = api.client(timeout=2, http_client=http_client)
        report = await run_audit(root, lanes, client=client, concurrency=len(lanes), max_usd=MAX_USD, out=out)
        gave_up = sum(not lane.ending.complete for lane in report.lanes.values())
        assert report.complete == (not gave_up), report.problems
        if gave_up:
            report = await resume_audit(out, client=client)
    return report, api, gave_up, time.monotonic() - began


async def compare(options, root, http_client):
    scripts = write_repository(root, options.lanes)
    clean, *_ = await audit(root, scripts, None, http_client)
    expected, kept = reported(clean), True
    assert expected.total() == options.lanes * FLAWS_PER_LANE
    print(f"Without faults: {expected.total()} findings, ${clean.cost_usd:.2f}.\n")
    print(
        "| Seed | Requests | Faulted | Lanes resumed | Lost | Invented | Bill | Ledger: cost + unconfirmed | Seconds |"
    )
    print("|---|---|---|---|---|---|---|---|---|")
    for seed in range(options.seeds):
        report, api, gave_up, seconds = await audit(root, scripts, RandomFaults(options.rate, seed), http_client)
        lost, invented = (expected - reported(report)).total(), (reported(report) - expected).total()
        faulted = sum(exchange.fault is not None for exchange in api.requests) / len(api.requests)
        print(
            f"| {seed} | {len(api.requests)} | {faulted:.0%} | {gave_up} | {lost} | {invented} | ${api.bill_usd:.2f} "
            f"| ${report.cost_usd:.2f} + ${report.unconfirmed_usd:.2f} | {seconds:.0f} |",
            flush=True,
        )
        covered = api.bill_usd <= round(report.cost_usd + report.unconfirmed_usd, 9) <= MAX_USD
        kept &= report.complete and covered and not lost and not invented
    return kept


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rate", type=float, default=0.3)
    parser.add_argument("--lanes", type=int, default=64)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    for name in list(os.environ):
        if name.upper().startswith(("ANTHROPIC_", "OTEL_")) or name.upper().endswith("_PROXY"):
            del os.environ[name]
    with tempfile.TemporaryDirectory() as root:
        async with DefaultAioHttpClient() as http_client:
            return await compare(options, Path(root), http_client)


if __name__ == "__main__":
    sys.exit(not anyio.run(main))
