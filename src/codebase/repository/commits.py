"""What the history says about a change: why it was made, and why the lines that it removes were once added."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from ..secrets import mask
from .changes import Change
from .git import Git, GitError

MAX_COMMITS = 20
MAX_MESSAGE_CHARS = 600
MAX_BLAMED_FILES = 40
MAX_BLAMED_REMOVALS = 50
BLAME_S = 10
"""Blame can be slow in a long history, and the audit does without the rest."""

_BLAMED = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+) \d+$", re.MULTILINE)


class Commit(NamedTuple):
    id: str
    message: str
    path: str = ""
    """For a commit that added lines which are now removed: their file."""
    before: int = 0
    """The `before` of the first such removal."""


def commits_behind(git: Git, base: str, changes: Mapping[str, Change], moves: Mapping[str, str]) -> list[Commit]:
    """The change's own commits, the newest first, and then those that it undoes. What git cannot say is left out."""
    commits: list[Commit] = []
    deadline = time.monotonic() + BLAME_S
    with suppress(GitError):
        commits += _described(git, f"--max-count={MAX_COMMITS}", "--no-merges", "HEAD", f"^{base}", "--", ".")
        # A shallow clone puts all older lines down to its first commit.
        is_shallow = git.query("rev-parse", "--is-shallow-repository").startswith(b"true")
        cut_off = git.query("rev-list", "--max-parents=0", base).decode().split() if is_shallow else []
        for change in [change for change in changes.values() if change.removed][:MAX_BLAMED_FILES]:
            with suppress(GitError):
                was = moves.get(change.path, change.path)
                origins = _origins(git, base, was, change) if time.monotonic() < deadline else {}
                if ids := [name for name in origins if name not in cut_off][:MAX_COMMITS]:
                    found = _described(git, "--no-walk=unsorted", *ids, "--")
                    commits += [one._replace(path=change.path, before=origins[one.id]) for one in found]
    return commits


def _described(git: Git, *revisions: str) -> list[Commit]:
    # Unlike `git log`, this never checks a signature with a program of the repository's choosing.
    records = git.query("rev-list", "--encoding=UTF-8", "--format=%B%x00", *revisions).decode(errors="replace")
    found = re.findall(r"commit ([0-9a-f]+)\n([^\0]*)\0", records)
    return [
        Commit(name, mask(message[: 10 * MAX_MESSAGE_CHARS]).strip()[:MAX_MESSAGE_CHARS]) for name, message in found
    ]


def _origins(git: Git, base: str, path: str, change: Change) -> dict[str, int]:
    """The commits that wrote the removed lines, each with the place of its first."""
    places = dict(_old_lines(change))
    ranges = [f"-L{lines.start},{lines.stop - 1}" for lines in places]
    options = "--incremental", "--no-textconv", "-w", "--no-ignore-revs-file"
    origins: dict[str, int] = {}
    for name, line in sorted(
        _BLAMED.findall(git.query("blame", *options, *ranges, base, "--", path)), key=lambda row: int(row[1])
    ):
        origins.setdefault(name.decode(), next((at for lines, at in places.items() if int(line) in lines), 1))
    return origins


def _old_lines(change: Change) -> Iterator[tuple[range, int]]:
    """Each removal's lines in the earlier version, and its `before`."""
    gone = 0
    for before, lines in change.removed[:MAX_BLAMED_REMOVALS]:
        start = before + gone - sum(added.size for added in change.added if added.start < before)
        yield range(start, start + len(lines)), before
        gone += len(lines)
