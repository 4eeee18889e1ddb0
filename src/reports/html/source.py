"""Quoted source, highlighted line by line."""

from functools import cache
from pathlib import PurePosixPath

from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name

from ...common.visible import visible
from ...findings import Location
from ..wording import clip, quoted

# Lexers are backtracking regular expressions, so the repository gets a choice of few, and they get little text.
_MAX_CHARS = 4_000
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


def highlighted(location: Location) -> list[tuple[int, Markup]]:
    """The lines of the quote, each with its number."""
    text = visible(clip(quoted(location), _MAX_CHARS))
    language = _LANGUAGES.get(PurePosixPath(location.path).suffix.lower(), "text")
    lines = highlight(text, _lexer(language), _formatter()).removesuffix("\n").split("\n")
    return list(enumerate(map(Markup, lines), location.start_line))


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False, startinline=True)


@cache
def _formatter() -> "HtmlFormatter[str]":
    return HtmlFormatter(nowrap=True)
