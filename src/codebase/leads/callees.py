"""What a function leaves to the functions that it calls: a check of the caller, or a write to storage."""

import re
from collections.abc import Iterable

from ..index import Definition, Edge, Index
from ..repository import Snapshot
from .callers import MAX_CALLS, Place
from .pattern import Pattern
from .text import without_commented_lines


def occurs_in_callees(snapshot: Snapshot, index: Index, place: Place, pattern: Pattern) -> bool:
    function = index.enclosing(*place)
    callees = _reached(index, index.callees(function) if function else ())
    return any(pattern.search(_code(snapshot, callee, callee.end_line)) for callee in callees)


def calls_writer_after(snapshot: Snapshot, index: Index, place: Place) -> bool:
    """Whether a function called after `place` writes a state variable that was used before it."""
    if not (function := index.enclosing(*place)):
        return False
    edges, line = index.callees(function), place[1]
    written = {
        name.encode() for callee in _reached(index, (e for e in edges if e.line > line)) for name in callee.writes
    }
    earlier = [_code(snapshot, f, f.end_line) for f in _reached(index, (e for e in edges if e.line < line))]
    return not written.isdisjoint(re.findall(rb"[\w$]+", b" ".join([_code(snapshot, function, line), *earlier])))


def _reached(index: Index, edges: Iterable[Edge]) -> set[Definition]:
    """What these calls run, and what that calls in turn, without leaving the contract."""
    reached: set[Definition] = set()
    for _ in range(MAX_CALLS):
        callees = {edge.callee for edge in edges if edge.certainty == "resolved" and not _leaves(edge)} - reached
        reached |= callees
        edges = [edge for callee in callees for edge in index.callees(callee)]
    return reached


def _leaves(edge: Edge) -> bool:
    ending = f".{edge.callee.name}"
    return edge.kind == "constructor" or any(call.endswith(ending) for call in edge.caller.external_calls)


def _code(snapshot: Snapshot, function: Definition, last_line: int) -> bytes:
    source = snapshot.get(function.path)
    return without_commented_lines("\n".join(source.lines[function.line - 1 : last_line] if source else ()).encode())
