"""The two files that a baseline is read from."""

import json
import tomllib
from pathlib import Path

from pydantic import Field, ValidationError

from ...codebase.leads.repeats import with_repeats_apart
from ...codebase.repository import read_user_file
from ...common.errors import SetupError
from ...common.records import Record, Spec, explain
from ...findings import Finding
from ...reports.report import FORMAT_VERSION
from .accepted import Baseline, Entry

BASELINE_VERSION = 2

_ADVICE = "Give an audit's report.json, or a file written by `laneaudit baseline`."


class _BaselineFile(Spec):
    format_version: int = BASELINE_VERSION
    findings: list[Entry] = Field(default_factory=list)


class _ReportFile(Record):
    findings: list[Finding]
    suppressed: list[Finding] = Field(default_factory=list)


def read_baseline(path: Path | str) -> Baseline:
    """Read an earlier `report.json` or a baseline file. Raises a `SetupError` that says what is wrong with it."""
    return parse_baseline(read_user_file(path, "baseline"), path)


def is_report(text: str) -> bool:
    return text.lstrip().startswith("{")


def parse_baseline(text: str, path: Path | str | None) -> Baseline:
    is_json = is_report(text)
    try:
        document = json.loads(text) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SetupError(
            f"The baseline {path} is not valid {'JSON' if is_json else 'TOML'}: {error}. {_ADVICE}"
        ) from None

    known = FORMAT_VERSION if is_json else BASELINE_VERSION
    if str(version := document.get("format_version", known)) not in map(str, range(1, known + 1)):
        raise SetupError(
            f"The baseline {path} has format_version {version!r}, and this laneaudit reads up to {known}. "
            "Upgrade laneaudit, or write the baseline again."
        )
    try:
        if not is_json:
            return Baseline(entries=_BaselineFile.model_validate(document).findings)
        report = _ReportFile.model_validate(document)
    except ValidationError as error:
        raise SetupError(f"Cannot use the baseline {path}. {explain(error)} {_ADVICE}") from None
    return Baseline(
        entries=[Entry.of(finding) for finding in (*with_repeats_apart(report.findings), *report.suppressed)]
    )
