"""Recall and precision on repositories whose flaws are labelled in RealVuln's format."""

import json
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path

from laneaudit import run_audit_sync

from ..harness.result import table

TOLERANCE_LINES = 10


@dataclass
class Score:
    labelled: int
    reported: int
    matched: int
    usd: float

    def row(self, name):
        recall, precision = self.matched / max(1, self.labelled), self.matched / max(1, self.reported)
        f2 = 5 * precision * recall / (4 * precision + recall or 1)
        rates = (f"{value:.2f}" for value in (recall, precision, f2))
        return [name, self.labelled, self.reported, self.matched, *rates, f"${self.usd:.2f}"]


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


def evaluate(cases: Iterable[tuple[Path, Path]], out: Path, **options: object) -> str:
    """Audit each checkout into a folder under `out`, and give the table of scores against its file of labels."""
    scores = {}
    for file, repo in cases:
        labels = [label for label in json.loads(file.read_bytes())["findings"] if label["is_vulnerable"]]
        report = run_audit_sync(repo, out=out / repo.name, **options)
        name, usd = repo.name + ", incomplete" * (not report.complete), report.cost_usd + report.unconfirmed_usd
        scores[name] = Score(len(labels), len(report.findings), count_matches(report.findings, labels), usd)
    total = Score(*map(sum, zip(*map(astuple, scores.values()), strict=True)))
    rows = [*(score.row(name) for name, score in scores.items()), total.row("All")]
    return table(["App", "Labelled", "Reported", "Matched", "Recall", "Precision", "F2", "Cost"], rows)
