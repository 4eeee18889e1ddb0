"""The module systems of JavaScript and TypeScript: ES modules and CommonJS, path aliases, workspaces, node_modules."""

import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import join, normpath

from ...facts import Expression
from ...files import Files, folder_of, folders_above
from ...names import END
from ...resolver import Resolver
from ...values import MISSING, OUTSIDE, Functions, Instance, Missing, Scope, Signature, Value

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
# Settings are picked out by pattern, as a tsconfig.json has comments and trailing commas and is no JSON.
_ALIAS = re.compile(r'"([^"*\n]*)(\*?)"\s*:\s*\[\s*"([^"*\n]*)\*?"')


def _setting(manifest: str, key: str) -> str | None:
    found = re.search(rf'"{key}"\s*:\s*"([^"\n]*)"', manifest)
    return found[1] if found else None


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
        self._aliases: dict[str, list[tuple[str, bool, str]]] = {}

    def locate(self, specifier: str, importer: str) -> list[str] | None:
        if _ASSET.search(specifier) or specifier.partition("/")[0] in _NODE:
            return None
        key = (specifier, folder_of(importer))
        if key not in self._located:
            self._located[key] = next(filter(None, map(self._open, self._places(specifier, importer))), [])
        return self._located[key]

    def _places(self, specifier: str, importer: str) -> Iterator[str]:
        if specifier.startswith("."):
            yield join(folder_of(importer), specifier)
            return
        for folder in folders_above(importer):
            for prefix, open_ended, target in self._aliases_of(folder):
                if specifier == prefix or (open_ended and specifier.startswith(prefix)):
                    yield target + specifier.removeprefix(prefix)
        name = "/".join(specifier.split("/")[: 1 + specifier.startswith("@")])
        if (home := self._workspaces.get(name)) is not None:
            yield from (join(home, inner, specifier[len(name) + 1 :]) for inner in ("src", ""))
        for folder in folders_above(importer):
            if self.files.first(join(folder, "node_modules", name, "package.json")):
                yield join(folder, "node_modules", specifier)

    def _open(self, place: str) -> list[str]:
        """The file that a path means: with its extension added or changed, or as a folder."""
        if found := self._file(place):
            return found
        main = _setting(self.files.text(join(place, "package.json")), "main")
        inside = [*((main, f"{main}/index") if main else ()), "index"]
        return next(filter(None, (self._file(join(place, path)) for path in inside)), [])

    def _file(self, place: str) -> list[str]:
        stem = re.sub(r"\.[mc]?jsx?$", "", place := normpath(place))
        paths = [place] * place.endswith(_EXTENSIONS) + [stem + extension for extension in _EXTENSIONS]
        return self.files.first(*paths)

    def _aliases_of(self, folder: str) -> list[tuple[str, bool, str]]:
        if folder not in self._aliases:
            aliases = self._aliases[folder] = []
            for name in ("tsconfig.json", "tsconfig.base.json", "tsconfig.app.json", "jsconfig.json"):
                if join(folder, name) in self.files.paths:
                    settings = self.files.text(join(folder, name))
                    base = _setting(settings, "baseUrl")
                    root = join(folder, base or ".", "")
                    paths = _ALIAS.findall(settings.partition('"paths"')[2].partition("}")[0])
                    aliases += [(prefix, bool(star), root + target) for prefix, star, target in paths]
                    aliases += [("", True, root)] if base else []
        return self._aliases[folder]

    @cached_property
    def _workspaces(self) -> dict[str | None, str]:
        manifests = self.files.named("package.json")
        return {_setting(self.files.text(path), "name"): folder_of(path) for path in manifests}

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
