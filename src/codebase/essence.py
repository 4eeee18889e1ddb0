"""A file's code without its comments and layout, so that only an edit of substance shows."""

import re
from typing import NamedTuple

from .parsing import language_of
from .repository import Source

# Whatever is in doubt stays: a comment that counts as code is harmless, and code that counts as a comment is not.
_HASH = r"(?:^|(?<=[ \t]))\#(?![!\[])[^\n{]{0,500}+$(?<!\\)"
_SLASHES = r"(?:^|(?<=[ \t]))//[^\n]*$|^[ \t]*+/\*(?:(?!/\*).)*?\*/"
_DOCSTRING = r'(?:\A|(?<=:\n))(?:\s*+\#[^\n]*+){0,100}+\s*+""".*?"""'
_COMMENTS = {"python": f"{_DOCSTRING}|{_HASH}", "ruby": _HASH, "php": f"{_HASH}|{_SLASHES}", None: _HASH}
_STRING = r"""(?<!\\)(?:"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')"""
_STRING_OR_SPACE = re.compile(rf"({_STRING})|\s+")


class Row(NamedTuple):
    """A line that holds code."""

    number: int
    text: str
    indent: int | None
    """None where it means nothing."""
    opened: int
    """How many more brackets it opens than it closes."""


def rows_of(source: Source) -> list[Row]:
    language = language_of(source.path, source.text)
    rows, depth = [], 0
    for number, line in enumerate(without_comments(source.text, language).split("\n"), 1):
        if text := line.strip():
            bare = _STRING_OR_SPACE.sub("", text)
            opened = sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))
            matters = language is None or (language == "python" and not depth)
            rows.append(Row(number, text, len(line) - len(line.lstrip()) if matters else None, opened))
            depth = max(0, depth + opened)
    return rows


def without_comments(text: str, language: str | None) -> str:
    """With every line where it was."""
    pattern = re.compile(f"(?P<comment>{_COMMENTS.get(language, _SLASHES)})|{_STRING}", re.MULTILINE | re.DOTALL)
    return pattern.sub(lambda found: "\n" * found[0].count("\n") if found["comment"] else found[0], text)


def essence(rows: list[Row]) -> str:
    """The same however the rows are wrapped, and however wide one level of indentation is."""
    levels = {indent: f"\n{level}" for level, indent in enumerate(sorted({row.indent or 0 for row in rows}))}
    return "".join(
        ("" if row.indent is None else levels[row.indent]) + _STRING_OR_SPACE.sub(r"\1", row.text) for row in rows
    )
