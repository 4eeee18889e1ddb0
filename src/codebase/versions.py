"""Which versions the manifests and lock files give to the package behind an import. No format is parsed in full."""

import re
import sys
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from .parsing import language_of
from .repository import Snapshot
from .repository.disk import read_bytes
from .repository.kinds import Kind
from .repository.text import decode

MAX_LOCK_BYTES = 20_000_000


class _Ecosystem(NamedTuple):
    manifests: str
    standard: frozenset[str] | None = None
    """The roots of its standard library, where a package need not be named as it is imported."""


_NODE = _Ecosystem(r"package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lock")
_ECOSYSTEMS = {
    "python": _Ecosystem(
        r"[\w.-]*(requirements|constraints)[\w./-]*\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|Pipfile(\.lock)?"
        r"|(poetry|uv|pdm)\.lock",
        frozenset(sys.stdlib_module_names),
    ),
    **dict.fromkeys(("javascript", "typescript", "tsx", "solidity"), _NODE),
    "go": _Ecosystem(r"go\.mod"),
    "rust": _Ecosystem(r"Cargo\.(toml|lock)"),
    "java": _Ecosystem(r"pom\.xml|build\.gradle(\.kts)?|gradle\.lockfile|libs\.versions\.toml", frozenset({"java"})),
    "csharp": _Ecosystem(r"[\w.-]+\.(csproj|props)|packages\.lock\.json", frozenset({"System"})),
    "php": _Ecosystem(r"composer\.(json|lock)", frozenset()),
    "ruby": _Ecosystem(r"Gemfile(\.lock)?", frozenset()),
}
_ENTRY = re.compile(
    r"""^[^\w@\n]*+(?:name\W{1,8}|artifactId>|(?:require|gem|implementation|api)[ (]\W{0,8}|Package\w+ Include=")?"""
    r"(?:\S{0,300}node_modules/)?(?P<name>@?[\w./-]+).*(?:\n[^\w\n]*+version\b.*)?",
    re.MULTILINE,
)
_INLINE = re.compile(r"""["'](?P<name>[\w.-]+)(?:\[[\w, -]*\])? ?[<>=~!]=?[^"'\n]*""")
_VERSION = re.compile(r"""\d\.\d|[=^~"'v@]\d|@ ?\w+[+:]""")
_SEPARATOR = re.compile(r"[./:\\]+")


class Versions:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._entries = cache(self._read_entries)
        self._of = cache(self._find)

    def of(self, module: str, importer: str) -> list[str]:
        """The lines that give the version of a module from outside. If its package cannot be told, those of all."""
        ecosystem = _ECOSYSTEMS.get(language_of(importer) or "")
        return self._of(module, ecosystem) if ecosystem else []

    def _find(self, module: str, ecosystem: _Ecosystem) -> list[str]:
        parts = _SEPARATOR.split(module)
        if parts[0] in (ecosystem.standard or ()):
            return []
        entries, root = self._entries(ecosystem), _plain(parts[0])
        names = [name for name in accumulate(map(_plain, parts)) if name in entries]
        if not names and ecosystem.standard is not None:
            alike = [name for name in entries if min(len(name), len(root)) > 3 and (root in name or name in root)]
            names = alike or list(entries)
        return sorted({line for name in names for line in entries[name]})

    def _read_entries(self, ecosystem: _Ecosystem) -> Mapping[str, list[str]]:
        snapshot, is_manifest = self._snapshot, re.compile(rf"(^|/)({ecosystem.manifests})$").search
        texts = [source.text for path, source in snapshot.sources.items() if is_manifest(path)]
        locks = (path for path, reason in snapshot.ignored.items() if reason == Kind.LOCK.reason and is_manifest(path))
        texts += (decode(read_bytes(snapshot.root, path, MAX_LOCK_BYTES) or b"") for path in locks)
        entries = defaultdict(list)
        for entry in (entry for text in texts for pattern in (_ENTRY, _INLINE) for entry in pattern.finditer(text)):
            if _VERSION.search(entry[0]):
                entries[_plain(entry["name"])].append("".join(entry[0].split()).rstrip(","))
        return entries


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower()
