"""Everything that is known about a repository before a model is asked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..common.lines import Lines, LineSet
from .blame import blame
from .fingerprints import Fingerprints
from .index import Index, build_index
from .leads import Lead, find_leads, read_sarif
from .repository import Scope, Snapshot, take_snapshot
from .touched import touched


@dataclass(frozen=True, eq=False)
class Workspace:
    """Shared by all lanes, and never changed by one."""

    snapshot: Snapshot
    index: Index
    leads: Sequence[Lead]

    @cached_property
    def scope(self) -> frozenset[str]:
        return frozenset(source.path for source in self.snapshot.in_scope)

    @cached_property
    def fingerprints(self) -> Fingerprints:
        return Fingerprints(self.snapshot, self.index)


def open_workspace(repo: Path, scope: Scope | None = None, sarif: Sequence[Path] = ()) -> Workspace:
    """Raises `SetupError` for a repository that cannot be read or has nothing in scope."""
    snapshot = take_snapshot(repo, scope)
    return workspace_of(snapshot, read_sarif(sarif, snapshot).leads)


def workspace_of(snapshot: Snapshot, outside_leads: Sequence[Lead]) -> Workspace:
    index = build_index(snapshot)
    if not snapshot.changes and not snapshot.moves:
        return Workspace(snapshot, index, [*find_leads(snapshot.unmasked, index), *outside_leads])
    snapshot, leads = blame(snapshot, index)
    return Workspace(snapshot, index, [*leads, *_touched_leads(snapshot, index, outside_leads)])


def _touched_leads(snapshot: Snapshot, index: Index, leads: Iterable[Lead]) -> list[Lead]:
    """Of another analyzer's leads, only those in code that the change touches."""
    changed = LineSet(lines for change in snapshot.changes.values() for lines in touched(change, index))
    return [lead for lead in leads if changed.count(Lines(lead.path, lead.start_line, lead.end_line))]
