"""Quoted source among its neighbours, highlighted line by line."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import chain, takewhile
from pathlib import PurePosixPath
from textwrap import dedent
from typing import NamedTuple

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name

from ...common.visible import visible
from ...findings import Excerpt, Finding, Location
from ..wording import clip

# Lexers are backtracking regular expressions, so the repository gets a choice of few, and they get little text.
_MAX_CHARS = 4_000
_NEIGHBOUR_CHARS = 300
_MOST_COLOURED = 300
"""Of a page's quotes, the most severe first. Colouring takes some milliseconds each."""
# A long line is better wrapped after one of these than inside a name.
_PUNCTUATION = re.compile(r'<span class="[po]">[^<]*[(,.=]</span>')
_SUFFIXES = {
    "bash": "sh bash",
    "c": "c h",
    "cpp": "cc cpp cxx hpp",
    "csharp": "cs",
    "go": "go",
    "html": "html htm jinja j2 vue xml",
    "java": "java",
    "javascript": "js jsx mjs cjs json",
    "php": "php",
    "python": "py pyi vy",
    "ruby": "rb",
    "rust": "rs cairo move",
    "solidity": "sol",
    "toml": "toml",
    "typescript": "ts tsx mts cts",
    "yaml": "yml yaml",
}
_LANGUAGES = {f".{suffix}": language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


class SourceLine(NamedTuple):
    number: int
    html: Markup
    distance: int
    """From the quoted lines, which are at 0."""


class Sources:
    """The lines of source that the run kept, from which each location is shown among its neighbours."""

    def __init__(self, excerpts: Iterable[Excerpt], findings: Iterable[Finding]) -> None:
        self._lines = {
            (excerpt.path, number): line
            for excerpt in excerpts
            for number, line in enumerate(excerpt.lines, excerpt.start_line)
        }
        self._shown = 0
        # A line is shown as the report quotes it, also beside another finding.
        for finding in findings:
            for location in chain.from_iterable(each.locations for each in (finding, *finding.duplicates)):
                quoted = location.quote.split("\n") if location.quote else []
                for number, line in enumerate(quoted, location.start_line):
                    if (location.path, number) in self._lines:
                        self._lines[location.path, number] = line

    def around(self, location: Location, reach: int) -> list[SourceLine]:
        """The quote, with up to `reach` lines on each side."""
        start, quote = location.start_line, clip((location.quote or "").rstrip(), _MAX_CHARS).split("\n")
        end = start + len(quote) - 1
        before = self._neighbours(location.path, range(start - 1, start - reach - 1, -1))[::-1]
        after = self._neighbours(location.path, range(end + 1, end + reach + 1)) if end == location.end_line else []
        lines = dedent(visible("\n".join([*before, *quote, *after]))).split("\n")
        # Apart, since the lines before may begin inside a string and would then miscolour the rest.
        parts = lines[: len(before)], lines[len(before) :]
        self._shown += 1
        language = _LANGUAGES.get(PurePosixPath(location.path).suffix.lower())
        if language and self._shown <= _MOST_COLOURED:
            coloured = [line for part in parts if part for line in _highlighted(language, tuple(part))]
        else:
            coloured = list(map(escape, lines))
        return [
            SourceLine(number, line, max(0, start - number, number - end))
            for number, line in enumerate(coloured, start - len(before))
        ]

    def _neighbours(self, path: str, numbers: range) -> list[str]:
        known = takewhile(lambda number: (path, number) in self._lines, numbers)
        lines = [clip(self._lines[path, number], _NEIGHBOUR_CHARS) for number in known]
        while lines and not lines[-1].strip():
            lines.pop()
        return lines


@lru_cache(maxsize=16)  # Merged duplicates mostly quote the same lines.
def _highlighted(language: str, lines: tuple[str, ...]) -> list[Markup]:
    html = highlight("".join(f"{line}\n" for line in lines), _lexer(language), _formatter())
    html = _PUNCTUATION.sub(r"\g<0><wbr>", html)
    return list(map(Markup, html.removesuffix("\n").split("\n")))


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False, startinline=True)


@cache
def _formatter() -> "HtmlFormatter[str]":
    return HtmlFormatter(nowrap=True)
