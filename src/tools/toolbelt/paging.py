"""Cutting a long text into pages that a coding agent's host shows whole."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...common.lines import Lines

PAGE_CHARS = 24_000
"""Hosts cut a command's output at about 30,000 characters, and a tool's at about 25,000 tokens."""

_NUMBERED = re.compile(r"(\d+)\+?\t")


@dataclass
class Sheet:
    text: str = ""
    shown: list[Lines] = field(default_factory=list)


def paginate(text: str, source: Sequence[Lines] = ()) -> list[Sheet]:
    """If `text` is the opening of `source`, each page also names the lines that it holds."""
    pages = [Sheet()]
    for row, lines in _rows(text, source):
        for start in range(0, len(row), PAGE_CHARS):
            piece = row[start : start + PAGE_CHARS]
            if len(pages[-1].text) + len(piece) > PAGE_CHARS:
                pages.append(Sheet())
            pages[-1].text += piece
        if lines:
            shown = pages[-1].shown
            goes_on = shown and (shown[-1].path, shown[-1].end + 1) == (lines.path, lines.start)
            shown.append(lines._replace(start=shown.pop().start) if goes_on else lines)
    return pages


def _rows(text: str, source: Sequence[Lines]) -> Iterator[tuple[str, Lines | None]]:
    """A repository's text never starts a row of an opening, so a heading there is always ours."""
    ranges, rest = iter(source), None
    for row in text.split("\n"):
        lines = None
        if row.startswith("File "):
            rest = next(ranges, None)
        elif rest and (number := _NUMBERED.match(row)):
            # It stands for the lines above it too, where a repeated licence was left out.
            lines, rest = rest._replace(end=int(number[1])), rest._replace(start=int(number[1]) + 1)
        yield f"{row}\n", lines
