"""What the languages share that declare types by name and link across files: Java, C#, C, C++, Rust and PHP."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from tree_sitter import Node

from ...parsing.grammars import language_of, parser_for
from .. import facts
from ..facts import Expression, Facts
from ..files import Files
from ..job import read_facts
from ..names import END
from ..reader import Reader
from ..resolver import UNFIT, Resolver
from ..values import OUTSIDE, Container, Functions, Inherited, Instance, Scope, Signature, Value
from .search_path import SearchPath

_EXACT = 10


def type_name(name: str, arity: int = 0) -> str:
    """The name under which a type is bound, so that no variable or function of that name hides it."""
    return f"{name}`{arity}"


class NominalReader(Reader):
    sequences: ClassVar[frozenset[str]] = frozenset()
    """The standard generic types that hold their first argument."""
    maps: ClassVar[frozenset[str]] = frozenset()
    wrappers: ClassVar[frozenset[str]] = frozenset()
    """Those through which their first argument is used as if they were not there."""

    def __init__(self, source: bytes, path: str) -> None:
        super().__init__(source, path)
        self._receivers: dict[int, tuple[Expression, int]] = {}

    def read(self, root: Node, captures: dict[str, list[Node]]) -> Facts:
        if (source := self.simplified(root)) == self.source:
            return super().read(root, captures)
        language = language_of(self.path, self.source.decode()) or ""
        return read_facts(parser_for(language).parse(source), source, self.path, language)

    def simplified(self, root: Node) -> bytes:
        """The source with blanks for the macros that hide code from the grammar. If it differs, it is read instead."""
        return self.source

    def generic(self, name: str, named: Expression, arguments: Sequence[Node]) -> Expression:
        """`name<arguments>`. A class of the repository goes before the standard one of that name."""
        if not arguments or not (name in self.sequences or name in self.maps or name in self.wrappers):
            return named
        held = self.typed(arguments[0])
        if name in self.maps:
            held = facts.container(self.typed(arguments[:2][-1]))
        return ("standard", named, facts.container(held) if name in self.sequences else held)

    def signature(self, node: Node, body: Node | None, annotations: Iterable[Node]) -> str:
        """The header less its annotations, which are guards."""
        header = self.header(node, body)
        for annotation in annotations:
            header = header.replace(self.header(annotation, None), "", 1)
        return header

    def invoke(self, node: Node, callee: Expression, arguments: Sequence[Node], kind: str = "call") -> None:
        for position, argument in enumerate(arguments):
            self._receivers[argument.id] = (callee, position)
        self.call(node, callee, self.values(arguments), kind)

    def values(self, nodes: Iterable[Node]) -> tuple[Expression, ...]:
        return tuple(map(self.expression, nodes))

    def supplied(self, function: Node, parameter: int) -> Expression:
        """A parameter of a lambda that was an argument to `invoke`."""
        callee, position = self._receivers.get(function.id, (None, 0))
        return facts.supplied(callee, position, parameter)


class NominalResolver(Resolver):
    overloads = True
    scalars: ClassVar[frozenset[str]] = frozenset()
    """The builtin types that no class converts to."""

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self.search_path = SearchPath(files.paths)
        self._visible: dict[tuple[Scope, ...], tuple[Scope, ...]] = {}

    def evaluate(self, expression: Expression, scope: Scope, at: int = END) -> Value:
        if isinstance(expression, tuple) and expression[0] == "standard":
            own = self.evaluate(expression[1], scope, at)
            return own if isinstance(own, Scope) else self.evaluate(expression[2], scope, at)
        return super().evaluate(expression, scope, at)

    def member(self, target: Value, name: str, scope: Scope) -> Value:
        found = super().member(target, name, scope)
        if found is None and isinstance(target, Instance) and name in self.gives_element | self.gives_container:
            return super().member(self._container(target.of), name, scope)
        return OUTSIDE if found is None and isinstance(target, Inherited) and target.of.kind != "trait" else found

    def element(self, of: Value, *, iterated: bool = False) -> Value:
        found = super().element(of, iterated=iterated)
        return super().element(self._container(of.of)) if found is None and isinstance(of, Instance) else found

    def _container(self, of: Scope) -> Container | None:
        """The standard container that a class extends."""
        parts = (part for ancestor in self.lineage(of) for part in ancestor.parts)
        bases = (self.evaluate(base, part) for part in parts for base in part.outline.bases)
        return next((base for base in bases if isinstance(base, Container)), None)

    def choose(self, functions: Functions, arguments: Sequence[Expression], scope: Scope, at: int) -> Sequence[Scope]:
        if len(functions.scopes) == 1:
            return functions.scopes
        chosen = super().choose(functions._replace(scopes=self._not_overridden(functions.scopes)), arguments, scope, at)
        if len(chosen) > 1 and all(function.kind == "function" for function in chosen):
            # Separate programs in one repository define the same names.
            imported = {path for paths in scope.file.imports.values() for path in paths or ()}
            near = [f for f in chosen if f.file is scope.file] or [f for f in chosen if f.file.path in imported]
            return near or chosen
        return chosen

    def _not_overridden(self, functions: tuple[Scope, ...]) -> tuple[Scope, ...]:
        """`save(User)` overrides an ancestor's `save(T)`, though their types differ."""
        if functions not in self._visible:
            nearest = [function for function in functions if _holder(function) is _holder(functions[0])]
            self._visible[functions] = tuple(
                function
                for function in functions
                if _holder(function) is _holder(functions[0]) or not any(self._alike(function, f) for f in nearest)
            )
        return self._visible[functions]

    def _alike(self, inherited: Scope, own: Scope) -> bool:
        theirs, ours = self.parameter_types(inherited), self.parameter_types(own)
        return len(theirs) == len(ours) and all(a is None or a == b for a, b in zip(theirs, ours, strict=True))

    def fit(self, argument: Value, parameter: Value) -> int:
        """The nearer an ancestor, the better. How types from outside relate is unknown: only a scalar rules one out."""
        if argument in (None, OUTSIDE) or parameter in (None, OUTSIDE):
            return 0
        match argument, parameter:
            case str(), str():
                return _EXACT if argument == parameter else 0
            case _, str():
                return UNFIT if parameter in self.scalars else 0
            case Functions() | Signature(), _:
                return UNFIT if isinstance(parameter, Container) else 1
            case Container(held), Container(wanted):
                return self.fit(held, wanted) or 1
            case Instance(of), Instance(base):
                return max(1, _EXACT - self.lineage(of).index(base)) if base in self.lineage(of) else UNFIT
        return UNFIT if argument in self.scalars else 0


def _holder(function: Scope) -> Scope | None:
    return function.parent.head if function.parent and function.parent.is_type else None
