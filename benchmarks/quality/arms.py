"""The auditors that are compared. An arm is one run of one auditor over each case."""

import json
import subprocess
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from laneaudit import Finding, load_report
from laneaudit.common.run_files import JOURNAL_FILE
from laneaudit.lanes.entries import ConversationStarted, NoticeSent, Replied, SourceShown, ToolResult
from laneaudit.orchestrator.journal import SQLiteStore, entry_of

from .cases import Work

SHELL_CHARS = 30_000

PLAIN = (
    "Audit the files that scope.txt lists for security flaws, and report every one that you find, "
    'as JSON: {"findings": [{"title", "severity" (critical, high, medium, low or info), "place", "description"}]}.'
)


class Claim(BaseModel):
    """A finding of either auditor, in one form, so that the judge cannot tell whose it is."""

    title: str
    severity: str
    place: str
    description: str


class Claims(BaseModel):
    findings: list[Claim]


class Outcome(NamedTuple):
    claims: list[Claim]
    read: int
    written: int
    lanes: int = 1


def outcome_of(work: Work, arm: str, name: str) -> Outcome | None:
    run, plain = work.folder / "arms" / arm / name, work.folder / "arms" / arm / f"{name}.json"
    if run.is_dir():
        return _of_laneaudit(run, work.case(name))
    if not plain.is_file():
        return None
    log = plain.with_suffix(".log")
    calls = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    read, written = sum(call["read"] for call in calls), sum(call["written"] for call in calls)
    return Outcome(Claims.model_validate_json(plain.read_bytes()).findings, read, written + len(plain.read_text()))


def record_call(work: Work, arm: str, name: str, command: str, output: str) -> None:
    with work.file("arms", arm, f"{name}.log").open("a") as log:
        log.write(json.dumps({"written": len(command), "read": len(output)}) + "\n")


def shell(work: Work, arm: str, name: str, command: str) -> str:
    """A coding agent's own shell, with its characters counted."""
    done = subprocess.run(
        ["bash", "-c", command], cwd=work.case(name), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    output = done.stdout.decode(errors="replace")
    if len(output) > SHELL_CHARS:
        output = f"{output[: SHELL_CHARS - 100]}\n[Cut at {SHELL_CHARS} of {len(output)} characters.]\n"
    record_call(work, arm, name, command, output)
    return output


def _of_laneaudit(run: Path, case: Path) -> Outcome:
    report, read, written = load_report(run / "report.json"), 0, 0
    with closing(SQLiteStore(run / JOURNAL_FILE)) as store:
        for entry in map(entry_of, store.rows(after=0)):
            match entry:
                case ConversationStarted():
                    read += len(entry.shared) + len(entry.own)
                case SourceShown():
                    for path, start, end in entry.shown:
                        lines = (case / path).read_text(errors="replace").split("\n")[start - 1 : end]
                        read += sum(len(f"{number}\t{line}\n") for number, line in enumerate(lines, start))
                case ToolResult() | NoticeSent():
                    read += len(entry.text)
                case Replied():
                    written += len(entry.text) + sum(len(json.dumps(call.arguments)) for call in entry.calls)
    return Outcome(list(map(_claim, report.findings)), read, written, len(report.lanes))


def _claim(finding: Finding) -> Claim:
    """Only what the report prints for it counts: the reports that were merged into it give just their places."""
    places = [finding.locations[0], *(other.locations[0] for other in finding.duplicates)]
    return Claim(
        title=finding.title,
        severity=finding.severity,
        place=", ".join(dict.fromkeys(f"{place.path}:{place.start_line}" for place in places)),
        description=" ".join(filter(None, [finding.description, finding.attack_path, finding.impact])),
    )
