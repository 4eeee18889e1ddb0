"""Writing a tool's result: bounded, numbered, and with a record of the source lines that it holds.

Text from the repository never starts a line of a result. It follows a line number or an indent, and cannot
break the line, so it cannot pass for our own words.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import TypeVar

from pydantic import NonNegativeInt

from ...codebase.repository import Change, Source, Standing
from ...common.errors import ToolError
from ...common.lines import Lines
from ...common.visible import unbroken, visible
from ..context import ToolContext

T = TypeVar("T")
Offset = NonNegativeInt | None

# Both are passed by the last item at most, which leaves them well under the limit on a tool's result.
CODE_CHARS = 24_000
LIST_CHARS = 10_000

LINE_CHARS = 240
REMARK_CHARS = 1_200
_MARGIN_CHARS = 6
POINTER_LINES = 60
"""A shorter stretch is shown again: the lane wants to look at it, and a pointer would save little."""


class Page:
    """A result in the making. `room` is how many characters it still has."""

    def __init__(self, context: ToolContext, room: int = LIST_CHARS) -> None:
        self.context = context
        self.room = room
        self._rows: list[str] = []

    def __str__(self) -> str:
        return "\n".join(self._rows)

    def say(self, text: str) -> None:
        """Add one line of our own, which may hold names from the repository."""
        self.add(remark(text))

    def add(self, rows: str) -> None:
        """Add text that is already safe to show."""
        self._rows.append(rows)
        self.room -= len(rows) + 1

    def each(
        self, items: Sequence[T], write: Callable[[T], None], offset: Offset = None, again: str = "repeat"
    ) -> None:
        """Write the items from `offset` on while there is room, then say how to get the rest."""
        offset = offset or 0
        if offset and offset >= len(items):
            raise ToolError(f"There are only {len(items)} entries. Lower `offset`.")
        for position in range(offset, len(items)):
            if self.room <= 0 and position > offset:
                self.say(f"[{len(items) - position} more: {again} with offset={position}]")
                return
            write(items[position])

    def code(self, source: Source, start: int, end: int) -> int:
        """Show whole lines while there is room, and return the first line that was left out."""
        line = start
        for known in self._known(Lines(source.path, start, end)):
            if (line := self._fresh(source, line, known.start - 1)) < known.start:
                return line
            self.say(f"[lines {known.start}-{known.end} were shown earlier]")
            line = known.end + 1
        return self._fresh(source, line, end)

    def excerpt(self, source: Source, numbers: Iterable[int], hits: Mapping[int, int]) -> None:
        """Show single lines, long ones cut. `hits` maps each line to mark to the column that must be in view."""
        change = self._change(source)
        removals = dict(change.removed) if change else {}
        for number in numbers:
            line, text = Lines(source.path, number, number), source.lines[number - 1]
            if number not in hits and self.context.in_context.count(line):
                continue
            for row in removed_rows(removals.get(number, ()), room=2 * LINE_CHARS):
                self.add(row)
            column, text = len(visible(text[: hits.get(number, 0)])), visible(text)
            self.add(f"{number}{'>' * (number in hits)}\t{window(text, column)}")
            if len(text) <= LINE_CHARS:
                self.context.effects.shown.append(line)

    def _change(self, source: Source) -> Change | None:
        snapshot = self.context.workspace.snapshot
        return snapshot.changes.get(source.path) if snapshot.sources.get(source.path) is source else None

    def _known(self, lines: Lines) -> list[Lines]:
        """The long stretches of `lines` that the lane already has."""
        if self.context.in_context.count(lines) < POINTER_LINES:
            return []
        gaps = self.context.in_context.missing(lines)
        starts = [lines.start, *(gap.end + 1 for gap in gaps)]
        ends = [*(gap.start - 1 for gap in gaps), lines.end]
        stretches = (Lines(lines.path, start, end) for start, end in zip(starts, ends, strict=True))
        return [stretch for stretch in stretches if stretch.size >= POINTER_LINES]

    def _fresh(self, source: Source, start: int, end: int) -> int:
        change = self._change(source)
        lines = source.lines[start - 1 : min(end, start + self.room // _MARGIN_CHARS)]
        count = bisect_right(list(accumulate(len(text) + _MARGIN_CHARS for text in lines)), self.room)
        # Escapes and removed lines take room that the lengths do not tell.
        while count and len(rows := numbered(source, start, start + count - 1, change)) > self.room:
            count = count * 3 // 4
        if count:
            self.add(rows)
            self.context.effects.shown.append(Lines(source.path, start, start + count - 1))
        return start + count


def numbered(source: Source, start: int, end: int, change: Change | None = None) -> str:
    """Whole lines behind their numbers. With a change, `+` marks added lines and `-` the removed ones."""
    rows = [f"{number}\t{text}" for number, text in enumerate(source.lines[start - 1 : end], start)]
    if change:
        for added in change.added:
            for number in range(max(start, added.start), min(end, added.end) + 1):
                rows[number - start] = rows[number - start].replace("\t", "+\t", 1)
        last = end + 1 if end == source.line_count else end
        for removal in sorted(change.removed, reverse=True):
            if start <= removal.before <= last:
                at = removal.before - start
                rows[at:at] = removed_rows(removal.lines)
    return visible("\n".join(rows))


def removed_rows(lines: Sequence[str], room: int = CODE_CHARS // 4) -> list[str]:
    """Removed lines, cut so short that the line below them always fits a page too."""
    rows: list[str] = []
    for text in lines:
        row = f"-\t{window(visible(text))}"
        if (room := room - len(row) - 1) < 0:
            return [*rows, f"[{len(lines) - len(rows)} more removed lines: read_file with before_change=true]"]
        rows.append(row)
    return rows


def window(text: str, column: int = 0) -> str:
    """A line, or of a long one the part around `column`, with the cuts marked."""
    if len(text) <= LINE_CHARS:
        return text
    start = max(0, min(column - LINE_CHARS // 3, len(text) - LINE_CHARS))
    end = start + LINE_CHARS
    return f"{'…' * (start > 0)}{text[start:end]}{'…' * (end < len(text))} [columns {start + 1}-{end} of {len(text)}]"


def remark(text: str) -> str:
    """`text` as one line of bounded length."""
    return cut(unbroken(text[: REMARK_CHARS + 1]), REMARK_CHARS)


def cut(text: str, most: int = LINE_CHARS) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def standing(source: Source) -> str:
    return "" if source.standing is Standing.IN_SCOPE else " (not in scope)"


def counted(count: int, noun: str) -> str:
    """With no thousands separator, since a model sends a line count back as an argument."""
    return f"{count} {noun}{'s' * (count != 1)}"
