"""What changed in a file since the merge base."""

from dataclasses import dataclass
from typing import NamedTuple

from ..lines import Lines


class Removal(NamedTuple):
    """Lines that are gone. They stood just above line `before` of the file as it is now."""

    before: int
    lines: list[str]


@dataclass(frozen=True)
class Change:
    path: str
    added: list[Lines]
    removed: list[Removal]
    deleted: bool = False
    """The whole file is gone: it has no `Source`, and its text is the one removal."""
