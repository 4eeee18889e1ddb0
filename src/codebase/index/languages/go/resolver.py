"""Go: modules, packages and implicit interfaces."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from posixpath import join

from ...facts import SERVICE
from ...files import Files, folder_of, folders_above
from ...resolver import Resolver
from ...values import OUTSIDE, File, Functions, Scope, Value

_REMOTE = re.compile(
    r"\) [A-Z]\w*\((\w+ context\.Context, \w+ \*[^,]+\) \(\*[^,]+, error\)|.*Server(\[.*\])?\) error)$"
)


class GoResolver(Resolver):
    frameworks = ((r"Unimplemented\w+(Server|Handler)", SERVICE, ""),)
    library_manifests = ("go.mod",)

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._package = cache(self._list_package)
        self._packages: dict[File, dict[str, Value]] = {}

    def locate(self, specifier: str, importer: str) -> list[str] | None:
        for prefix in (specifier, *folders_above(specifier)):
            if prefix in self._roots:
                found = self._package(join(self._roots[prefix], specifier.removeprefix(prefix).lstrip("/")).rstrip("/"))
                if found or prefix:
                    return found
        vendored = (
            self._package(join(folder, "vendor", specifier))
            for folder in folders_above(importer)
            if join(folder, "go.mod") in self.files.paths
        )
        return next(filter(None, vendored), None)

    def _list_package(self, folder: str) -> list[str]:
        return [path for path in self.files.listing(folder) if path.endswith(".go") and not path.endswith("_test.go")]

    @cached_property
    def _roots(self) -> dict[str, str]:
        """The folder of each module's path. With no go.mod, an import is a path from the root."""
        roots = {}
        for path in reversed(self.files.named("go.mod")):
            if found := re.search(r'^module\s+"?([^\s"]+)', self.files.text(path), re.MULTILINE):
                roots["" if found[1] == "std" else found[1]] = folder_of(path)
        return roots or {"": ""}

    def module(self, specifier: str, importer: File) -> Value:
        paths = importer.imports[specifier] or ()
        packages = (scope for path in paths if path in self.modules for scope in self.modules[path].scopes[1:2])
        # A generator that lies beside a package is in `main`.
        return next((package.head for package in packages if package.outline.name != "main"), OUTSIDE)

    def unbound(self, name: str, scope: Scope) -> Value:
        """An import goes by the name that its package gives itself."""
        if scope.file not in self._packages:
            packages = (self.module(specifier, scope.file) for specifier in scope.file.imports)
            self._packages[scope.file] = {p.outline.name: p for p in packages if isinstance(p, Scope)}
        return self._packages[scope.file].get(name, OUTSIDE)

    def element(self, of: Value, *, iterated: bool = False) -> Value:
        """`f[T]` is still `f`."""
        return of if isinstance(of, Functions | Scope) else super().element(of, iterated=iterated)

    def is_remote(self, method: Scope) -> bool:
        return bool(_REMOTE.search(method.outline.signature))

    def ancestors(self, of: Scope) -> Iterable[Scope]:
        """A type implements each interface whose methods it has. Embedding overrides nothing."""
        return self.satisfied(of)

    def methods(self, of: Scope) -> set[str]:
        parts = [part for ancestor in self.lineage(of) for part in ancestor.parts]
        return {name for part in parts if part.kind in ("interface", "extension") for name in part.names}
