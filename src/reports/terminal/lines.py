"""Styled lines. Everything for the terminal is printed here, so nothing is parsed as markup or left unescaped."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from ...common.visible import visible
from ..escapes import plain

Line = Sequence[tuple[str, str]]
"""Pieces of text, each with a Rich style."""

BLANK: Line = ()
MAX_WIDTH = 120
_SEGMENTS_PER_WRITE = 1_000


def print_lines(lines: Iterable[Line], console: Console) -> None:
    """Rich neither wraps nor crops them: a break of its choosing could start a line with a CI command."""
    segments = []
    for line in lines:
        segments += [Segment(plain(text), Style.parse(style) if style else None) for text, style in line]
        segments.append(Segment.line())
        if len(segments) > _SEGMENTS_PER_WRITE:
            console.print(Segments(segments), crop=False, end="")
            segments = []
    console.print(Segments(segments), crop=False, end="")


def wrapped(text: str, width: int, lead: str = "", style: str = "", lead_style: str = "dim") -> Iterator[Line]:
    """`text` as a paragraph that hangs from `lead`."""
    room = max(20, min(width, MAX_WIDTH) - len(lead))
    for paragraph in visible(text.replace("\r\n", "\n")).strip().split("\n"):
        for line in textwrap.wrap(paragraph, room, break_long_words=False, break_on_hyphens=False):
            yield [(lead, lead_style), (line, style)]
            lead = " " * len(lead)
