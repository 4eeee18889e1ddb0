"""Everything that is known about a repository before a model is asked."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ..common.lines import Lines, LineSet
from .blame import blame
from .fingerprints import Fingerprints
from .index import Index, build_index
from .leads import Lead, find_leads, read_sarif, scan_ahead
from .repository import Scope, Snapshot, take_snapshot
from .touched import touched


@dataclass(frozen=True, eq=False)
class Workspace:
    """Shared by all lanes, and never changed by one."""

    snapshot: Snapshot
    index: Index
    find_leads: Callable[[], Sequence[Lead]]

    @cached_property
    def leads(self) -> Sequence[Lead]:
        return self.find_leads()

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


def workspace_of(snapshot: Snapshot, outside_leads: Sequence[Lead], *, lazy_leads: bool = False) -> Workspace:
    """`lazy_leads` is for a process that makes one tool call, which seldom needs them."""
    if snapshot.changes or snapshot.moves:
        index = build_index(snapshot)
        snapshot, blamed = blame(snapshot, index)
        return Workspace(snapshot, index, lambda: [*blamed, *_touched_leads(snapshot, index, outside_leads)])
    index = build_index(snapshot, ahead=[] if lazy_leads else [scan_ahead(snapshot)])
    find = cache(lambda: [*find_leads(snapshot.unmasked, index), *outside_leads])
    if not lazy_leads:
        find()
    return Workspace(snapshot, index, find)


def _touched_leads(snapshot: Snapshot, index: Index, leads: Iterable[Lead]) -> list[Lead]:
    """Of another analyzer's leads, only those in code that the change touches."""
    changed = LineSet(lines for change in snapshot.changes.values() for lines in touched(change, index))
    return [lead for lead in leads if changed.count(Lines(lead.path, lead.start_line, lead.end_line))]
