"""One text file of the repository."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property


class Standing(StrEnum):
    IN_SCOPE = "in_scope"
    """Read, counted in coverage and reported on."""
    READABLE = "readable"
    """There to follow a call into."""
    IGNORED = "ignored"
    """Listed with its reason, and never shown."""


@dataclass(frozen=True)
class Source:
    path: str
    """Relative to the root, with forward slashes."""
    text: str = field(repr=False)
    """Decoded, with LF as its only line break."""
    standing: Standing = Standing.IN_SCOPE
    reason: str = ""
    """Why the file is not in scope."""
    dependency: bool = False

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def line_count(self) -> int:
        return self.text.count("\n") + (self.text[-1:] not in ("", "\n"))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


def split_lines(text: str) -> list[str]:
    """Lines as editors and parsers count them: `str.splitlines` would also break at a form feed or U+2028."""
    return text.removesuffix("\n").split("\n") if text else []
