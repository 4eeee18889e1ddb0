"""Which lines an audit is about: all of the files in scope, or under `--diff` what the change touches."""

from collections.abc import Iterable

from ..tools.index import Index
from ..tools.leads import Lead
from ..tools.lines import Lines, LineSet
from ..tools.repository import Snapshot, Source
from ..tools.touched import touched
from ..tools.workspace import Workspace

MARGIN_LINES = 40
"""Of context around a changed function, so that a small file is read whole."""


def to_audit(workspace: Workspace, files: Iterable[Source]) -> list[Lines]:
    audited = []
    for file in files:
        whole = Lines(file.path, 1, file.line_count)
        if change := workspace.snapshot.changes.get(file.path):
            around = (
                Lines(path, max(1, start - MARGIN_LINES), min(whole.end, end + MARGIN_LINES))
                for path, start, end in touched(change, workspace.index)
            )
            audited += list(LineSet(around))
        elif whole.size:
            audited.append(whole)
    return audited


def touched_leads(snapshot: Snapshot, index: Index, leads: Iterable[Lead]) -> list[Lead]:
    """Of another analyzer's leads, under `--diff`, only those in code that the change touches."""
    if not snapshot.changes:
        return list(leads)
    changed = LineSet(lines for change in snapshot.changes.values() for lines in touched(change, index))
    return [lead for lead in leads if changed.count(Lines(lead.path, lead.start_line, lead.end_line))]


def characters(workspace: Workspace, ranges: Iterable[Lines]) -> int:
    total = 0
    for lines in ranges:
        source = workspace.snapshot.source(lines.path)
        whole = lines.size == source.line_count
        total += len(source.text) if whole else lines.size + sum(map(len, source.lines[lines.start - 1 : lines.end]))
    return total
