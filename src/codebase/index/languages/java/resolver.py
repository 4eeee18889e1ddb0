"""Java: packages, imports and generated accessors."""

import re
from collections.abc import Sequence

from ...facts import RETURNED, SERVICE, Expression
from ...values import OUTSIDE, File, Functions, Instance, Scope, Signature, Value
from ..nominal import NominalResolver

QUALIFIED = re.compile(r"([a-z]\w*\.)+[A-Z]\w*")


class JavaResolver(NominalResolver):
    implicit_this = True
    frameworks = (
        (r"\w+ImplBase", SERVICE, ""),
        (r"\w*WebSocket(Handler|Listener)", "consumer", r"handle\w*Message|on\w+"),
    )
    library_manifests = ("pom.xml", "build.gradle", "build.gradle.kts")
    scalars = frozenset({"String", "boolean", "byte", "char", "short", "int", "long", "float", "double"})
    builtin_methods = frozenset(
        {"toString", "equals", "hashCode", "get", "put", "add", "contains", "size", "isEmpty", "append", "build"}
        | {"map", "filter", "stream", "count", "length", "close", "getName", "getMessage", "getValue", "getKey"}
    )
    gives_element = frozenset(
        {"get", "getFirst", "getLast", "getOrDefault", "computeIfAbsent", "next", "peek", "poll", "pop", "remove"}
        | {"orElse", "orElseGet", "orElseThrow", "join"}
    )
    gives_container = frozenset(
        {"stream", "parallelStream", "iterator", "values", "filter", "sorted", "distinct", "limit", "skip", "subList"}
        | {"findFirst", "findAny", "toList"}
    )

    def locate(self, specifier: str, importer: str) -> list[str] | None:
        outermost = QUALIFIED.match(specifier)
        return (outermost and self.search_path.find(outermost[0].replace(".", "/") + ".java", importer)) or None

    def module(self, specifier: str, importer: File) -> Value:
        """A package, or a class in one. A class from outside keeps its name, by which overloads are told apart."""
        names = specifier.split(".")[:64]
        for count in range(len(names), 0, -1):
            if whole := self.shared.get(".".join(names[:count])):
                # Two modules of a build may have a class of the same full name.
                files = [self.modules[path] for path in importer.imports[specifier] or () if path in self.modules]
                near = [file.scopes[1] for file in files if file.scopes[1].whole is whole]
                value: Value = (near or whole.parts)[0]
                for name in names[count:]:
                    value = self.member(value, name, importer.scopes[0])
                return value or names[-1]
        return names[-1]

    def unbound(self, name: str, scope: Scope) -> Value:
        return name if name[:1].isupper() else None if name.startswith("$") else OUTSIDE

    def result(self, callee: Value, arguments: Sequence[Expression], scope: Scope, at: int) -> Value:
        """A builder's setter returns a `B extends Builder<B>`, which is the class that it was called on."""
        found = super().result(callee, arguments, scope, at)
        if isinstance(callee, Functions) and callee.receiver and isinstance(found, Instance):
            method = callee.scopes[0]
            declared = method.names.get(RETURNED, [(0, None, 0)])[0][1]
            if method.parent is found.of and isinstance(declared, tuple) and declared[1] in found.of.names:
                return Instance(callee.receiver)
        return found

    def member(self, target: Value, name: str, scope: Scope) -> Value:
        found = super().member(target, name, scope)
        if found is None and isinstance(target, Instance) and not name.startswith("$") and not name[:1].isupper():
            # Records and Lombok write accessors.
            field = re.sub(r"^get([A-Z])", lambda initial: initial[1].lower(), name)
            if value := super().member(target, f"${field}", scope):
                return Signature((), value, builtin=True)
        return found
