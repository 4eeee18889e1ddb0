"""A file as rules see it: its bytes, with the comments blanked out."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

from .pattern import Pattern, Span

_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_COMMENTED_LINE = Pattern(r"^[\x20\t]*(?:#|//|/?\*).*")


def without_commented_lines(source: bytes) -> bytes:
    """For where no syntax tree is at hand."""
    return Text(source, _COMMENTED_LINE.spans(source)).code


class Text:
    def __init__(self, source: bytes, comments: Iterable[Span]) -> None:
        code = bytearray(source)
        for start, end in comments:
            code[start:end] = source[start:end].translate(_BLANKS)
        self.code = bytes(code)

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def start_of(self, line: int) -> int:
        return self._line_starts[line - 1]

    def whole_lines(self, span: Span) -> Span:
        return self.start_of(self.line_at(span[0])), self.start_of(self.line_at(span[1] - 1) + 1) - 1

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.code.split(b"\n")), initial=0))
