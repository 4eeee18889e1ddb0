"""Move: modules by address and name, and methods, which are the functions of a type's module."""

import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import commonpath

from ...resolver import Resolver
from ...values import MISSING, OUTSIDE, File, Instance, Scope, Value

SEPARATOR = "::"
_MODULE = re.compile(r"\bmodule\s+(?:(\w+)\s*::\s*)?(\w+)\s*[{;]")


class MoveResolver(Resolver):
    builtin_methods = frozenset(
        {"add", "borrow", "borrow_mut", "contains", "destroy_empty", "is_empty", "length", "push_back", "remove"}
        | {"value", "split", "join", "id", "insert", "get", "sender"}
    )

    def locate(self, specifier: str, importer: str) -> list[str] | None:
        """An address may be written as a number in one place and by its name in another."""
        address, _, name = specifier.partition(SEPARATOR)
        named = self._declared.get(name, [])
        paths = [path for other, path in named if other == address]
        paths = paths or [path for other, path in named if not (other.isidentifier() and address.isidentifier())]
        return [max(paths, key=lambda path: len(commonpath([path, importer])))] if paths else None

    @cached_property
    def _declared(self) -> dict[str, list[tuple[str, str]]]:
        """For a module's name, each address that has one so named, and its file."""
        declared: dict[str, list[tuple[str, str]]] = {}
        for path in self.files.paths:
            for address, name in _MODULE.findall(self.files.text(path)) if path.endswith(".move") else ():
                declared.setdefault(name, []).append((address, path))
        return declared

    def module(self, specifier: str, importer: File) -> Value:
        file = super().module(specifier, importer)
        return self.member(file, specifier.partition(SEPARATOR)[2], importer.scopes[0])

    def unbound(self, name: str, scope: Scope) -> Value:
        return OUTSIDE

    def member(self, target: Value, name: str, scope: Scope) -> Value:
        if isinstance(target, Instance) and target.of.parent and not name.startswith("."):
            found = self.own(target.of.parent, name)
            return None if found is MISSING else found
        return super().member(target, name, scope)

    def effects(self, file: File) -> Iterator[tuple[Scope, str, str]]:
        for number, _, _, kind, resource, _ in file.calls:
            if kind == "write":
                yield file.scopes[number].definition, "writes", str(resource)
