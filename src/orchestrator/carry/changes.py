"""How the source differs from that of an earlier audit, going by its passages alone."""

from functools import cached_property

from ...codebase.passages import Moves, Passages, read_passages
from ...codebase.repository import Revision
from ...codebase.workspace import Workspace
from ...common.collector import collector_paused
from ...common.errors import SetupError
from ...common.lines import Lines, LineSet
from ...reports.report import Report
from ..coverage.manifest import ScopeManifest

LEAST_SHARED = 1 / 4
"""Of its lines, how many must still be here for a run under another name to count as this repository's."""


class Changes:
    @collector_paused()
    def __init__(self, earlier: Passages, manifest: ScopeManifest, workspace: Workspace) -> None:
        before, now = read_passages(earlier), read_passages(manifest.passages or {})
        self.workspace, self.manifest = workspace, manifest
        self.unchanged = Moves.of_unchanged(before, now, workspace)
        self.settled = Moves.of_settled(before, now, workspace)

    @cached_property
    def unsettled(self) -> list[Lines]:
        return self.with_blank_lines(LineSet(self.settled)).missing_from(self.manifest.whole())

    def is_new(self, lines: Lines) -> bool:
        return not self._old.count(lines)

    @cached_property
    def _old(self) -> LineSet:
        return LineSet(self.unchanged)

    def with_blank_lines(self, lines: LineSet) -> LineSet:
        """Passages leave out the blank lines between them, and nobody should pay to have those read."""
        padded = LineSet()
        for path, start, end in lines:
            text = self.workspace.snapshot.sources[path].lines
            while start > 1 and not text[start - 2].strip():
                start -= 1
            while end < len(text) and not text[end].strip():
                end += 1
            padded.add(self.manifest.within([Lines(path, start, end)]))
        return padded


def require_same_repository(earlier: Report, revision: Revision | None, changes: Changes) -> None:
    """Raises `SetupError`. A checkout can have any name, so its remote counts first, and then its code."""
    snapshot, then = changes.workspace.snapshot, earlier.revision
    if then and revision and then.url and revision.url:
        theirs, ours = (f"{each.url}/{each.folder}".rstrip("/") for each in (then, revision))
        same = theirs.lower() == ours.lower()
    else:
        theirs, ours = earlier.repository, snapshot.root.name
        namesake = theirs == ours and not snapshot.sources.keys().isdisjoint(earlier.coverage.files)
        same = namesake or sum(lines.size for lines in changes.unchanged) >= LEAST_SHARED * earlier.coverage.lines
    if not same:
        raise SetupError(
            f"That run is of another repository: it audited {theirs!r}, and this is {ours!r}. Name a run of this one."
        )
