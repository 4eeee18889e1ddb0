"""Which lines an audit is about: all of the files in scope, or under `--diff` what the change touches."""

from collections.abc import Iterable

from ...codebase.repository import Source
from ...codebase.touched import removal_sites, touched
from ...codebase.workspace import Workspace
from ...common.lines import Lines, LineSet

MARGIN_LINES = 40
"""Of context around a changed function, so that a small file is read whole."""

MAX_LINE_CHARS = 100_000
"""A longer line is embedded data, which would flood a context. It can still be searched and read in pieces."""


def to_audit(workspace: Workspace, files: Iterable[Source]) -> list[Lines]:
    audited = []
    for file in files:
        wanted = [Lines(file.path, 1, file.line_count)]
        if affected := _affected(workspace, file.path):
            wanted = list(
                LineSet(
                    Lines(path, max(1, start - MARGIN_LINES), min(file.line_count, end + MARGIN_LINES))
                    for path, start, end in affected
                )
            )
        too_long = LineSet(overlong_lines(file))
        audited += [stretch for lines in wanted for stretch in too_long.missing(lines)]
    return audited


def _affected(workspace: Workspace, path: str) -> list[Lines]:
    """What a change edits in the file, and where it makes a rule match from afar. Nothing if there is no change."""
    snapshot = workspace.snapshot
    if not snapshot.changes and not snapshot.moves:
        return []
    matched = [Lines(path, lead.start_line, lead.end_line) for lead in workspace.leads if lead.path == path]
    if not (change := snapshot.changes.get(path)):
        return matched
    return [*touched(change, workspace.index), *removal_sites(change), *matched]


def overlong_lines(file: Source) -> list[Lines]:
    if len(file.text) <= MAX_LINE_CHARS:
        return []
    return [Lines(file.path, n, n) for n, line in enumerate(file.lines, 1) if len(line) > MAX_LINE_CHARS]


def characters(workspace: Workspace, ranges: Iterable[Lines]) -> int:
    total = 0
    for lines in ranges:
        source = workspace.snapshot.source(lines.path)
        whole = lines.size == source.line_count
        total += len(source.text) if whole else lines.size + sum(map(len, source.lines[lines.start - 1 : lines.end]))
    return total
