"""Findings that were accepted earlier, and how to know them again."""

import tomllib
from collections.abc import Sequence
from pathlib import Path

import tomli_w

from ..lanes.spec import Spec
from ..tools.findings import Finding
from ..tools.repository import read_user_file
from ..tools.workspace import Workspace
from .report import Report


class Entry(Spec):
    id: str
    reason: str = "In the baseline."
    path: str = ""


class Baseline(Spec):
    format_version: int = 1
    findings: list[Entry] = []

    def anchor(self, workspace: Workspace) -> "Baseline":
        return self

    def apply(self, findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding], list[Entry]]:
        reasons = {entry.id: entry.reason for entry in self.findings}
        return (
            [f for f in findings if f.id not in reasons],
            [f.model_copy(update={"suppression": reasons[f.id]}) for f in findings if f.id in reasons],
            [entry for entry in self.findings if all(f.id != entry.id for f in findings)],
        )


def _of(report: Report) -> Baseline:
    found = [*report.findings, *report.suppressed]
    return Baseline(findings=[Entry(id=f.id, path=f.locations[0].path if f.locations else "") for f in found])


def read_baseline(path: Path | str) -> Baseline:
    text = read_user_file(path, "baseline")
    if text.lstrip().startswith("{"):
        return _of(Report.model_validate_json(text))
    return Baseline.model_validate(tomllib.loads(text))


def baseline_text(report: Report, earlier: Baseline | None = None) -> str:
    return tomli_w.dumps(_of(report).model_dump())
