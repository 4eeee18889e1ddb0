"""What there is to read, and how much of it lanes were shown."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from pydantic import Field

from ...codebase.leads import Imported, unscanned
from ...codebase.passages import Passages
from ...codebase.repository import CredentialFile, Snapshot, Source
from ...codebase.workspace import Workspace
from ...common.lines import Lines, LineSet
from ...common.records import Record
from ...reports.report import CarriedLines, Coverage, FileCoverage, Reading
from .extent import MAX_LINE_CHARS, characters, overlong_lines, to_audit


class FileFacts(NamedTuple):
    lines: int
    characters: int
    functions: list[tuple[str, int, int]]
    audited: list[tuple[int, int]]
    """The stretches that the other fields describe: as a rule, the whole file."""


class ScopeManifest(Record):
    """The scope as the journal stores it, so that a report can be rebuilt without the repository."""

    files: dict[str, FileFacts]
    fingerprints: dict[str, str]
    out_of_scope: dict[str, list[str]]
    ignored: dict[str, list[str]]
    unparsed: dict[str, str]
    unresolved_imports: list[str]
    warnings: list[str]
    unscanned: list[str] = Field(default_factory=list)
    dropped_leads: dict[str, list[str]] = Field(default_factory=dict)
    credential_files: list[CredentialFile] = Field(default_factory=list)
    passages: Passages | None = None

    @classmethod
    def of(cls, workspace: Workspace, imported: Imported, passages: Passages | None, *, offline: bool) -> Self:
        snapshot, index = workspace.snapshot, workspace.index
        overlong = [
            (f"{line.path}:{line.start}", f"a line of over {MAX_LINE_CHARS:,} characters")
            for source in snapshot.in_scope
            for line in overlong_lines(source)
        ]
        dropped = imported.dropped_from(workspace.leads)
        return cls(
            files={source.path: _facts(workspace, source) for source in snapshot.in_scope},
            fingerprints=dict(snapshot.fingerprints),
            out_of_scope=_by_reason([*snapshot.readable.items(), *overlong]),
            ignored=_by_reason(snapshot.ignored.items()),
            unparsed=dict(index.unparsed),
            unresolved_imports=list(index.unresolved_imports),
            warnings=[*snapshot.warnings, *_dropped_warning(dropped)],
            unscanned=unscanned(snapshot, workspace.leads) if offline else [],
            dropped_leads=dropped,
            credential_files=list(snapshot.credential_files),
            passages=passages,
        )

    @property
    def lines(self) -> int:
        return sum(facts.lines for facts in self.files.values())

    def whole(self, paths: Iterable[str] | None = None) -> list[Lines]:
        """Every line that is to be audited in these files, or in all."""
        return [
            Lines(path, *ends) for path in (self.files if paths is None else paths) for ends in self.files[path].audited
        ]

    def within(self, shown: Iterable[Lines]) -> Iterator[Lines]:
        """The parts of `shown` that are to be audited."""
        for path, start, end in shown:
            for first, last in self.files[path].audited if path in self.files else ():
                if first <= end and start <= last:
                    yield Lines(path, max(start, first), min(end, last))

    def changed_in(self, snapshot: Snapshot, read: Iterable[str]) -> list[str]:
        """What differs now, of the scope and of what lanes had `read`. A log written beside the code does not count."""
        matter = {*self.files, *read, *(source.path for source in snapshot.in_scope), *snapshot.changes}
        return [path for path in snapshot.differences(self.fingerprints) if path in matter]

    def coverage(self, read: LineSet, carried: Sequence[Reading], shown: Iterable[Lines]) -> Coverage:
        """`read` holds what was `carried`, and what was `shown` to this run's hunters, which counts as theirs."""
        seen, counted = dict.fromkeys(self.unscanned, LineSet()), LineSet(shown if carried else ())
        by_path, by_commit = Counter[str](), Counter[tuple[str | None, bool]]()
        for reading in carried:
            for stretch in reading.stretches():
                by_path[stretch.path] += (new := stretch.size - counted.count(stretch))
                by_commit[reading.commit, reading.dirty] += new
                counted.add([stretch])
        files = {
            path: _file_coverage(path, facts, seen.get(path, read), by_path[path]) for path, facts in self.files.items()
        }
        lines, lines_read = self.lines, sum(file.lines_read for file in files.values())
        functions = sum(file.functions for file in files.values())
        return Coverage(
            percent=percent(lines_read, lines),
            lines=lines,
            lines_read=lines_read,
            lines_carried=by_commit.total(),
            carried=[
                CarriedLines(commit=commit, dirty=dirty, lines=size)
                for (commit, dirty), size in by_commit.most_common()
                if size
            ],
            functions=functions,
            functions_read=functions - sum(len(file.unread_functions) for file in files.values()),
            files=files,
            out_of_scope=self.out_of_scope,
            ignored=self.ignored,
            unparsed=self.unparsed,
            unresolved_imports=self.unresolved_imports,
            unscanned=self.unscanned,
            dropped_leads=self.dropped_leads,
        )


def percent(part: int, whole: int) -> float:
    """Rounded down to a tenth, so that 100 means all."""
    return 1000 * part // whole / 10 if whole else 100


def _facts(workspace: Workspace, source: Source) -> FileFacts:
    audited = to_audit(workspace, [source])
    functions = [
        (function.qualified, function.start_line, function.end_line)
        for function in workspace.index.functions(source.path)
        if any(lines.start <= function.start_line and function.end_line <= lines.end for lines in audited)
    ]
    size = sum(lines.size for lines in audited)
    return FileFacts(size, characters(workspace, audited), functions, [(lines.start, lines.end) for lines in audited])


def _file_coverage(path: str, facts: FileFacts, read: LineSet, carried: int) -> FileCoverage:
    unread = [lines for ends in facts.audited for lines in read.missing(Lines(path, *ends))]
    return FileCoverage(
        lines=facts.lines,
        lines_read=facts.lines - sum(lines.size for lines in unread),
        lines_carried=carried,
        functions=len(facts.functions),
        unread=[(lines.start, lines.end) for lines in unread],
        unread_functions=[
            name
            for name, start, end in (facts.functions if unread else ())
            if any(lines.start <= end and start <= lines.end for lines in unread)
        ],
    )


def _dropped_warning(dropped: dict[str, list[str]]) -> list[str]:
    counts = ", ".join(f"{len(results):,} ({reason})" for reason, results in dropped.items())
    return [f"Results in --leads that are left out: {counts}."] if dropped else []


def _by_reason(reasons: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    paths = defaultdict(list)
    for path, reason in reasons:
        paths[reason].append(path)
    return dict(paths)
