"""What the default cap buys from models that think for different lengths, and whether the printed resume finishes."""

import json
import subprocess
import sys
from statistics import mean

from ..harness.inputs import Inputs
from ..harness.page import ROOT
from ..harness.result import Result, table, uphold

SIZES = 1_200, 18_000, 54_000
CASES = [(shape, "standard") for shape in ("brisk", "light", "heavy")] + [("heavy", "quick")]
SEEDS = 10

Runs = list[dict[str, float]]


def measure(inputs: Inputs, quick: bool) -> Result:
    cases, sizes, seeds = (CASES[-1:], (300,), 1) if quick else (CASES, SIZES, SEEDS)
    runs = {(shape, tier, lines): trials(shape, lines, tier, seeds) for shape, tier in cases for lines in sizes}
    uphold({"the cap held": all(run["within_cap"] for its in runs.values() for run in its)}, "With resumes")
    return summary(runs)


def trials(shape: str, lines: int, tier: str, seeds: int) -> Runs:
    command = [sys.executable, "-m", "benchmarks.harness.simulation", shape, str(lines), tier, str(seeds)]
    printed = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    return [json.loads(line) for line in printed.splitlines()]


def summary(runs: dict[tuple[str, str, int], Runs]) -> Result:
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
    return Result(table=table([*headings, "Complete after one resume", "Bill by then"], rows, words=2))


def _mean(runs: Runs, figure: str) -> float:
    return mean(run[figure] for run in runs)


def _tally(runs: Runs, fact: str) -> str:
    return f"{sum(run[fact] for run in runs)} of {len(runs)}"
