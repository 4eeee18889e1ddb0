"""One text file of the repository."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

from ..secrets import Span, find_secrets, has_bare_values, mask_spans

UNCHANGED = "unchanged"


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
    """Decoded, with LF as its only line break and with its secrets masked. This is what a model may be shown."""
    standing: Standing = Standing.IN_SCOPE
    reason: str = ""
    """Why the file is not in scope."""
    dependency: bool = False
    original: str | None = field(default=None, repr=False)
    """The text before masking, if that changed it. It has the same lines, and must never be sent or shared."""

    @property
    def unchanged(self) -> bool:
        """It would be audited, but the audited change does not edit it."""
        return self.reason == UNCHANGED

    def masked(self) -> Self:
        return self.masked_at(find_secrets(self.text, bare_values=has_bare_values(self.path)))

    def masked_at(self, secrets: Sequence[Span]) -> Self:
        return replace(self, text=mask_spans(self.text, secrets), original=self.text) if secrets else self

    @cached_property
    def unmasked(self) -> Self:
        """The file as it was read, for what stays on this machine: rules, ids and patches."""
        return self if self.original is None else replace(self, text=self.original, original=None)

    @cached_property
    def masked_lines(self) -> frozenset[int]:
        """The lines, counted from 1, in which `text` differs from the file."""
        pairs = zip(self.lines, self.unmasked.lines, strict=True)
        return frozenset(number for number, (shown, real) in enumerate(pairs, 1) if shown != real)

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
