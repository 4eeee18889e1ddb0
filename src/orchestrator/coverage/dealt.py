"""How much of the scope has been dealt to hunters, and how much of it one has finished."""

from collections.abc import Iterable, Sequence

from ...common.lines import Lines, LineSet
from ...lanes.spec import Assignment
from .manifest import ScopeManifest


class Dealt:
    def __init__(self, manifest: ScopeManifest) -> None:
        self._manifest = manifest
        self._lines, self._audited = LineSet(), LineSet()
        self._lines_left = manifest.lines
        self._characters_left: float = sum(facts.characters for facts in manifest.files.values())
        self._hunters = self._finished = 0
        self.depth: set[str] = set()
        """The hunters whose code all had a hunter already."""

    @property
    def characters_left(self) -> int:
        return max(1, round(self._characters_left)) if self._lines_left else 0

    def left(self) -> list[Lines]:
        """What no hunter has been given or has read."""
        return self._missing(self._manifest.whole())

    def characters(self, source: Iterable[Lines]) -> int:
        """About how long `source` is, going by the mean line of each file."""
        return round(self._characters(self._manifest.within(source)))

    def characters_missing(self, source: Iterable[Lines]) -> int:
        return round(self._characters(self._missing(source)))

    def is_audited(self, source: Iterable[Lines]) -> bool:
        """Whether hunters that were given all of it have finished."""
        return self._finished > 0 and not any(map(self._audited.missing, self._manifest.within(source)))

    def deal(self, hunter: Assignment) -> None:
        if self._hunters and not self._missing(hunter.source):
            self.depth.add(hunter.name)
        self._hunters += 1
        self.add(hunter.source)

    def add(self, source: Iterable[Lines]) -> None:
        for lines in source:
            new = self._missing([lines])
            self._lines.add(new)
            self._lines_left -= sum(each.size for each in new)
            self._characters_left -= self._characters(new)

    def carry(self, source: Sequence[Lines]) -> None:
        """An earlier audit has finished these lines."""
        self._finished += bool(source)
        self._audited.add(source)
        self.add(source)

    def take_back(self, source: Iterable[Lines]) -> None:
        for lines in self._manifest.within(source):
            self._lines.remove(lines)
            self._lines_left += lines.size
            self._characters_left += self._characters([lines])

    def finish(self, hunter: Assignment) -> None:
        self._finished += 1
        self._audited.add(hunter.source)

    def _missing(self, source: Iterable[Lines]) -> list[Lines]:
        return [stretch for lines in self._manifest.within(source) for stretch in self._lines.missing(lines)]

    def _characters(self, in_scope: Iterable[Lines]) -> float:
        files = self._manifest.files
        return sum(lines.size * files[lines.path].characters / files[lines.path].lines for lines in in_scope)
