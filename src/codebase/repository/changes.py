"""The lines that were added to a file and removed from it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ...common.lines import Lines
from .git import Git
from .source import Source, split_lines

_HEADER = re.compile(rb"^(?:\+\+\+ b/new/(\d+)\n(?=@@ )|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)", re.MULTILINE)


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


def compare(git: Git, old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, Change]:
    """How each path's text differs. A path that one side lacks was added or deleted."""
    changes = {
        path: Change(path, [], [], deleted=path not in new)
        for path in sorted({*old, *new})
        if split_lines(old.get(path, "")) != split_lines(new.get(path, ""))
    }
    ordered = list(changes.values())
    before = [Source(path, old.get(path, "")).masked().lines for path in changes]
    with TemporaryDirectory(prefix="laneaudit-") as scratch:
        for side, texts in (("old", old), ("new", new)):
            Path(scratch, side).mkdir()
            for number, path in enumerate(changes):
                # The leading space keeps a line of source from ever reading as a header of the patch.
                text = "".join(f" {line}\n" for line in split_lines(texts.get(path, "")))
                Path(scratch, side, str(number)).write_bytes(text.encode())
        patch = git.compare(Path(scratch))
    for number, gone, start, count in _hunks(patch):
        change = ordered[number]
        if count:
            change.added.append(Lines(change.path, start, start + count - 1))
        if lines := before[number][gone]:
            change.removed.append(Removal(start if count else start + 1, lines))
    return changes


def _hunks(patch: bytes) -> Iterator[tuple[int, slice, int, int]]:
    """For each hunk: its file's number, the old lines that it drops, and the start and count of the new ones."""
    number = 0
    for header in _HEADER.finditer(patch):
        if header[1]:
            number = int(header[1])
        else:
            _, old_start, old_count, start, count = map(int, header.groups(b"1"))
            yield number, slice(old_start - 1, old_start - 1 + old_count), start, count
