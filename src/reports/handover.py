"""What a report for a client or a contest has beside its findings. The page and the Markdown file both draw on it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import NamedTuple

from ..findings import Finding, Severity
from .escapes import one_line
from .report import Coverage, FileCoverage, Report
from .wording import count

_MOST_FILES = 40
_MOST_FOLDERS = 15


class ScopeRow(NamedTuple):
    """A file in scope, or a folder of them."""

    path: str
    files: int
    lines: int
    lines_read: int

    @property
    def share_read(self) -> str:
        return f"{100 * self.lines_read // self.lines if self.lines else 100}%"


def numbered(findings: Sequence[Finding]) -> Iterator[tuple[str, Finding]]:
    """Each with its number, such as H-01. A number holds within one report; only the id holds across reports."""
    seen = Counter[Severity]()
    for finding in findings:
        seen[finding.severity] += 1
        yield f"{finding.severity[0].upper()}-{seen[finding.severity]:02}", finding


def started(report: Report) -> str:
    return f"{report.started_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def scope(report: Report) -> str:
    coverage = report.coverage
    within = f" of {one_line(report.prefix)}" if report.prefix else ""
    changed = f", changed since {one_line(report.diff)}" if report.diff else ""
    return f"{count(coverage.lines, 'line')} in {count(len(coverage.files), 'file')}{within}{changed}"


def scope_rows(coverage: Coverage) -> list[ScopeRow]:
    """Every file if there are few. Otherwise folders, as deep as keeps the table short."""
    rows = _by_folder(coverage, depth=None)
    if len(rows) <= _MOST_FILES:
        return rows
    choices = (_by_folder(coverage, depth) for depth in (3, 2))
    return next((rows for rows in choices if len(rows) <= _MOST_FOLDERS), None) or _by_folder(coverage, depth=1)


def unread(coverage: Coverage) -> list[tuple[str, str]]:
    """Each file that was not read whole, with the lines that were not."""
    return [
        (one_line(path), _unread_lines(file))
        for path, file in sorted(coverage.files.items())
        if file.lines_read < file.lines
    ]


def _by_folder(coverage: Coverage, depth: int | None) -> list[ScopeRow]:
    groups = defaultdict(list)
    for path, file in coverage.files.items():
        folders = path.split("/")[:-1]
        # A folder's own files are told apart from those of the folders in it, which have their own rows.
        name = path if depth is None else "/".join([*folders[:depth], "" if len(folders) >= depth else "*"])
        groups[one_line(name)].append(file)
    return [
        ScopeRow(name, len(files), sum(file.lines for file in files), sum(file.lines_read for file in files))
        for name, files in sorted(groups.items())
    ]


def _unread_lines(file: FileCoverage) -> str:
    ranges = ", ".join(f"{start}-{end}" if end > start else str(start) for start, end in file.unread)
    return ranges or count(file.lines - file.lines_read, "line")
