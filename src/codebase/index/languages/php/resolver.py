"""PHP: includes, Composer's autoloading, and which variables a function sees."""

import json
from functools import cached_property
from posixpath import join

from ...files import folder_of
from ...values import OUTSIDE, Scope, Value
from ..nominal import NominalResolver


class PhpResolver(NominalResolver):
    builtin_methods = frozenset({"get", "first", "all", "where", "map", "filter", "count", "format", "toArray"})

    def locate(self, specifier: str, importer: str) -> list[str] | None:
        if not specifier.startswith("\\"):
            beside = self.files.first(join(folder_of(importer), specifier))
            return beside or self.search_path.find(specifier, importer) or None
        paths = [
            join(folder, specifier.removeprefix(prefix).replace("\\", "/") + ".php")
            for prefix, folder in self._autoloaded
            if specifier.startswith(prefix)
        ]
        return self.files.first(*paths) or None

    @cached_property
    def _autoloaded(self) -> list[tuple[str, str]]:
        """Each namespace of Composer's PSR-4 maps, with its folder."""
        found = []
        for path in self.files.named("composer.json"):
            try:
                for prefix, folders in json.loads(self.files.text(path))["autoload"]["psr-4"].items():
                    listed = [folders] if isinstance(folders, str) else folders
                    found += [(f"\\{prefix}", join(folder_of(path), folder)) for folder in listed]
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                continue
        return found

    def lookup(self, name: str, start: Scope, at: int) -> Value:
        """A named function sees none of the variables around it."""
        if name.startswith("$"):
            scope = start
            while scope.parent and name not in scope.names and scope.kind in ("lambda", "package"):
                scope = scope.parent
            return super().lookup(name, scope, at) if name in scope.names else None
        return super().lookup(name, start, at)

    def unbound(self, name: str, scope: Scope) -> Value:
        return None if name.startswith("$") else OUTSIDE
