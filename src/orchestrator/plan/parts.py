"""Cutting the scope into parts that are worth reading together, the riskiest first."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from posixpath import dirname

from ...lanes.presets import PRESETS
from ...tools.lines import Lines
from ...tools.workspace import Workspace
from ..extent import characters

LEAD_WEIGHTS = 16, 8, 4, 1, 0
"""By severity, the worst first. An entry point weighs 2."""

SIBLING_PULL = 2
MAX_MISSES = 20


def cut(workspace: Workspace, ranges: Iterable[Lines], size: int) -> Iterator[list[Lines]]:
    """Parts of at most `size` characters. Each grows from the riskiest file left, along its calls and its folder."""
    pieces = {piece: length for lines in ranges for piece, length in _split(workspace, lines, size)}
    risk = _risk(workspace)
    # Contracts and application code get different presets, so they never share a part.
    families: defaultdict[bool, dict[Lines, int]] = defaultdict(dict)
    for piece in sorted(pieces, key=lambda piece: (-risk[piece.path], piece)):
        families[PRESETS["reentrancy"].fits(piece.path)][piece] = pieces[piece]
    by_path, by_folder = defaultdict(list), defaultdict(list)
    for piece in sorted(pieces):
        by_path[piece.path].append(piece)
        by_folder[dirname(piece.path)].append(piece)

    while remaining := [family for family in families.values() if family]:
        left = max(remaining, key=lambda family: risk[next(iter(family)).path])
        part, room, misses = list[Lines](), size, 0
        pull, folders = Counter[Lines](), set[str]()
        while left and misses < MAX_MISSES:
            piece = max(pull, key=pull.__getitem__) if pull else next(islice(left, misses % len(left), None))
            del pull[piece]
            if part and left[piece] > room:
                misses += 1
                continue
            room -= left.pop(piece)
            part.append(piece)
            pull.update(near for path in _called_files(workspace, piece) for near in by_path[path] if near in left)
            if (folder := dirname(piece.path)) not in folders:
                folders.add(folder)
                siblings = islice((near for near in by_folder[folder] if near in left), 200)
                pull.update(dict.fromkeys(siblings, SIBLING_PULL))
        yield sorted(part)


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


def _risk(workspace: Workspace) -> defaultdict[str, float]:
    """Leads and entry points, discounted for size so that a long file does not lead by length alone."""
    weight = Counter[str]()
    for lead in workspace.leads:
        weight[lead.path] += LEAD_WEIGHTS[lead.severity.rank]
    for entry in workspace.index.entry_points:
        weight[entry.path] += 2
    risk = defaultdict[str, float](float)
    for source in workspace.snapshot.in_scope:
        is_code = bool(workspace.index.functions(source.path))
        risk[source.path] = is_code + weight[source.path] / (100 + source.line_count) ** 0.5
    return risk


def _called_files(workspace: Workspace, piece: Lines) -> list[str]:
    """Each file once for an import and once for each function that calls into it."""
    index = workspace.index
    functions = (function for function in index.functions(piece.path) if piece.start <= function.line <= piece.end)
    called = ({edge.callee.path for edge in index.callees(each) if edge.certainty == "resolved"} for each in functions)
    return sorted([*index.imports(piece.path), *(path for paths in called for path in paths)])
