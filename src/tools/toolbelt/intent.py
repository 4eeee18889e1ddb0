"""What the repository says that it is meant to do: its roles, invariants and known issues."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Set
from itertools import accumulate
from posixpath import dirname

from ...codebase.repository import Snapshot, Source
from ...common.listing import some
from .page import remark

INTENT_CHARS = 14_000
SECTION_CHARS = 5_000

_STATES_INTENT = re.compile(
    r"(^|/)(readme|spec(ification)?s?|security|threat[_-]?model|invariants?|known[_-]?issues)(\.(md|mdx|rst|txt|adoc))?$",
    re.IGNORECASE,
)
_DOCUMENT = re.compile(r"\.(md|mdx|markdown|rst|adoc)$", re.IGNORECASE)
_HEADING = re.compile(r"#{1,6} |={2,6} ")
_UNDERLINE = re.compile(r"([=~^-])\1{2,}\s*")
_BOILERPLATE = re.compile(r"licen[cs]e|contribut|report(ing)? (a )?(vulnerabilit|security)|sponsor", re.IGNORECASE)
_CUE = re.compile(
    r"invariant|known (issue|risk|limit|bug)|\broles?\b|trust|threat|attack|assum|privileg|permission|accept\w* risk"
    r"|security (model|consid)|design (choice|decision)|\b(must|should) (never|always|not|only)|can never|only the"
    r"|\bERC-?\d+|\bchains\b|off-chain|limitation",
    re.IGNORECASE,
)


def stated_intent(snapshot: Snapshot, scope: Set[str], room: int) -> Iterator[str]:
    """Rows of at most `room` characters: the sections that say most of it, from the documents above `scope`."""
    folders = {""} | {path[:end] for path in scope for end, letter in enumerate(path) if letter == "/"}
    near = [path for path in snapshot.sources if dirname(path) in folders or dirname(path) in ("doc", "docs")]
    documents = [snapshot.sources[path] for path in near if _STATES_INTENT.search(path)]
    chosen = []
    for _, path, start, rows in sorted(
        (each for file in documents for each in _sections(file)), key=lambda each: -each[0]
    ):
        if (size := sum(map(len, rows))) <= room:
            chosen.append((path, start, rows))
            room -= size
    if not chosen:
        return
    yield "What the repository says of itself. It shows what is intended, and excuses no flaw:"
    for path, _, rows in sorted(chosen):
        yield from (remark(f"From {path}"), *rows)
    if others := [path for path in near if _DOCUMENT.search(path)]:
        yield remark(f"Documents that read_file has whole: {some(others, 10)}")


def is_prose(path: str) -> bool:
    return bool(_DOCUMENT.search(path) or _STATES_INTENT.search(path))


def _sections(document: Source) -> Iterator[tuple[int, str, int, list[str]]]:
    """Each section that speaks of intent, with its weight. A cue in its heading, or in one above, counts most."""
    lines = document.lines
    starts = [
        number
        for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=False))
        if _HEADING.match(line) or (line.strip() and _UNDERLINE.fullmatch(below))
    ]
    cued_level = 0
    for start, end in zip([0, *starts], [*starts, len(lines)], strict=True):
        rows = [
            remark(f"  {number}: {line}") for number, line in enumerate(lines[start:end], start + 1) if line.strip()
        ]
        rows = rows[: bisect_right(list(accumulate(map(len, rows))), SECTION_CHARS)]
        if not rows or _BOILERPLATE.search(rows[0]):
            continue
        level = len(lines[start]) - len(lines[start].lstrip("#=")) or 1
        if not 0 < cued_level < level:
            cued_level = level if _CUE.search(rows[0]) else 0
        if weight := len({cue[0].lower() for cue in _CUE.finditer("\n".join(rows))}) + 10 * bool(cued_level):
            yield weight, document.path, start, rows
