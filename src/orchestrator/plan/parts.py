"""Cutting the scope into parts that are worth reading together, the riskiest first."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from math import log2
from posixpath import dirname

from ...codebase.workspace import Workspace
from ...common.lines import Lines, LineSet
from ...lanes.presets.kinds import CONTRACTS, kind_of
from ..coverage.extent import characters

STRANGER_APPEAL = 0.5
"""A file with no tie to a part joins it only if it is over four times as risky as any that has one."""

MAX_MISSES = 20
MAX_SIBLINGS = 200


def cut(
    workspace: Workspace, ranges: Sequence[Lines], size: int, risk: Mapping[str, float], first: Iterable[Lines] = ()
) -> Iterator[list[Lines]]:
    """Parts of at most `size` characters. The lines that are also in `first` come first, unless one part takes all."""
    later = LineSet(first).missing_from(ranges)
    sooner = LineSet(later).missing_from(ranges)
    for group in (sooner, later) if sooner and characters(workspace, ranges) > size else (ranges,):
        yield from _parts(workspace, group, size, risk)


def _parts(
    workspace: Workspace, ranges: Iterable[Lines], size: int, risk: Mapping[str, float]
) -> Iterator[list[Lines]]:
    """Each grows from the riskiest file left, by risk and by ties to the part."""
    pieces = {piece: length for lines in ranges for piece, length in _split(workspace, lines, size)}
    # Contracts and application code get different presets, so they never share a part.
    families: defaultdict[bool, dict[Lines, int]] = defaultdict(dict)
    by_path, by_folder = defaultdict(list), defaultdict(list)
    for piece in sorted(pieces, key=lambda piece: (-risk[piece.path], piece)):
        families[kind_of(piece.path, workspace.snapshot) in CONTRACTS][piece] = pieces[piece]
        by_path[piece.path].append(piece)
        by_folder[dirname(piece.path)].append(piece)

    def grow(left: dict[Lines, int]) -> Iterator[Lines]:
        room, misses, ties, folders = size, 0, Counter[Lines](), set[str]()
        while left and misses < MAX_MISSES:
            stranger = next(islice(left, misses % len(left), None))
            appeal = {stranger: STRANGER_APPEAL} | {near: 1 + log2(1 + count) for near, count in ties.items()}
            piece = max(appeal, key=lambda piece: appeal[piece] * risk[piece.path])
            del ties[piece]
            if room < size and left[piece] > room:
                misses += 1
                continue
            room -= left.pop(piece)
            yield piece
            ties.update(near for path in _called_files(workspace, piece) for near in by_path[path] if near in left)
            if (folder := dirname(piece.path)) not in folders:
                folders.add(folder)
                ties.update(islice((near for near in by_folder[folder] if near in left), MAX_SIBLINGS))

    while remaining := [family for family in families.values() if family]:
        yield sorted(grow(max(remaining, key=lambda family: risk[next(iter(family)).path])))


def _split(workspace: Workspace, lines: Lines, size: int) -> Iterator[tuple[Lines, int]]:
    """Pieces of at most `size` characters with their lengths, cut ahead of a function where one is near."""
    if (length := characters(workspace, [lines])) <= size:
        yield lines, length
        return
    text = workspace.snapshot.source(lines.path).lines
    functions = {function.start_line for function in workspace.index.functions(lines.path)}
    start, length = lines.start, 0
    for number in range(lines.start, lines.end + 1):
        line = len(text[number - 1]) + 1
        if length and length + line > (size * 0.8 if number in functions else size):
            yield Lines(lines.path, start, number - 1), length
            start, length = number, 0
        length += line
    yield Lines(lines.path, start, lines.end), length


def _called_files(workspace: Workspace, piece: Lines) -> list[str]:
    """Each file once for an import and once for each function that calls into it."""
    index = workspace.index
    functions = (function for function in index.functions(piece.path) if piece.start <= function.line <= piece.end)
    called = ({edge.callee.path for edge in index.callees(each) if edge.certainty == "resolved"} for each in functions)
    return sorted([*index.imports(piece.path), *(path for paths in called for path in paths)])
