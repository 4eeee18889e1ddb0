"""The two files that a baseline is read from, and the one that it is written to."""

import json
import tomllib
from pathlib import Path

import tomli_w
from pydantic import Field, ValidationError

from ...codebase.repository import read_user_file
from ...common.errors import SetupError
from ...common.records import Record, Spec, explain
from ...findings import Finding
from ...reports.report import FORMAT_VERSION, Report
from .accepted import NO_REASON, Baseline
from .entry import Entry

BASELINE_VERSION = 1

_HEADER = """\
# Findings that `laneaudit audit --baseline` suppresses. Give each a reason, and delete those that you mean to fix.
# The other fields let an audit know a finding again after it has moved or been reworded.
"""
_ADVICE = "Give an audit's report.json, or a file written by `laneaudit baseline`."


class _BaselineFile(Spec):
    format_version: int = BASELINE_VERSION
    findings: list[Entry] = Field(default_factory=list)


class _ReportFile(Record):
    findings: list[Finding]
    suppressed: list[Finding] = Field(default_factory=list)


def read_baseline(path: Path | str) -> Baseline:
    """Read an earlier `report.json` or a baseline file. Raises a `SetupError` that says what is wrong with it."""
    text = read_user_file(path, "baseline")
    is_report = text.lstrip().startswith("{")
    try:
        document = json.loads(text) if is_report else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SetupError(
            f"The baseline {path} is not valid {'JSON' if is_report else 'TOML'}: {error}. {_ADVICE}"
        ) from None

    known = FORMAT_VERSION if is_report else BASELINE_VERSION
    if (version := document.get("format_version", known)) not in (known, str(known)):
        raise SetupError(
            f"The baseline {path} has format_version {version!r}, and this laneaudit reads {known}. "
            "Upgrade laneaudit, or write the baseline again."
        )
    try:
        if not is_report:
            return Baseline(entries=_BaselineFile.model_validate(document).findings)
        report = _ReportFile.model_validate(document)
    except ValidationError as error:
        raise SetupError(f"Cannot use the baseline {path}. {explain(error)} {_ADVICE}") from None
    return Baseline(entries=[_accept(finding) for finding in (*report.findings, *report.suppressed)])


def baseline_text(report: Report, earlier: Baseline | None = None) -> str:
    """A baseline file that accepts the report's findings, in force or suppressed.

    It keeps the reasons of `earlier`, and those of its entries that the report does not list as fixed.
    """
    new, accepted, absent = (earlier or Baseline()).apply([*report.findings, *report.suppressed])
    fixed = set(report.fixed)
    entries = [*map(_accept, (*new, *accepted)), *(entry for entry in absent if entry.id not in fixed)]
    entries.sort(key=lambda entry: (entry.path, entry.line, entry.id))
    tables = [f"[[findings]]\n{tomli_w.dumps(_fields(entry))}" for entry in entries]
    return "\n".join([f"{_HEADER}format_version = {BASELINE_VERSION}\n", *tables])


def _accept(finding: Finding) -> Entry:
    reason = finding.suppression or ""
    return Entry.of(finding).model_copy(update={"reason": "" if reason == NO_REASON else reason})


def _fields(entry: Entry) -> dict[str, object]:
    """The reason stands even when empty, as a prompt to give one."""
    return {"id": entry.id, "reason": "", **entry.model_dump(exclude_defaults=True, exclude={"anchored", "added"})}
