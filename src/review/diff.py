"""Where audited lines stand in a pull request's diff. GitHub refuses a whole review for one comment outside it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from ..codebase.repository.source import split_lines
from ..findings import Location, Replacement

_HUNK = re.compile(r"@@ -\S+ \+(\d+)")


class Line(NamedTuple):
    hunk: int
    text: str


class Span(NamedTuple):
    """Lines of the head commit, within one hunk."""

    start: int
    end: int


class Suggestion(NamedTuple):
    span: Span
    lines: list[str]


@dataclass(frozen=True)
class FileDiff:
    shown: Mapping[int, Line]
    """The lines on the right of the diff, by their number in the head commit."""
    moved: Mapping[int, int] | None
    """The head commit's number for each audited line that it holds. None if that could not be found out."""

    def span(self, location: Location) -> Span | None:
        """The first stretch of `location` that the diff shows."""
        numbers = [number for number in self._in_head(location) if number in self.shown]
        together = [number for number in numbers if self.shown[number].hunk == self.shown[numbers[0]].hunk]
        return Span(together[0], together[-1]) if together else None

    def suggestion(self, replacements: Sequence[Replacement]) -> Suggestion | None:
        """All of the replacements as one change, or None: to apply a part of a patch could break the code."""
        parts = sorted(replacements, key=lambda part: part.start_line)
        first, last = parts[0].start_line, parts[-1].end_line
        if not self.moved or (start := self.moved.get(first, 0)) not in self.shown:
            return None
        shift = start - first
        for number in range(first, last + 1):
            line = self.shown.get(number + shift)
            if self.moved.get(number) != number + shift or not line or line.hunk != self.shown[start].hunk:
                return None
        lines = [self.shown[number + shift].text for number in range(first, last + 1)]
        for part in reversed(parts):
            lines[part.start_line - first : part.end_line - first + 1] = part.lines
        return Suggestion(Span(start, last + shift), lines)

    def _in_head(self, location: Location) -> list[int]:
        numbers = range(location.start_line, location.end_line + 1)
        if self.moved is not None:
            return [self.moved[number] for number in numbers if number in self.moved]
        quoted = zip(numbers, split_lines(location.quote or ""), strict=False)
        shown = [(number, text) for number, text in quoted if number in self.shown]
        return [number for number, _ in shown] if all(self.shown[at].text == text for at, text in shown) else []


def shown_lines(patch: str) -> dict[int, Line]:
    lines, hunk, number = {}, 0, 0
    for row in patch.split("\n"):
        if header := _HUNK.match(row):
            hunk, number = hunk + 1, int(header[1])
        elif row.startswith((" ", "+")):
            lines[number] = Line(hunk, row[1:].removesuffix("\r"))
            number += 1
    return lines


def moved_lines(audited: str, head: str) -> dict[int, int]:
    """A workflow audits the merge of a pull request with its base, where the same lines can have other numbers."""
    blocks = SequenceMatcher(None, split_lines(audited), split_lines(head)).get_matching_blocks()
    return {old + step: new + step for old, new, size in blocks for step in range(1, size + 1)}
