"""Questions about the code: where is this defined, who calls it, what does it call."""

import difflib
import json
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from json.encoder import encode_basestring_ascii as _string
from typing import TYPE_CHECKING

from .chains import Chains, chains_to
from .definitions import CallSite, Definition, Edge, is_served
from .graph import Graph
from .guards import Guards

if TYPE_CHECKING:
    from ..repository import Snapshot

MAX_ANCESTORS = 40

_SEPARATOR = re.compile(r"::|->|[.#/\\:]")


class Index:
    """Made by `build_index`. It never changes, so lanes and threads can share it."""

    def __init__(self, graph: Graph, snapshot: "Snapshot") -> None:
        self.unparsed: Mapping[str, str] = graph.unparsed
        """The files that a parser failed on, each with the reason. Their definitions are missing, all or some."""
        missing = (graph.unresolved_imports.get(source.path, ()) for source in snapshot.in_scope)
        self.unresolved_imports = sorted({name for names in missing for name in names})
        """What the files in scope import but the repository lacks, as written."""
        self._graph = graph
        self._sources = snapshot.sources
        self._guards = Guards(self, snapshot.sources)
        self._lineages: dict[Definition, list[Definition]] = {}
        self._modules: dict[str, Definition] = {}
        self._numbered: list[Definition] = []
        self._by_path: dict[str, list[Definition]] = defaultdict(list)
        self._by_name: dict[str, list[Definition]] = defaultdict(list)
        for row in graph.definitions:
            definition = Definition._make((*row[:-1], self._numbered[row[-1]] if row[-1] >= 0 else None))
            self._numbered.append(definition)
            if definition.kind == "module":
                self._modules[definition.path] = definition
            else:
                self._by_path[definition.path].append(definition)
                self._by_name[definition.name].append(definition)
        self._numbers = {definition: number for number, definition in enumerate(self._numbered)}
        self._incoming: dict[int, list[int]] = defaultdict(list)
        self._outgoing: dict[int, list[int]] = defaultdict(list)
        for number, (caller, callee, _, kind, _) in enumerate(graph.edges):
            self._outgoing[caller].append(number)
            self._incoming[callee].append(number)
            if kind == "constructor" and self._numbered[callee].kind == "constructor":
                self._incoming[graph.definitions[callee][-1]].append(number)

    def definitions(self, path: str) -> list[Definition]:
        """Everything that a file defines, nested or not, in the order written."""
        return list(self._by_path.get(path, ()))

    def functions(self, path: str) -> list[Definition]:
        return [definition for definition in self._by_path.get(path, ()) if definition.is_function]

    def find(self, name: str, path: str | None = None) -> list[Definition]:
        """The definitions of `f`, `Class.f`, `Class::f` or `package.module.Class.f`. The project's own come first."""
        found = self._by_name.get(name)
        if not found:
            parts = _SEPARATOR.split(name.partition("(")[0].strip())
            named = self._by_name.get(parts[-1], ())
            found = [d for d in named if _dotted(d).endswith("." + ".".join(parts))]
            # A namespace need not follow the path.
            found = found or [d for d in named if len(parts) > 2 and d.qualified == ".".join(parts[-2:])]
        return [definition for definition in found if path in (None, definition.path)]

    def nearest(self, name: str) -> list[str]:
        """A few defined names that look like `name`."""
        name = _SEPARATOR.split(name.partition("(")[0].strip())[-1][:100].lower()
        spellings = self._spellings
        # A slip leaves the start or the end of a name intact, and comparing with every name takes far longer.
        alike = [
            known
            for length in range(len(name) - 3, len(name) + 4)
            for known in spellings.get(length, ())
            if known[:2] == name[:2] or known[-2:] == name[-2:]
        ]
        matches = difflib.get_close_matches(name, alike, n=5, cutoff=0.7)
        return [spelling for match in matches for spelling in spellings[len(match)][match]]

    def enclosing(self, path: str, line: int) -> Definition | None:
        """The innermost definition around a line."""
        definitions = self._by_path.get(path, [])
        after = bisect_right(definitions, line, key=lambda definition: definition.start_line)
        definition = definitions[after - 1] if after else None
        while definition and definition.end_line < line:
            definition = definition.parent
        return definition

    def callers(self, definition: Definition) -> list[Edge]:
        """The edges into a function, or those that construct a class. One for each call site."""
        return [self._edge(number) for number in self._incoming.get(self._numbers[definition], ())]

    def callees(self, definition: Definition) -> list[Edge]:
        return [self._edge(number) for number in self._outgoing.get(self._numbers[definition], ())]

    def unresolved_calls(self, name: str) -> list[CallSite]:
        """Calls by the plain name of some definition that may lead to it, though no edge says so.

        A property runs when it is read, so each `.name` in the project counts as a call of it.
        """
        sites = [CallSite(self._numbered[caller], line) for caller, line in self._graph.unresolved_calls.get(name, ())]
        if any(map(_is_property, self._by_name.get(name, ()))):
            sites += self._reads(name)
        return list(dict.fromkeys(sites))

    def bases(self, definition: Definition) -> list[Definition]:
        """The direct bases of a class, as far as they are in the index."""
        return [self._numbered[base] for base in self._graph.bases.get(self._numbers[definition], ())]

    def lineage(self, definition: Definition) -> list[Definition]:
        """A class and its ancestors, in the order in which members are looked up."""
        if definition not in self._lineages:
            self._lineages[definition] = [definition]  # which ends a cycle of bases
            ancestors = [ancestor for base in self.bases(definition) for ancestor in self.lineage(base)]
            # A base that several share comes after them all.
            ordered = list(dict.fromkeys(reversed(ancestors)))[::-1]
            self._lineages[definition] = [definition, *ordered[:MAX_ANCESTORS]]
        return self._lineages[definition]

    def members(self, definition: Definition) -> list[Definition]:
        """The functions that stand directly in a class."""
        definitions = self._by_path[definition.path]
        first = bisect_left(definitions, definition.start_line, key=lambda other: other.start_line)
        inside = definitions[first : bisect_right(definitions, definition.end_line, key=lambda other: other.start_line)]
        return [other for other in inside if other.is_function and other.parent is definition]

    def guards(self, function: Definition, through: Definition | None = None) -> tuple[str, ...]:
        """Every check that is known to apply: inherited, its own, middleware, and those that its body calls."""
        return self._guards.of(function, through)

    def chains_to(self, targets: Sequence[Definition], wanted: Callable[[str], bool] = bool) -> Chains:
        """How entry points reach any of `targets`, through the files whose paths are `wanted`."""
        return chains_to(self, targets, wanted)

    def imports(self, path: str) -> list[str]:
        """The paths of the files that a file imports."""
        return list(self._graph.imports.get(path, ()))

    @cached_property
    def edges(self) -> list[Edge]:
        return [self._edge(number) for number in range(len(self._graph.edges))]

    @cached_property
    def entry_points(self) -> list[Definition]:
        """Those of the project's own files, tests included."""
        dependencies = set(self._graph.dependencies)
        return [d for d in self._numbered if d.entry and not d.is_class and d.path not in dependencies]

    @cached_property
    def views(self) -> dict[Definition, list[Definition]]:
        """The classes that serve requests with no handler of their own, each with those that it inherits."""
        served: dict[Definition, list[Definition]] = defaultdict(list)
        for function in self.entry_points:
            if function.parent and is_served(function.entry):
                served[function.parent].append(function)
        return {
            view: list({m.name: m for base in reversed(self.lineage(view)) for m in served.get(base, ())}.values())
            for view in self._numbered
            if view.entry and view.is_class and view not in served
        }

    def to_json(self) -> str:
        """The output of `laneaudit index --format json`."""
        # Each place is encoded once, however many edges it is in.
        places = [f'{{"path":{_string(d.path)},"name":{_string(d.name)},"line":{d.line}}}' for d in self._numbered]
        edges = ",".join(
            f'{{"caller":{places[a]},"callee":{places[b]},"line":{line},"kind":"{kind}","certainty":"{certainty}"}}'
            for a, b, line, kind, certainty in self._graph.edges
        )
        rest = {
            "entry_points": [
                {"path": d.path, "name": d.name, "line": d.line, "why": d.entry} for d in self.entry_points
            ],
            "unresolved_imports": self.unresolved_imports,
            "unparsed": self.unparsed,
        }
        return f'{{"edges":[{edges}],{json.dumps(rest, separators=(",", ":"))[1:]}'

    def _reads(self, name: str) -> Iterator[CallSite]:
        read = re.compile(rf"\.{re.escape(name)}\b")
        for path, module in self._modules.items():
            text = self._sources[path].text if path in self._sources else ""
            line, counted = 1, 0
            for match in read.finditer(text) if f".{name}" in text else ():
                line, counted = line + text.count("\n", counted, match.start()), match.start()
                yield CallSite(self.enclosing(path, line) or module, line)

    def _edge(self, number: int) -> Edge:
        caller, callee, line, kind, certainty = self._graph.edges[number]
        return Edge(self._numbered[caller], self._numbered[callee], line, kind, certainty)

    @cached_property
    def _spellings(self) -> dict[int, dict[str, list[str]]]:
        """The defined names by their length and their lower case."""
        spellings: dict[int, dict[str, list[str]]] = defaultdict(dict)
        for name in self._by_name:
            spellings[len(name.lower())].setdefault(name.lower(), []).append(name)
        return spellings


def _is_property(definition: Definition) -> bool:
    return definition.signature.startswith("get ") or any(guard.endswith("property") for guard in definition.guards)


def _dotted(definition: Definition) -> str:
    module = definition.path.rpartition(".")[0].removesuffix("/__init__")
    return f".{module.replace('/', '.')}.{definition.qualified}"
