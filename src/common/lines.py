"""Sets of source lines: what a lane has in its context, and what coverage counts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Lines(NamedTuple):
    """Lines of one file, counted from 1, both ends included."""

    path: str
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start + 1


class LineSet:
    """Lines of many files, as one bit mask a file."""

    def __init__(self, ranges: Iterable[Lines] = ()) -> None:
        self._masks: dict[str, int] = {}
        self.add(ranges)

    def add(self, ranges: Iterable[Lines]) -> None:
        for lines in ranges:
            self._masks[lines.path] = self._masks.get(lines.path, 0) | _mask(lines)

    def remove(self, lines: Lines) -> None:
        self._masks[lines.path] = self._masks.get(lines.path, 0) & ~_mask(lines)

    def count(self, lines: Lines) -> int:
        """How many of `lines` are in the set."""
        return (self._masks.get(lines.path, 0) & _mask(lines)).bit_count()

    def missing(self, lines: Lines) -> list[Lines]:
        """The stretches of `lines` that are not in the set, in order."""
        return list(_stretches(lines.path, _mask(lines) & ~self._masks.get(lines.path, 0)))

    def missing_from(self, ranges: Iterable[Lines]) -> list[Lines]:
        return [stretch for lines in ranges for stretch in self.missing(lines)]

    def __iter__(self) -> Iterator[Lines]:
        for path, mask in self._masks.items():
            yield from _stretches(path, mask)


def _mask(lines: Lines) -> int:
    return ((1 << max(0, lines.size)) - 1) << lines.start


def _stretches(path: str, mask: int) -> Iterator[Lines]:
    while mask:
        lowest = mask & -mask
        # Adding the lowest bit carries through its run of ones, and stops one past the run's end.
        carried = mask + lowest
        yield Lines(path, lowest.bit_length() - 1, (carried & -carried).bit_length() - 2)
        mask &= carried
