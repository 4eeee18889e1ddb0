"""C#: global usings and extension methods."""

import re
from collections.abc import Sequence
from functools import cached_property

from ...facts import Expression
from ...resolver import takes
from ...values import MISSING, OUTSIDE, Container, Functions, Instance, Scope, Value
from ..nominal import NominalResolver


class CSharpResolver(NominalResolver):
    implicit_this = True
    library_manifests = (".csproj",)
    scalars = frozenset({"string", "bool", "byte", "char", "short", "int", "uint", "long", "ulong", "float", "double"})
    builtin_methods = frozenset({"ToString", "Equals", "GetHashCode", "Add", "Contains", "Remove", "Dispose", "Build"})
    gives_element = frozenset(
        f"{name}{variant}{mode}"
        for name in ("First", "Last", "Single", "ElementAt", "Find", "Dequeue", "Peek", "Pop")
        for variant in ("", "OrDefault")
        for mode in ("", "Async")
    )
    gives_container = frozenset(
        {"Where", "OrderBy", "OrderByDescending", "ThenBy", "Skip", "Take", "Distinct", "Include", "AsNoTracking"}
        | {"ToList", "ToListAsync", "ToArray", "ToArrayAsync", "AsEnumerable", "AsQueryable", "AsReadOnly"}
    )
    _queries = gives_element | gives_container | {"Any", "All", "Contains", "Count", "Select", "IndexOf"}

    def unbound(self, name: str, scope: Scope) -> Value:
        for part in self._global_usings:
            if (found := self.exported(part, name)) is not MISSING:
                return found
        # A type from outside keeps its name, by which overloads and extension methods are told apart.
        return name.partition("`")[0] if "`" in name else OUTSIDE if name[:1].isupper() else None

    def member(self, target: Value, name: str, scope: Scope) -> Value:
        found = super().member(target, name, scope)
        if isinstance(found, Functions) or not isinstance(target, Instance | Container | str):
            return found
        if name not in self._extensions or (isinstance(target, Container) and name in self._queries):
            return found
        # A class from outside may have the extended type as an ancestor.
        return self._extended(target, name) or (found if target in self.scalars else None)

    def choose(self, functions: Functions, arguments: Sequence[Expression], scope: Scope, at: int) -> Sequence[Scope]:
        """An extension method is called if no method of the class takes these arguments."""
        if functions.receiver and not any(takes(method, len(arguments)) for method in functions.scopes):
            functions = self._extended(Instance(functions.receiver), functions.scopes[0].outline.name) or functions
        return super().choose(functions, arguments, scope, at)

    def _extended(self, target: Value, name: str) -> Functions | None:
        fitting = tuple(f for f in self._extensions.get(name, ()) if self.fit(target, self.parameter_types(f)[0]) > 0)
        return Functions(fitting, given=(target,)) if fitting else None

    @cached_property
    def _global_usings(self) -> list[Scope]:
        return [part for part in self.shared[""].parts if part.outline.wildcards]

    @cached_property
    def _extensions(self) -> dict[str, list[Scope]]:
        found: dict[str, list[Scope]] = {}
        for file in self.modules.values():
            for scope in file.scopes:
                if scope.outline.parameters and re.search(r"\((\[.*?\] ?)?(ref )?this ", scope.outline.signature):
                    found.setdefault(scope.outline.name, []).append(scope)
        return found
