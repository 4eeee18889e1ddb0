"""Whether outside input reaches a function's parameter, along the calls that the index resolved."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from ..index import Definition, Edge, Index
from ..parsing import parse_each
from ..repository import Snapshot
from .flow import Parameter
from .matcher import Origin, scan_calls
from .pattern import Pattern
from .rulebook import language_for

MAX_CALLS = 3

Place = tuple[str, int]


class Route(NamedTuple):
    start: Place
    """Where the input enters."""
    trail: frozenset[Place]


class Callers:
    def __init__(
        self, snapshot: Snapshot, index: Index, inputs: Iterable[Place], asked: Sequence[tuple[str, Parameter]]
    ) -> None:
        """`inputs` are where input enters, and `asked` the parameters that `route` will be asked about.
        Only the calls on a chain from the one to the other are looked at."""
        self._index = index
        readers = {function for place in inputs if asked and (function := index.enclosing(*place))}
        readers.update(index.entry_points)
        takers = {function for place in asked if (function := self._function(*place))}
        sites = defaultdict(set)
        for edge in self._chains(readers, takers):
            sites[edge.caller.path].add((edge.line, edge.callee.name))
        sources = [s for path in sites if (s := snapshot.sources.get(path)) and language_for(path, s.text)]
        self._arguments, _ = parse_each(scan_calls, sources, {path: sorted(sites[path]) for path in sites})
        self._route_to = cache(self._search)

    def route(self, path: str, origin: Origin, sanitisers: Pattern, calls: int = MAX_CALLS) -> Route | None:
        trail = frozenset((path, line) for line in origin.trail)
        if origin.input_line:
            return Route((path, origin.input_line), trail)
        for parameter in origin.parameters if calls else ():
            if route := self._route_to(path, parameter, sanitisers, calls):
                return Route(route.start, route.trail | trail)
        return None

    def _search(self, path: str, parameter: Parameter, sanitisers: Pattern, calls: int) -> Route | None:
        function = self._function(path, parameter)
        if function and _is_route(function):
            return Route((path, function.line), frozenset())
        for edge in _resolved(self._index.callers(function)) if function else ():
            arguments = self._arguments.get(edge.caller.path, {}).get((edge.line, edge.callee.name), ())
            for which, passed_through, origin in arguments:
                unsafe = which in parameter[1:] and not any(map(sanitisers.search, passed_through))
                if unsafe and (route := self.route(edge.caller.path, Origin(*origin), sanitisers, calls - 1)):
                    return route
        return None

    def _chains(self, readers: set[Definition], takers: set[Definition]) -> list[Edge]:
        below = [readers]
        for _ in range(MAX_CALLS - 1):
            callees = {edge.callee for function in below[-1] for edge in _resolved(self._index.callees(function))}
            below.append(below[-1] | callees)
        edges: list[Edge] = []
        for reached in reversed(below):
            step = [e for function in takers for e in _resolved(self._index.callers(function)) if e.caller in reached]
            takers = {edge.caller for edge in step}
            edges += step
        return edges

    def _function(self, path: str, parameter: Parameter) -> Definition | None:
        function = self._index.enclosing(path, parameter[0])
        return function if function and function.line == parameter[0] else None


def _is_route(function: Definition) -> bool:
    """The index also knows the handlers that are registered elsewhere, as in a table of URLs."""
    return function.entry.startswith("route") or " handler of " in function.entry


def _resolved(edges: Iterable[Edge]) -> list[Edge]:
    return [edge for edge in edges if edge.certainty == "resolved"]
