"""A hidden last line in each post names its findings, so that the next push's review can leave them out."""

import hashlib
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

from ..findings import Finding
from ..reports.report import Report

_MARK = re.compile(r"(\w{10}):(\d):([\w,]*)")
# Only at the very end: quoted source, which a pull request's author writes, could hold such a line too.
_LAST_LINE = re.compile(r"^<!-- laneaudit ([\w:, ]*) -->\s*\Z", re.MULTILINE)
_MOST_LINES = 6
_LEAST_CHARS = 8


class Mark(NamedTuple):
    id: str
    rank: int
    lines: frozenset[str]
    """For each quoted line, a hash of it with its file, function and weakness. Another run may quote more or less."""

    @classmethod
    def of(cls, finding: Finding, folder: str) -> Self:
        lines = [
            _hash(folder + location.path, location.function, finding.cwe, code)
            for location in finding.locations[:1]
            for line in (location.quote or "").split("\n")
            if len(code := "".join(line.split())) >= _LEAST_CHARS
        ]
        return cls(_hash(folder, finding.id), finding.severity.rank, frozenset(lines[:_MOST_LINES]))

    def __str__(self) -> str:
        return f"{self.id}:{self.rank}:{','.join(sorted(self.lines))}"


def last_line(report: Report, findings: Iterable[Finding]) -> str:
    return f"<!-- laneaudit {' '.join(str(Mark.of(finding, report.prefix)) for finding in findings)} -->"


def unposted(report: Report, posts: Iterable[str]) -> list[Finding]:
    """The findings that no post has named, or only as less severe. A mark stands for one, so a twin is still new."""
    named = sorted(
        (
            Mark(id_, int(rank), frozenset(filter(None, lines.split(","))))
            for post in posts
            for line in _LAST_LINE.findall(post)
            for id_, rank, lines in _MARK.findall(line)
        ),
        key=lambda mark: -mark.rank,
    )
    marks = {mark.id: mark for mark in named}
    left = [(one, [Mark.of(each, report.prefix) for each in (one, *one.duplicates)]) for one in report.findings]
    likenesses: list[Callable[[Mark, Mark], bool]] = [
        lambda earlier, now: earlier.id == now.id,
        lambda earlier, now: not earlier.lines.isdisjoint(now.lines),
    ]
    for alike in likenesses:
        unmatched = []
        for finding, own in left:
            matches = (mark for mark in marks.values() if mark.rank <= finding.severity.rank)
            if match := next((mark for mark in matches if any(alike(mark, each) for each in own)), None):
                del marks[match.id]
            else:
                unmatched.append((finding, own))
        left = unmatched
    return [finding for finding, _ in left]


def _hash(*parts: str | None) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:10]
