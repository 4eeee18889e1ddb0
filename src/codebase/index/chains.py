"""The chains of calls that lead from entry points to a function."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .definitions import Definition, Edge

if TYPE_CHECKING:
    from .index import Index

MAX_VISITED = 3_000


class Chain(NamedTuple):
    start: Definition
    edges: tuple[Edge, ...]
    """From `start` on. There are none if it is the function that was asked for."""

    @property
    def is_resolved(self) -> bool:
        return all(edge.certainty == "resolved" for edge in self.edges)


class Chains(NamedTuple):
    entered: list[Chain]
    """For each entry point, its surest chain, and of those the shortest. They stand in that order too."""
    ended: list[Chain]
    """Those that start where no caller is known."""
    complete: bool


def chains_to(index: "Index", targets: Sequence[Definition], wanted: Callable[[str], bool]) -> Chains:
    """A search backwards through the files that are `wanted`, in rounds that each allow one more doubtful call."""
    onward: dict[Definition, Edge | None] = dict.fromkeys(targets)
    uncalled = []
    layer = list(onward)
    while layer and len(onward) < MAX_VISITED:
        doubtful: list[Edge] = []
        for callee in layer:
            edges = [edge for edge in _into(index, callee) if wanted(edge.caller.path)]
            uncalled += [callee] * (not edges and not callee.entry)
            for edge in edges:
                if edge.certainty != "resolved":
                    doubtful.append(edge)
                elif edge.caller not in onward and len(onward) < MAX_VISITED:
                    onward[edge.caller] = edge
                    layer.append(edge.caller)
        fresh = {edge.caller: edge for edge in reversed(doubtful) if edge.caller not in onward}
        layer = list(reversed(fresh))[: MAX_VISITED - len(onward)]
        onward |= {caller: fresh[caller] for caller in layer}

    def chain(start: Definition) -> Chain:
        edges, edge = [], onward[start]
        while edge:
            edges.append(edge)
            edge = onward[edge.callee]
        return Chain(start, tuple(edges))

    entered = [chain(start) for start in onward if start.entry and start.is_function]
    return Chains(entered, list(map(chain, uncalled)), len(onward) < MAX_VISITED)


def _into(index: "Index", callee: Definition) -> Iterator[Edge]:
    # What hands a handler to its router does not call it.
    edges = [edge for edge in index.callers(callee) if not (callee.entry and edge.kind == "reference")]
    yield from (edge._replace(callee=callee) if callee.is_class else edge for edge in edges)
    if not edges and not callee.entry and callee.parent and callee.parent.is_function:
        yield Edge(callee.parent, callee, callee.line, "reference", "possible")
