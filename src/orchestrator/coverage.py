"""What there is to read, and how much of it lanes were shown."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Self

from ..tools.findings import Record
from ..tools.lines import Lines, LineSet
from ..tools.repository import Snapshot
from ..tools.workspace import Workspace
from .report import Coverage, FileCoverage


class FileFacts(NamedTuple):
    lines: int
    characters: int
    functions: list[tuple[str, int, int]]


class Inventory(Record):
    """The scope as the journal stores it, so that a report can be rebuilt without the repository."""

    files: dict[str, FileFacts]
    fingerprints: dict[str, str]
    out_of_scope: dict[str, list[str]]
    ignored: dict[str, list[str]]
    unparsed: dict[str, str]
    unresolved_imports: list[str]
    warnings: list[str]

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        snapshot, index = workspace.snapshot, workspace.index
        files = {
            source.path: FileFacts(
                source.line_count,
                len(source.text),
                [
                    (function.qualified, function.start_line, function.end_line)
                    for function in index.functions(source.path)
                ],
            )
            for source in snapshot.in_scope
        }
        return cls(
            files=files,
            fingerprints=dict(snapshot.fingerprints),
            out_of_scope=_by_reason(snapshot.readable.items()),
            ignored=_by_reason(snapshot.ignored.items()),
            unparsed=dict(index.unparsed),
            unresolved_imports=list(index.unresolved_imports),
            warnings=snapshot.warnings,
        )

    @property
    def lines(self) -> int:
        return sum(facts.lines for facts in self.files.values())

    def whole(self, paths: Iterable[str] | None = None) -> list[Lines]:
        """Every line of these files, or of the scope."""
        return [
            Lines(p, 1, self.files[p].lines) for p in (self.files if paths is None else paths) if self.files[p].lines
        ]

    def changed_in(self, snapshot: Snapshot, read: Iterable[str]) -> list[str]:
        """What differs now, of the scope and of what lanes had `read`. A log written beside the code does not count."""
        matter = {*self.files, *read, *(source.path for source in snapshot.in_scope), *snapshot.changes}
        return [path for path in snapshot.differences(self.fingerprints) if path in matter]

    def coverage(self, read: LineSet) -> Coverage:
        files = {path: _file_coverage(path, facts, read) for path, facts in self.files.items()}
        lines, lines_read = self.lines, sum(file.lines_read for file in files.values())
        functions = sum(file.functions for file in files.values())
        return Coverage(
            percent=percent(lines_read, lines),
            lines=lines,
            lines_read=lines_read,
            functions=functions,
            functions_read=functions - sum(len(file.unread_functions) for file in files.values()),
            files=files,
            out_of_scope=self.out_of_scope,
            ignored=self.ignored,
            unparsed=self.unparsed,
            unresolved_imports=self.unresolved_imports,
        )


def percent(part: int, whole: int) -> float:
    """Rounded down to a tenth, so that 100 means all."""
    return 1000 * part // whole / 10 if whole else 100


def _file_coverage(path: str, facts: FileFacts, read: LineSet) -> FileCoverage:
    unread = read.missing(Lines(path, 1, facts.lines))
    return FileCoverage(
        lines=facts.lines,
        lines_read=facts.lines - sum(lines.size for lines in unread),
        functions=len(facts.functions),
        unread=[(lines.start, lines.end) for lines in unread],
        unread_functions=[
            name
            for name, start, end in (facts.functions if unread else ())
            if any(lines.start <= end and start <= lines.end for lines in unread)
        ],
    )


def _by_reason(reasons: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    paths = defaultdict(list)
    for path, reason in reasons:
        paths[reason].append(path)
    return dict(paths)
