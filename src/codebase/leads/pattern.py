"""The regular expressions of rules. RE2 runs them, so no text in a repository can make one slow."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import re2

Span = tuple[int, int]
"""Offsets in bytes: the first, and one past the last."""


class Pattern:
    """RE2 syntax, except that a space stands for any white space or none, and that line breaks and the
    indentation around them mean nothing. `^` and `$` match at every line. An empty pattern matches nothing."""

    def __init__(self, text: str) -> None:
        joined = "".join(line.strip() for line in text.split("\n"))
        self.expression = joined and "(?m)" + joined.replace(" ", r"\s*")

    def search(self, code: bytes) -> bool:
        return bool(self.expression) and self._regex.search(code) is not None

    def spans(self, code: bytes) -> Iterator[Span]:
        return (match.span() for match in self._regex.finditer(code)) if self.expression else iter(())

    @cached_property
    def _regex(self) -> Any:
        return re2.compile(self.expression.encode(), _options())


class PatternSet:
    def __init__(self, patterns: Iterable[Pattern]) -> None:
        self._set = re2.Set.SearchSet(_options())
        for pattern in patterns:
            self._set.Add(pattern.expression.encode())
        self._set.Compile()

    def occurring_in(self, code: bytes) -> list[int]:
        return sorted(self._set.Match(code) or ())


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # matching bytes makes for far smaller automata
    options.max_mem = 128 << 20
    options.never_capture = True
    options.log_errors = False
    return options
