"""The code that a change touches."""

import re

from ..common.lines import Lines, LineSet
from .index import Definition, Index
from .repository import Change, Removal

_ANNOTATION = re.compile(r"\s*(?:@|#?\[)")


def touched(change: Change, index: Index) -> list[Lines]:
    """The added lines, every function that gained or lost a line, and top-level lines beside a removal."""
    path, added = change.path, LineSet(change.added)
    functions = {each: Lines(path, each.start_line, each.end_line) for each in index.functions(path)}
    edited = [
        lines
        for function, lines in functions.items()
        if added.count(lines) or any(_was_part_of(function, gone) for gone in change.removed)
    ]
    inside = LineSet(functions.values())
    return [*change.added, *edited, *(lines for site in removal_sites(change) for lines in inside.missing(site))]


def removal_sites(change: Change) -> list[Lines]:
    """The lines on each side of what was removed."""
    return [Lines(change.path, max(1, gone.before - 1), gone.before) for gone in change.removed]


def _was_part_of(function: Definition, gone: Removal) -> bool:
    """At its edges, that is a decorator above it or an indented line below it, and not a neighbour."""
    if not function.start_line <= gone.before <= function.end_line + 1:
        return False
    if not (code := [line for line in gone.lines if line.strip()]):
        return False
    if gone.before == function.start_line:
        return bool(_ANNOTATION.match(code[-1]) or (_ANNOTATION.match(code[0]) and code[-1].strip() in (")", ")]")))
    return gone.before <= function.end_line or (code[0][:1].isspace() and code[0] == gone.lines[0])
