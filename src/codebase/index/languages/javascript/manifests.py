"""What package.json and tsconfig.json say an import means."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from posixpath import join, normpath
from typing import Any

from ...files import Files, folder_of, folders_above

MAX_DEPTH = 8
_CONFIGS = ("tsconfig.json", "tsconfig.base.json", "tsconfig.app.json", "jsconfig.json")
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")
_BUILT = re.compile(r"^(\./)?(dist|build|lib|out)/((esm|cjs|es|types|src)/)?")


class Manifests:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._read = cache(self._parse)
        self._aliases = cache(self._find_aliases)

    def places(self, specifier: str, importer: str) -> Iterator[str]:
        """Where the project's own settings lead a bare specifier, the likeliest first."""
        for folder in folders_above(importer):
            if specifier.startswith("#"):
                yield from _inside(folder, _mapped(self._package(folder).get("imports"), specifier))
            for root, paths in self._aliases(folder):
                yield from (join(root, target) for target in _mapped(paths, specifier))
        name, subpath = _split(specifier)
        if (home := self.packages.get(name)) is not None:
            yield from self._exported(home, subpath)
            yield from (join(home, inner, subpath) for inner in ("src", ""))

    def installed(self, specifier: str, importer: str) -> Iterator[str]:
        name, subpath = _split(specifier)
        for folder in folders_above(importer):
            if self._files.first(join(home := join(folder, "node_modules", name), "package.json")):
                yield from (*self._exported(home, subpath), join(home, subpath))

    def mains(self, folder: str) -> Iterator[str]:
        """What stands for a folder."""
        package = self._package(folder)
        yield from _inside(folder, _targets([package.get(key) for key in ("source", "main", "module")]))
        yield join(folder, "index")

    def published(self) -> Iterator[str]:
        """The places from which the project's packages offer their names to others."""
        for home in self.packages.values():
            if not (package := self._package(home)).get("private"):
                yield from (*_inside(home, _targets(package.get("exports"))), home or ".")

    @cached_property
    def packages(self) -> dict[str, str]:
        """The folder of each of the project's own packages, by name."""
        names = {
            (home := folder_of(path)): self._package(home).get("name") for path in self._files.named("package.json")
        }
        return {name: home for home, name in names.items() if isinstance(name, str)}

    def _package(self, folder: str) -> Mapping[str, Any]:
        return self._read(join(folder, "package.json"))

    def _exported(self, home: str, subpath: str) -> Iterator[str]:
        exports = self._package(home).get("exports")
        by_path = exports if any(key.startswith(".") for key in _table(exports)) else {".": exports}
        return _inside(home, _mapped(by_path, f"./{subpath}".rstrip("/")))

    def _find_aliases(self, folder: str) -> list[tuple[str, Mapping[str, Any]]]:
        """Each table of paths that a folder's settings give, with the folder that its targets start from."""
        aliases: list[tuple[str, Mapping[str, Any]]] = []
        for path in filter(self._files.paths.__contains__, (join(folder, name) for name in _CONFIGS)):
            options = self._options(path, MAX_DEPTH)
            (base_home, base), (home, paths) = (options.get(key, (folder, None)) for key in ("baseUrl", "paths"))
            root = join(base_home, base) if isinstance(base, str) else home
            aliases += [(root, _table(paths))] + [(root, {"*": "*"})] * isinstance(base, str)
        # These frameworks generate their settings, which are then not in the repository.
        for name, defaults in (
            ("svelte.config", {"$lib": "src/lib", "$lib/*": "src/lib/*"}),
            ("nuxt.config", {"~/*": ["app/*", "*"], "@/*": ["app/*", "*"], "~~/*": "*"}),
        ):
            if any(join(folder, name + ending) in self._files.paths for ending in (".js", ".ts", ".mjs")):
                aliases.append((folder, defaults))
        return aliases

    def _options(self, path: str, depth: int) -> dict[str, tuple[str, Any]]:
        """The compiler's options after `extends`, each with the folder of the file that sets it."""
        settings, folder = self._read(path), folder_of(path)
        options: dict[str, tuple[str, Any]] = {}
        for base in list(_targets(settings.get("extends")))[: depth // 2]:
            name, subpath = _split(base)
            installed = (join(above, "node_modules", base) for above in folders_above(path))
            places = [join(folder, base)] if base.startswith(".") else list(installed)
            places += [join(self.packages[name], subpath)] if name in self.packages else []
            for found in self._files.first(
                *(place + end for place in places for end in ("", ".json", "/tsconfig.json"))
            ):
                options |= self._options(found, depth - 1)
        return options | {key: (folder, value) for key, value in _table(settings.get("compilerOptions")).items()}

    def _parse(self, path: str) -> Mapping[str, Any]:
        """TypeScript allows comments and trailing commas. A file that is broken even so says nothing."""
        try:
            return _table(json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", self._files.text(path)))))
        except (ValueError, RecursionError):
            return {}


def _table(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _split(specifier: str) -> tuple[str, str]:
    """A package's name, and the path inside it."""
    name = "/".join(specifier.split("/")[: 1 + specifier.startswith("@")])
    return name, specifier[len(name) + 1 :]


def _targets(value: object, depth: int = MAX_DEPTH) -> Iterator[str]:
    """The paths in a list of fallbacks or a table of conditions. Code goes before its declarations."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict) and depth:
        yield from _targets([value[key] for key in sorted(value, key=lambda key: key == "types")], depth)
    elif isinstance(value, list) and depth:
        yield from (target for option in value for target in _targets(option, depth - 1))


def _mapped(table: object, specifier: str) -> Iterator[str]:
    """The targets of the exact key, or else of the pattern with the longest start."""
    table = _table(table)
    if specifier in table:
        return _targets(table[specifier])
    patterns = (key.partition("*") for key in table if "*" in key)
    fitting = [(start, end) for start, _, end in patterns if specifier.startswith(start) and specifier.endswith(end)]
    if not fitting:
        return iter(())
    start, end = max(fitting, key=lambda pattern: len(pattern[0]))
    star = specifier[len(start) : len(specifier) - len(end)]
    return (target.replace("*", star) for target in _targets(table[f"{start}*{end}"]))


def _inside(home: str, targets: Iterator[str]) -> Iterator[str]:
    """A manifest names what the build makes, of which a repository has the source."""
    for target in targets:
        yield from (normpath(join(home, place)) for place in dict.fromkeys((target, _BUILT.sub("src/", target))))
