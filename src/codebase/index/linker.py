"""Asks a language's resolver about every call, and writes the answers into the graph."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from .entries import Entries
from .facts import Call, Expression, last_name
from .graph import Graph
from .resolver import Resolver
from .values import File, Functions, Inherited, Instance, Scope, Signature, Value

MAX_GUESSES = 3
"""A method call on an unknown receiver gets `possible` edges if this few methods have its name."""
MAX_TARGETS = 16
"""A call with more overrides or variants than this is listed as unresolved instead."""
MAX_DESCENDANTS = 200
"""With more subclasses than this, only those that define a method themselves are asked for an override."""
MAX_QUALIFIERS = 16
MAX_ROUTES_NAMED = 3


class Linker:
    def __init__(self, resolver: Resolver, files: Sequence[File], graph: Graph) -> None:
        self._resolver = resolver
        self._files = files
        self._graph = graph
        self._edges: dict[tuple[int, int, int], tuple[str, str]] = {}
        self._methods: dict[str, list[Scope]] = defaultdict(list)
        self._named: dict[str, list[Scope]] = {}
        self._free_names: set[str] = set()
        self._descendants: dict[Scope, dict[Scope, None]] = defaultdict(dict)
        self._overrides: dict[tuple[Scope, Scope], list[Scope]] = {}
        self._notes: dict[Scope, dict[str, dict[str, None]]] = {}

    def link(self) -> None:
        """Code nested or chained too deeply for the stack stays unresolved."""
        self._resolver.join(self._files)
        definitions = [scope for file in self._files for scope in file.scopes if scope.definition is scope]
        for number, scope in enumerate(definitions, len(self._graph.definitions)):
            scope.number = number
        for scope in definitions:
            with suppress(RecursionError):
                self._enter(scope)
        for file in self._files:
            for call in file.calls:
                try:
                    self._link_call(file.scopes[call[0]], call)
                except RecursionError:
                    self._guess(file.scopes[call[0]], call[2], call[4], None)
            with suppress(RecursionError):
                self._annotate(file)
        for note in Entries(self._resolver, self._files).find():
            self._note(*note)
        self._graph.definitions.extend(map(self._describe, definitions))
        self._graph.edges.extend(ends + how for ends, how in self._edges.items())

    def _enter(self, scope: Scope) -> None:
        name = scope.outline.name
        if scope.is_callable or scope.is_class:
            self._named.setdefault(name, []).append(scope)
        if scope.kind == "function" or (scope.is_callable and self._resolver.implicit_this):
            self._free_names.add(name)
        if scope.is_callable and not scope.file.dependency and scope.kind == "method":
            self._methods[name].append(scope)
        if scope.is_class and scope.head is scope:
            if bases := [base.number for base in self._resolver.bases(scope) if base.number >= 0]:
                self._graph.bases[scope.number] = bases
            for ancestor in self._resolver.ancestors(scope):
                self._descendants[ancestor][scope] = None

    def _link_call(self, scope: Scope, call: Call) -> None:
        _, at, line, kind, callee, arguments = call
        resolver = self._resolver
        for argument in (callee,) if kind == "reference" else arguments:
            # Outside a class body, a bare name that only methods have is a variable.
            known = self._free_names if type(argument) is str and not scope.is_type else self._named
            if argument and ((name := last_name(argument)) in known or name in scope.file.scopes[0].names):
                value = resolver.evaluate(argument, scope, at)
                if isinstance(value, Functions):
                    self._add(scope, value.scopes[:MAX_TARGETS], line, "reference", "possible")
        if callee is None or kind not in ("call", "constructor", "modifier"):
            return
        named = resolver.evaluate(callee, scope, at)
        target = resolver.invoked(named)
        if isinstance(target, Functions) and isinstance(named, Instance):
            # A declared type seldom says that nothing but this callable object can stand there.
            self._add(scope, target.scopes, line, kind, "possible")
        elif isinstance(target, Functions):
            self._link_functions(scope, target, call, kind)
        elif isinstance(target, Scope) and target.is_class:
            if kind != "call" or resolver.constructs_by_call:
                self._link_construction(scope, target, call)
        elif isinstance(target, Inherited):
            for base in resolver.bases(target.of)[:1]:
                self._link_construction(scope, base, call)
        elif target is None or (isinstance(target, Signature) and not target.builtin):
            receiver = callee[1] if isinstance(callee, tuple) and last_name(callee) in self._methods else None
            self._guess(scope, line, callee, resolver.evaluate(receiver, scope, at))

    def _link_functions(self, scope: Scope, functions: Functions, call: Call, kind: str) -> None:
        _, at, line, _, callee, arguments = call
        chosen = self._resolver.choose(functions, arguments, scope, at)
        if len(chosen) > MAX_TARGETS:
            return self._leave(scope, line, last_name(callee))
        undecided = len(chosen) > 1 and self._resolver.overloads
        self._add(scope, chosen, line, kind, "possible" if undecided else "resolved")
        if functions.receiver in self._descendants:
            common = [function for function in chosen if len(self._named.get(function.outline.name, ())) > 1]
            overrides = [found for function in common for found in self._overrides_of(function, functions.receiver)]
            if len(overrides) > MAX_TARGETS:
                return self._leave(scope, line, last_name(callee))
            self._add(scope, overrides, line, kind, "possible")
        return None

    def _link_construction(self, scope: Scope, of: Scope, call: Call) -> None:
        constructors = self._resolver.constructors(of)
        if constructors:
            self._link_functions(scope, constructors, call, "constructor")
        if not constructors or (constructors.scopes[0].parent or of).head is not of.head:
            self._add(scope, [of], call[2], "constructor", "resolved")

    def _overrides_of(self, function: Scope, receiver: Scope) -> list[Scope]:
        """What else a call can run, if the instance is of a subclass of `receiver`."""
        if (function, receiver) not in self._overrides:
            resolver = self._resolver
            found: dict[Scope, None] = {}
            family = self._descendants[receiver]
            descendants: Iterable[Scope] = family
            if len(family) > MAX_DESCENDANTS:
                owners = (other.parent.head for other in self._named[function.outline.name] if other.parent)
                descendants = (owner for owner in owners if owner in family)
            for descendant in descendants:
                value = resolver.inherit(descendant, function.outline.name)
                for other in value.scopes if isinstance(value, Functions) else ():
                    if other is not function and self._same_parameters(other, function):
                        found[other] = None
                if len(found) > MAX_TARGETS:
                    break
            self._overrides[function, receiver] = list(found)
        return self._overrides[function, receiver]

    def _same_parameters(self, one: Scope, other: Scope) -> bool:
        if not self._resolver.overloads:
            return True
        ours, theirs = self._resolver.parameter_types(one), self._resolver.parameter_types(other)
        return len(ours) == len(theirs) and all(a == b or None in (a, b) for a, b in zip(ours, theirs, strict=True))

    def _guess(self, scope: Scope, line: int, callee: Expression, receiver: Value) -> None:
        name = last_name(callee)
        hopeless = isinstance(callee, str) or name in self._resolver.builtin_methods
        methods = () if hopeless else self._methods.get(name, ())
        if isinstance(receiver, Instance) and receiver.of.is_class and receiver.of.kind != "interface":
            # The class lacks the method, so it comes from a subclass or from outside.
            family = self._descendants.get(receiver.of, ())
            methods = [method for method in methods if method.parent and method.parent.head in family]
        guesses = methods if len(methods) <= MAX_GUESSES else ()
        self._add(scope, guesses, line, "call", "possible")
        if len(guesses) < len(self._named.get(name, ())):
            self._leave(scope, line, name)

    def _leave(self, scope: Scope, line: int, name: str) -> None:
        sites = self._graph.unresolved_calls.setdefault(name, [])
        if sites[-1:] != [site := (scope.definition.number, line)]:
            sites.append(site)

    def _add(self, scope: Scope, callees: Iterable[Scope], line: int, kind: str, certainty: str) -> None:
        for callee in callees:
            ends = (scope.definition.number, callee.number, line)
            if callee.number >= 0 and (certainty == "resolved" or ends not in self._edges):
                self._edges[ends] = (kind, certainty)

    def _annotate(self, file: File) -> None:
        for function, field, effect in self._resolver.effects(file):
            self._note(function, field, effect)

    def _note(self, scope: Scope, field: str, note: str) -> None:
        self._notes.setdefault(scope, {}).setdefault(field, {})[note] = None

    def _describe(self, scope: Scope) -> tuple[object, ...]:
        outline = scope.outline
        names = [outline.name or "<module>"]
        outer = scope.parent
        while outer and len(names) < MAX_QUALIFIERS:
            if outer.outline.name and outer.kind != "package":
                names.append(outer.outline.name)
            outer = outer.parent
        parent = scope.parent.definition if scope.parent else None
        notes = self._notes.get(scope, {})
        return (
            scope.file.path,
            names[0],
            ".".join(reversed(names)),
            scope.kind,
            *outline.lines,
            outline.signature,
            tuple(dict.fromkeys([*outline.guards, *notes.get("guards", ())])),
            ", ".join(list(notes.get("entry", ()))[:MAX_ROUTES_NAMED]) or outline.entry,
            outline.visibility,
            tuple(notes.get("writes", ())),
            tuple(notes.get("external_calls", ())),
            parent.number if parent and parent.kind != "module" else -1,
        )
