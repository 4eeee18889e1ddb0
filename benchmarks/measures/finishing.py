"""What the default cap buys from models that think for different lengths, and whether the printed resume finishes."""

import json
import subprocess
import sys
from statistics import mean

from ..harness.page import ROOT
from ..harness.result import Result, table, verdict

SIZES = 1_200, 18_000, 54_000
CASES = [(shape, "standard") for shape in ("brisk", "light", "heavy")] + [("heavy", "quick")]
SEEDS = 10
RELEASED_FINDINGS = {1_200: 3.0, 18_000: 1.0}
"""What release 0.1.0 found in this simulation, with the heavy model at `standard`: the mean of five seeds."""

Runs = list[dict[str, float]]


def measure(repositories, quick: bool) -> Result:
    sizes, seeds = ((300,), 1) if quick else (SIZES, SEEDS)
    runs = {(shape, tier, lines): trials(shape, lines, tier, seeds) for shape, tier in CASES for lines in sizes}
    return summary(runs)


def trials(shape: str, lines: int, tier: str, seeds: int) -> Runs:
    command = [sys.executable, "-m", "benchmarks.harness.simulation", shape, str(lines), tier, str(seeds)]
    printed = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    return [json.loads(line) for line in printed.splitlines()]


def summary(runs: dict[tuple[str, str, int], Runs]) -> Result:
    everything = [run for its_runs in runs.values() for run in its_runs]
    resumed = [run for run in everything if not run["complete"]]
    verdicts = [
        verdict(
            f"{lines:,} lines, {shape}, under the default cap",
            "complete",
            _tally(its, "complete"),
            _all(its, "complete"),
        )
        for shape, lines in (("light", 18_000), ("heavy", 1_200))
        if (its := runs.get((shape, "standard", lines)))
    ]
    for lines, released in RELEASED_FINDINGS.items():
        if its := runs.get(("heavy", "standard", lines)):
            found, target = _mean(its, "findings"), f"twice the {released:g} of 0.1.0"
            verdicts.append(verdict(f"Findings, {lines:,} lines, heavy", target, f"{found:.1f}", found >= 2 * released))
    finishes = sum(run["finished"] for run in resumed) >= 0.9 * len(resumed)
    verdicts += [
        verdict("The printed resume finishes the audit", "9 in 10", _tally(resumed, "finished"), finishes),
        verdict(
            "The cap holds, resumes included",
            "always",
            _tally(everything, "within_cap"),
            _all(everything, "within_cap"),
        ),
    ]
    headings = ["Model", "Tier", "Lines", "Bill", "Complete", "Read", "Hunters", "Cut short", "Findings"]
    rows = (
        [
            shape,
            f"`{tier}`",
            f"{lines:,}",
            f"${_mean(its, 'bill_usd'):.2f}",
            _tally(its, "complete"),
            f"{_mean(its, 'read'):.0f}%",
            *(f"{_mean(its, figure):.1f}" for figure in ("hunters", "cut_short", "findings")),
            _tally(its, "finished"),
            f"${_mean(its, 'total_usd'):.2f}",
        ]
        for (shape, tier, lines), its in runs.items()
    )
    return Result(
        table=table([*headings, "Complete after one resume", "Bill by then"], rows, words=2), verdicts=verdicts
    )


def _mean(runs: Runs, figure: str) -> float:
    return mean(run[figure] for run in runs)


def _all(runs: Runs, fact: str) -> bool:
    return all(run[fact] for run in runs)


def _tally(runs: Runs, fact: str) -> str:
    return f"{sum(run[fact] for run in runs)} of {len(runs)}"
