"""The module systems of JavaScript and TypeScript: ES modules and CommonJS, path aliases, workspaces, node_modules."""

import re
from collections.abc import Iterator, Sequence
from posixpath import join, normpath

from ...facts import Expression
from ...files import Files, folder_of
from ...names import END
from ...resolver import Resolver
from ...values import MISSING, OUTSIDE, File, Functions, Instance, Missing, Scope, Signature, Value
from .manifests import Manifests

EXPORT = "export "
"""Before each name that a module exports."""
WHOLE = "module.exports"

_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts")
_ASSET = re.compile(r"\.(json|s?[ac]ss|less|svg|png|jpe?g|gif|webp|html|md|wasm|node|vue|svelte)$|[?!:]")
_NODE = frozenset(
    "assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain "  # noqa: SIM905
    "events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl "
    "stream string_decoder timers tls tty url util v8 vm worker_threads zlib".split()
)
_GLOBALS = frozenset(
    "Array Buffer Date Error JSON Math Number Object Promise Reflect RegExp String Symbol "  # noqa: SIM905
    "console document process".split()
)


class JavaScriptResolver(Resolver):
    builtin_methods = frozenset(
        "add bind call catch concat delete every filter find finally forEach get has includes indexOf join keys map "  # noqa: SIM905
        "match pop push reduce replace set shift slice some sort splice split test then toString trim values".split()
    )
    gives_element = frozenset({"get", "find", "pop", "shift", "at"})
    gives_container = frozenset({"filter", "slice", "concat", "sort", "reverse", "values"})

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._located: dict[tuple[str, str], list[str]] = {}
        self._manifests = Manifests(files)

    def locate(self, specifier: str, importer: str) -> list[str] | None:
        if _ASSET.search(specifier) or specifier in _NODE:
            return None
        key = (specifier, folder_of(importer))
        if key not in self._located:
            self._located[key] = next(filter(None, map(self._open, self._places(specifier, importer))), [])
        return self._located[key] or (None if specifier.partition("/")[0] in _NODE else [])

    def _places(self, specifier: str, importer: str) -> Iterator[str]:
        if specifier.startswith("."):
            yield join(folder_of(importer), specifier)
        else:
            yield from self._manifests.places(specifier, importer)
            yield from self._manifests.installed(specifier, importer)

    def _open(self, place: str) -> list[str]:
        """The file that a path means: with its extension added or changed, or as a folder."""
        if found := self._file(place):
            return found
        inside = (path for main in self._manifests.mains(place) for path in (main, f"{main}/index"))
        return next(filter(None, map(self._file, inside)), [])

    def _file(self, place: str) -> list[str]:
        stem = re.sub(r"\.[mc]?jsx?$", "", place := normpath(place))
        paths = [place] * place.endswith(_EXTENSIONS) + [stem + extension for extension in _EXTENSIONS]
        return self.files.first(*paths)

    def public(self, files: Sequence[File]) -> Iterator[Value]:
        """What the main files of the published packages export, and the classes and functions that hang on it."""
        paths = dict.fromkeys(path for place in self._manifests.published() for path in self._open(place))
        for module in (self.modules[path].scopes[0] for path in paths if path in self.modules):
            names = (name for source in (module, *self.wildcards(module)) for name in source.names)
            exported = [self._export(module, name.removeprefix(EXPORT)) for name in names if name.startswith(EXPORT)]
            for value in (self._whole(module), *exported):
                value = self._whole(value) if isinstance(value, Scope) and value.kind == "module" else value
                yield value
                owner = (
                    value.of
                    if isinstance(value, Instance)
                    else value.scopes[0]
                    if isinstance(value, Functions)
                    else value
                )
                if isinstance(owner, Scope) and owner.kind != "module":
                    members = (name for part in owner.parts if part.is_type for name in part.names)
                    yield from (self.member(value, name, module) for name in members)

    def unbound(self, name: str, scope: Scope) -> Value:
        if name in ("exports", "module"):
            return scope.file.scopes[0]
        return OUTSIDE if name in _GLOBALS else None

    def evaluate(self, expression: Expression, scope: Scope, at: int = END) -> Value:
        if isinstance(expression, tuple) and expression[0] == "required":
            module = self.evaluate(expression[1], scope, at)
            return self._whole(module) if isinstance(module, Scope) and not self._has_exports(module) else module
        return super().evaluate(expression, scope, at)

    def member(self, target: Value, name: str, scope: Scope) -> Value:
        if isinstance(target, Scope) and target.kind == "module":
            return self._export(target, name)
        found = super().member(target, name, scope)
        if found is None and name in ("call", "apply") and isinstance(target, Functions):
            return target
        if found is None and name == "then" and isinstance(target, Instance):
            return Signature((Signature((target,), None),), None, builtin=True)
        return found

    def exported(self, scope: Scope, name: str) -> Value | Missing:
        """`export *` passes names on, and brings none into scope."""
        return self.own(scope, name)

    def invoked(self, callee: Value) -> Value:
        return super().invoked(self._whole(callee) if isinstance(callee, Scope) and callee.kind == "module" else callee)

    def _export(self, module: Scope, name: str) -> Value:
        found: Value | Missing = self.own(module, EXPORT + name)
        if found is MISSING and name in ("default", "exports"):
            return self._whole(module)
        if (
            found is MISSING
            and isinstance(whole := self._whole(module), Scope | Instance | Functions)
            and whole != module
        ):
            return self.member(whole, name, module)
        for source in (module, *self.wildcards(module)):
            if (found := self.own(source, EXPORT + name)) is not MISSING:
                return found
        return None

    def _whole(self, module: Scope) -> Value:
        found = self.own(module, WHOLE)
        return module if found is MISSING else found

    def _has_exports(self, module: Scope) -> bool:
        """Whether it adds to `module.exports`, so that the object it assigned is not all there is."""
        return any(name.startswith(EXPORT) for name in module.names)
