"""Finding the lines that match a pattern, in time linear in the source whatever the pattern."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from threading import Lock
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import re2
from anyio.from_thread import check_cancelled

from ...codebase.repository import Snapshot, Source, Standing, is_code
from ...common.errors import ToolError
from .page import remark

BLOCK_CHARS = 1_000_000
BUNDLE_LINE_CHARS = 250
MAX_PROGRAM_SIZE = 5_000
"""Matching cannot be stopped within a block, and at its worst it takes a step for each byte and instruction."""


class Hit(NamedTuple):
    source: Source
    line: int
    column: int


def compile_pattern(pattern: str, *, literal: bool = False) -> Any:
    options = re2.Options()
    options.never_nl, options.never_capture, options.log_errors = True, True, False
    try:
        compiled = re2.compile(b"(?m)" + (re2.escape(pattern.encode()) if literal else pattern.encode()), options)
    except re2.error as error:
        raise ToolError(
            remark(
                f"Invalid pattern: {error.args[0].decode(errors='replace').replace('(?m)', '', 1)}. The syntax is "
                "RE2's, with no look-around or back-references. For plain text, use search_files."
            )
        ) from None
    if compiled.programsize > MAX_PROGRAM_SIZE:
        raise ToolError("The pattern is too large. Shorten it, or lower its repeat counts.")
    return compiled


@dataclass(frozen=True)
class Block:
    """Files joined into one buffer, since a call into RE2 costs as much as scanning a file does."""

    sources: Sequence[Source]
    text: bytes
    starts: Sequence[int]

    @classmethod
    def of(cls, sources: Sequence[Source]) -> Self:
        texts = [f"{source.text.removesuffix(chr(10))}\n".encode() for source in sources]
        return cls(sources, b"".join(texts), [0, *accumulate(map(len, texts))])

    def hits(self, pattern: Any, wanted: Callable[[str], bool]) -> Iterator[Hit]:
        text, position, counted_to, line = self.text, 0, 0, 1
        # The last line break is left out, or an empty match after it would be a line that is not there.
        while position < len(text) and (match := pattern.search(text, position, len(text) - 1)):
            at = match.start()
            file = bisect_right(self.starts, at) - 1
            if not wanted(self.sources[file].path):
                position = self.starts[file + 1]
                continue
            if counted_to <= self.starts[file]:
                counted_to, line = self.starts[file], 1
            line += text.count(b"\n", counted_to, at)
            column = len(text[text.rfind(b"\n", 0, at) + 1 : at].decode(errors="replace"))
            yield Hit(self.sources[file], line, column)
            counted_to, position = at, text.index(b"\n", at) + 1


class Corpus:
    """Some files, ready to be searched in order of their paths."""

    def __init__(self, sources: Iterable[Source]) -> None:
        groups: list[list[Source]] = []
        size = BLOCK_CHARS
        for source in sorted((source for source in sources if source.text), key=lambda source: source.path):
            if size >= BLOCK_CHARS:
                groups.append([])
                size = 0
            groups[-1].append(source)
            size += len(source.text)
        self._blocks = [Block.of(group) for group in groups]

    def hits(self, pattern: Any, wanted: Callable[[str], bool]) -> Iterator[Hit]:
        """One hit for each matching line of the wanted paths. To be run in a worker thread."""
        for block in self._blocks:
            check_cancelled()
            yield from block.hits(pattern, wanted)


_corpora: WeakKeyDictionary[Snapshot, list[Corpus]] = WeakKeyDictionary()
_building = Lock()


def corpora(snapshot: Snapshot) -> list[Corpus]:
    """The project's files in the order that matters: the scope first, code before the rest, bundles last."""
    # Built once for all lanes.
    with _building:
        if snapshot not in _corpora:
            _corpora[snapshot] = [
                Corpus(files) for _, files in groupby(sorted(snapshot.sources.values(), key=_rank), _rank)
            ]
        return _corpora[snapshot]


def is_bundle(source: Source) -> bool:
    return source.standing is not Standing.IN_SCOPE and len(source.text) > BUNDLE_LINE_CHARS * source.line_count


def _rank(source: Source) -> tuple[bool, bool, bool]:
    return is_bundle(source), source.standing is not Standing.IN_SCOPE, not is_code(source.path)
