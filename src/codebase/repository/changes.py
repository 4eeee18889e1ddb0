"""The lines that were added to a file and removed from it, and the files that moved."""

import hashlib
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ...common.lines import Lines
from .git import Git
from .kinds import suffix_of
from .source import Source, split_lines

_HEADER = re.compile(rb"^(?:\+\+\+ b/new/(\d+)\n(?=@@ )|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)", re.MULTILINE)
_RENAME = re.compile(rb"^R\d+\told/old(\d+)/\w+\tnew/new(\d+)/", re.MULTILINE)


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

    def undo(self, lines: Sequence[str]) -> Iterator[str]:
        """The file's lines as they were, given those that it has now."""
        added = {number for _, start, end in self.added for number in range(start, end + 1)}
        removed = dict(self.removed)
        for number in range(1, len(lines) + 2):
            yield from removed.get(number, ())
            yield from () if number in added else lines[number - 1 : number]


def find_moves(git: Git, gone: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """For each `new` file that git takes for one that is `gone`, its earlier path. Another suffix makes other code."""
    if not gone or not new:
        return {}
    before, after = sorted(gone), sorted(new)
    with TemporaryDirectory(prefix="laneaudit-") as scratch:
        for side, paths, texts in (("old", before, gone), ("new", after, new)):
            for number, path in enumerate(paths):
                # Among files that are alike, git prefers the one of the same name.
                name = hashlib.sha256(posixpath.basename(path).encode()).hexdigest()
                Path(scratch, side, f"{side}{number}").mkdir(parents=True)
                Path(scratch, side, f"{side}{number}", name).write_bytes(texts[path].encode())
        pairs = ((after[int(to)], before[int(was)]) for was, to in _RENAME.findall(git.renames(Path(scratch))))
    return {path: was for path, was in pairs if suffix_of(path) == suffix_of(was)}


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
