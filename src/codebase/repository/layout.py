"""Telling installed dependencies and build output from the project's own folders, by the manifests around them."""

import posixpath
import re
import tomllib
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from .content import ASSET_FOLDER
from .disk import lineage, read_bytes
from .kinds import Kind, is_code
from .text import decode

_ALWAYS = {
    **dict.fromkeys(["node_modules", "bower_components", "jspm_packages", "site-packages"], Kind.DEPENDENCY),
    **dict.fromkeys(["__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"], Kind.BUILD),
}

_HARDHAT = dict.fromkeys(["artifacts", "cache", "typechain", "typechain-types"], Kind.BUILD)
_BESIDE_MANIFEST = {
    "go.mod": {"vendor": Kind.DEPENDENCY},
    "Gemfile": {f"vendor/{name}": Kind.DEPENDENCY for name in ("bundle", "cache", "assets", "javascript", "ruby")},
    "Cargo.toml": {"target": Kind.BUILD},
    "Podfile": {"Pods": Kind.DEPENDENCY},
    "mix.exs": {"deps": Kind.DEPENDENCY, "_build": Kind.BUILD},
    "soldeer.lock": {"dependencies": Kind.DEPENDENCY},
    "pom.xml": {"target": Kind.BUILD},
    "package.json": {".yarn": Kind.DEPENDENCY, **dict.fromkeys([".next", ".nuxt", ".svelte-kit"], Kind.BUILD)},
    "foundry.toml": dict.fromkeys(["out", "cache", "cache_forge", "broadcast"], Kind.BUILD),
    **{f"hardhat.config.{suffix}": _HARDHAT for suffix in ("js", "cjs", "ts")},
}

_VENDOR_FOLDERS = {"vendor", "_vendor", "vendored", "third_party", "third-party", "thirdparty", "3rdparty", "deps"}
_LICENCE = re.compile(
    r"(\w+-)?(licen[cs]e|copying)([-_][\w.-]+)?(\.(txt|md|rst|html|\d|lib|lesser|mit|bsd))?$", re.IGNORECASE
)
_PACKAGE = re.compile(r"(?i)licen[cs]e|copying|readme|(\.git|src|contracts|package\.json|foundry\.toml)$")
_INSTALLED = {"modules.txt", "autoload.php"}
_PLAIN_NAMES = {"artifacts", "broadcast", "cache", "out", "target"}
"""Build folders whose names a project may also give to its own code."""
_RELEASE = re.compile(r"[a-z][\w.-]*?[-@]v?\d+\.\d+\.\d+", re.IGNORECASE)
_SUBMODULE = re.compile(r'^[ \t]*path[ \t]*=[ \t]*+"?([^"\n]*[^"\s])', re.MULTILINE)


class Layout:
    """Learns what folders are from the listings that it is shown, which must come outermost first."""

    def __init__(self, root: Path, tracked: Collection[str]) -> None:
        self._root, self._tracked = root, tracked
        self._remappings = ""
        self._composer: set[str] = set()
        self._declared: dict[str, Kind] = {}
        self._library_folders: set[str] = set()
        self.submodules: set[str] = set()

    def note(self, folder: str, names: Collection[str]) -> None:
        """Take in what the manifests in `folder` say about the folders below it."""
        for manifest in _BESIDE_MANIFEST.keys() & names:
            self._declared |= {_join(folder, name): kind for name, kind in _BESIDE_MANIFEST[manifest].items()}
        # With git there is no need to guess, and without `src` the built code is all that there is to audit.
        if not self._tracked and "package.json" in names and "src" in names:
            self._declared[_join(folder, "dist")] = Kind.BUILD
        if "composer.json" in names:
            self._composer.add(_join(folder, "vendor"))
        if ".gitmodules" in names:
            self.submodules |= {_join(folder, path) for path in _SUBMODULE.findall(self._text(folder, ".gitmodules"))}
        if "foundry.toml" in names or "remappings.txt" in names:
            self._library_folders.update(self._foundry_libraries(folder))
            self._remappings += self._text(folder, "foundry.toml") + self._text(folder, "remappings.txt")

    def holds_libraries(self, folder: str) -> bool:
        return folder in self._library_folders

    def declared(self, folder: str) -> Kind | None:
        """What `folder` is by its name and the manifests above it; None for the project's own."""
        name = posixpath.basename(folder)
        if folder in self.submodules:
            return Kind.DEPENDENCY
        if _RELEASE.fullmatch(name) and ASSET_FOLDER.search(folder):
            return Kind.DEPENDENCY
        if name.endswith((".dist-info", ".egg-info")):
            return Kind.BUILD
        if self._declared.get(folder) is Kind.BUILD and name in _PLAIN_NAMES and folder in self._committed_code:
            return None
        return _ALWAYS.get(name) or self._declared.get(folder)

    def evident(self, folder: str, names: Collection[str], git_ignored: bool) -> Kind | None:
        """What `folder` is by the `names` in it; None for the project's own."""
        parent, name = posixpath.split(folder)
        if self.holds_libraries(parent):
            remapped = f"{posixpath.basename(parent)}/{name}/" in self._remappings
            if git_ignored or remapped or not names or any(map(_PACKAGE.match, names)):
                return Kind.DEPENDENCY
        environment = ("pyvenv.cfg" in names or "conda-meta" in names) and ("lib" in names or "Lib" in names)
        installed = name == "vendor" and (git_ignored or not _INSTALLED.isdisjoint(names))
        installed = installed or ".cargo-checksum.json" in names or posixpath.dirname(parent) in self._composer
        vendored = not _VENDOR_FOLDERS.isdisjoint((name, posixpath.basename(parent))) and any(
            map(_LICENCE.match, names)
        )
        return Kind.DEPENDENCY if environment or installed or vendored else None

    @cached_property
    def _committed_code(self) -> set[str]:
        return {folder for path in self._tracked if is_code(path) for folder in lineage(path)}

    def _foundry_libraries(self, folder: str) -> Iterator[str]:
        try:
            profile = tomllib.loads(self._text(folder, "foundry.toml"))["profile"]["default"]
            own, libraries = _join(folder, profile.get("src", "src")), profile.get("libs", ["lib"])
            paths = [_join(folder, library) for library in libraries]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            own, paths = _join(folder, "src"), [_join(folder, "lib")]
        return (path for path in paths if path not in lineage(own))

    def _text(self, folder: str, name: str) -> str:
        return decode(read_bytes(self._root, _join(folder, name)) or b"")


def _join(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))
