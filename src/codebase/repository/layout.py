"""Telling installed dependencies and build output from the project's own folders, by the manifests around them."""

import posixpath
import re
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path

from .content import ASSET_FOLDER
from .disk import lineage, read_bytes
from .kinds import Kind
from .text import decode

_ALWAYS = {
    **dict.fromkeys(["node_modules", "bower_components", "jspm_packages", "site-packages"], Kind.DEPENDENCY),
    **dict.fromkeys(["__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"], Kind.BUILD),
}

_HARDHAT = dict.fromkeys(["artifacts", "cache", "typechain", "typechain-types"], Kind.BUILD)
_BESIDE_MANIFEST = {
    "go.mod": {"vendor": Kind.DEPENDENCY},
    "composer.json": {"vendor": Kind.DEPENDENCY},
    "Gemfile": {"vendor": Kind.DEPENDENCY},
    "Cargo.toml": {"vendor": Kind.DEPENDENCY, "target": Kind.BUILD},
    "Podfile": {"Pods": Kind.DEPENDENCY},
    "mix.exs": {"deps": Kind.DEPENDENCY, "_build": Kind.BUILD},
    "soldeer.lock": {"dependencies": Kind.DEPENDENCY},
    "pom.xml": {"target": Kind.BUILD},
    "package.json": {".yarn": Kind.DEPENDENCY, **dict.fromkeys([".next", ".nuxt", ".svelte-kit"], Kind.BUILD)},
    "foundry.toml": dict.fromkeys(["out", "cache", "cache_forge", "broadcast"], Kind.BUILD),
    **{f"hardhat.config.{suffix}": _HARDHAT for suffix in ("js", "cjs", "ts")},
}

_VENDOR_FOLDERS = {"vendor", "_vendor", "vendored", "third_party", "third-party", "thirdparty", "3rdparty", "deps"}
_LICENCE = re.compile(r"licen[cs]e|copying", re.IGNORECASE)
_RELEASE = re.compile(r"[a-z][\w.-]*?[-@]v?\d+\.\d+\.\d+", re.IGNORECASE)
_SUBMODULE = re.compile(r'^[ \t]*path[ \t]*=[ \t]*+"?([^"\n]*[^"\s])', re.MULTILINE)


class Layout:
    """Learns what folders are from the listings that it is shown, which must come outermost first."""

    def __init__(self, root: Path, *, in_git: bool) -> None:
        self._root, self._in_git = root, in_git
        self._declared: dict[str, Kind] = {}
        self._library_folders: set[str] = set()
        self.submodules: set[str] = set()

    def note(self, folder: str, names: Collection[str]) -> None:
        """Take in what the manifests in `folder` say about the folders below it."""
        for manifest in _BESIDE_MANIFEST.keys() & names:
            self._declared |= {_join(folder, name): kind for name, kind in _BESIDE_MANIFEST[manifest].items()}
        # With git there is no need to guess, and without `src` the built code is all that there is to audit.
        if not self._in_git and "package.json" in names and "src" in names:
            self._declared[_join(folder, "dist")] = Kind.BUILD
        if ".gitmodules" in names:
            self.submodules |= {_join(folder, path) for path in _SUBMODULE.findall(self._text(folder, ".gitmodules"))}
        if "foundry.toml" in names or "remappings.txt" in names:
            self._library_folders.update(self._foundry_libraries(folder))

    def holds_libraries(self, folder: str) -> bool:
        return folder in self._library_folders

    def declared(self, folder: str) -> Kind | None:
        """What `folder` is by its name and the manifests above it; None for the project's own."""
        parent, name = posixpath.split(folder)
        if folder in self.submodules or self.holds_libraries(parent):
            return Kind.DEPENDENCY
        if _RELEASE.fullmatch(name) and ASSET_FOLDER.search(folder):
            return Kind.DEPENDENCY
        if name.endswith((".dist-info", ".egg-info")):
            return Kind.BUILD
        return _ALWAYS.get(name) or self._declared.get(folder)

    @staticmethod
    def evident(folder: str, names: Collection[str]) -> Kind | None:
        """What `folder` is by the `names` in it; None for the project's own."""
        parent, name = posixpath.split(folder)
        environment = ("pyvenv.cfg" in names or "conda-meta" in names) and ("lib" in names or "Lib" in names)
        installed = name == "vendor" and ("modules.txt" in names or "autoload.php" in names)
        vendored = not _VENDOR_FOLDERS.isdisjoint((name, posixpath.basename(parent))) and any(
            map(_LICENCE.match, names)
        )
        return Kind.DEPENDENCY if environment or installed or vendored else None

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
