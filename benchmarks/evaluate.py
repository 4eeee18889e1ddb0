"""Audits repositories whose flaws are labelled, and prints recall, precision, F2, dollars and time.

python benchmarks/evaluate.py LABELS REPOS [--model MODEL] [--tier TIER] [--max-usd X] [--out DIR]

LABELS holds a NAME.json in RealVuln's format for each checkout REPOS/NAME. docs/leads.md describes both.
No key is used, and nothing is spent, unless --model names a real model.
"""

import argparse
import json
import os
import tempfile
import time
from dataclasses import astuple, dataclass
from pathlib import Path

from laneaudit import SetupError, run_audit_sync

TOLERANCE_LINES = 10
ROW = "{:<24} {:>8} {:>8} {:>7} {:>6} {:>9} {:>5} {:>7} {:>7}"


@dataclass
class Score:
    labelled: int
    reported: int
    matched: int
    usd: float
    seconds: float

    def row(self, name):
        recall, precision = self.matched / max(1, self.labelled), self.matched / max(1, self.reported)
        f2 = 5 * precision * recall / (4 * precision + recall or 1)
        rates = (f"{value:.2f}" for value in (recall, precision, f2, self.usd))
        return ROW.format(name, self.labelled, self.reported, self.matched, *rates, f"{self.seconds:.1f}")


def is_match(finding, label):
    """RealVuln's rule: the same file, an accepted CWE, and within ten lines."""
    place, lines = finding.locations[0], label["location"]
    first = lines.get("start_line")
    last = lines.get("end_line") or first
    near = first is None or first - TOLERANCE_LINES <= place.start_line <= last + TOLERANCE_LINES
    return place.path == label["file"] and finding.cwe in label["acceptable_cwes"] and near


def count_matches(findings, labels):
    """Each label is used once, so a flaw that is reported twice costs precision."""
    left = list(labels)
    for finding in findings:
        if label := next((label for label in left if is_match(finding, label)), None):
            left.remove(label)
    return len(labels) - len(left)


def evaluate(labels_file, repo, **options):
    labels = [label for label in json.loads(labels_file.read_bytes())["findings"] if label["is_vulnerable"]]
    began = time.perf_counter()
    report = run_audit_sync(repo, **options)
    seconds = time.perf_counter() - began
    usd = report.cost_usd + report.unconfirmed_usd
    return Score(len(labels), len(report.findings), count_matches(report.findings, labels), usd, seconds), report


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("repos", type=Path)
    parser.add_argument("--model", default="offline")
    parser.add_argument("--tier", default="standard")
    parser.add_argument("--max-usd", type=float, help="the cap for each repository (default: the tier's)")
    parser.add_argument("--out", type=Path, help="where to keep the runs (default: a new temporary folder)")
    arguments = parser.parse_args()

    files = sorted(arguments.labels.glob("*.json"))
    if not files:
        parser.error(f"{arguments.labels} holds no NAME.json")
    if missing := [file.stem for file in files if not (arguments.repos / file.stem).is_dir()]:
        parser.error(f"{arguments.repos} has no checkout of {', '.join(missing)}")
    if arguments.model == "offline":
        for name in [name for name in os.environ if name.startswith("ANTHROPIC_") or name.upper().endswith("_PROXY")]:
            del os.environ[name]
    out = arguments.out or Path(tempfile.mkdtemp(prefix="laneaudit-evaluation-"))
    options = {"model": arguments.model, "tier": arguments.tier, "max_usd": arguments.max_usd}

    print(ROW.format("", "labelled", "reported", "matched", "recall", "precision", "F2", "dollars", "seconds"))
    scores = []
    for file in files:
        try:
            score, report = evaluate(file, arguments.repos / file.stem, out=out / file.stem, **options)
        except SetupError as error:
            parser.error(str(error))
        scores.append(score)
        print(score.row(file.stem), *([] if report.complete else ["INCOMPLETE:", *report.problems]), flush=True)
    print(Score(*map(sum, zip(*map(astuple, scores), strict=True))).row("all"))
    print(f"The runs are in {out}")


if __name__ == "__main__":
    main()
