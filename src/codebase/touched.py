"""The code that a change touches."""

from ..common.lines import Lines, LineSet
from .index import Index
from .repository import Change


def touched(change: Change, index: Index) -> list[Lines]:
    """The added lines, those on each side of a removal, and every function that holds one of them."""
    hunks = [*change.added, *(Lines(change.path, max(1, gone.before - 1), gone.before) for gone in change.removed)]
    changed = LineSet(hunks)
    functions = (Lines(change.path, each.start_line, each.end_line) for each in index.functions(change.path))
    return [*hunks, *(function for function in functions if changed.count(function))]
