"""What the user asked to have audited."""

from collections.abc import Callable, Iterable
from pathlib import Path

from pathspec import GitIgnoreSpec
from pydantic import Field

from ..findings import Record
from .text import read_user_file


class Scope(Record):
    include: list[str] = Field(default_factory=list)
    exclude: list[str] = Field(default_factory=list)
    paths: list[str] | None = None
    """The entries of a scope file."""
    diff: str | None = None


def matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    return GitIgnoreSpec.from_lines(glob.removeprefix("./") for glob in globs).match_file


def read_scope_file(path: Path | str) -> list[str]:
    return read_user_file(path, "scope file").split()
