"""Installed dependencies. There can be a hundred times more of them than of the project, so each is read on demand."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from .content import kind_by_content
from .disk import MAX_FILE_BYTES, entries, lineage, read_bytes, real_path
from .globs import matcher
from .kinds import Kind, is_code, kind_by_name
from .source import Source, Standing
from .text import decode
from .walk import VERSION_CONTROL

MAX_CARRIED_CHARS = 30_000_000
MAX_CARRIED_FILES = 5_000


class Dependencies:
    """The files under `folders`. Once read, a file keeps its text."""

    def __init__(self, root: Path, folders: Sequence[str] = (), exclude: Sequence[str] = ()) -> None:
        self.folders = frozenset(folders)
        self._root, self.excluded = root, matcher(exclude)
        self._read: dict[str, Source | None] = {}

    def get(self, path: str) -> Source | None:
        if path not in self._read and self._holds(path):
            self._read[path] = self._load(path)
        return self._read.get(path)

    def listing(self, folder: str) -> list[str]:
        """The paths directly in `folder`, which is or lies in a dependency. Those of folders end in a slash."""
        if not (self._holds(folder) and self._holds(real_path(self._root, folder) or "")):
            return []
        try:
            found = entries(self._root, folder).items()
            return sorted(
                f"{folder}/{name}{'/' * entry.is_dir()}" for name, entry in found if name not in VERSION_CONTROL
            )
        except OSError:
            return []

    def carried(self) -> dict[str, str]:
        """Text for a worker without this disk, within a bound: what was read so far, then the code around it."""
        texts = {path: source.text for path, source in list(self._read.items()) if source}
        room = MAX_CARRIED_CHARS - sum(map(len, texts.values()))
        for path in self._outwards_from(list(texts)):
            if room <= 0 or len(texts) >= MAX_CARRIED_FILES:
                break
            if path not in texts and is_code(path) and (source := self._load(path)):
                texts[path] = source.text
                room -= len(source.text)
        return texts

    def _outwards_from(self, paths: list[str]) -> Iterator[str]:
        folders = list(dict.fromkeys([*map(posixpath.dirname, paths), *sorted(self.folders)]))
        seen = {real_path(self._root, folder) for folder in folders}
        for folder in folders:
            for path in self.listing(folder):
                if not path.endswith("/"):
                    yield path
                elif (real := real_path(self._root, path)) not in seen:
                    seen.add(real)
                    folders.append(path[:-1])

    def _holds(self, path: str) -> bool:
        plain = {"", ".", "..", *VERSION_CONTROL}.isdisjoint(path.lower().split("/"))
        return plain and not self.folders.isdisjoint(lineage(path)) and not self.excluded(path)

    def _load(self, path: str) -> Source | None:
        # pnpm installs packages as links, so a link is followed as long as it stays among the dependencies.
        real = real_path(self._root, path)
        if not real or not self._holds(real) or any(_is_ignored(kind_by_name(name, 0)) for name in (path, real)):
            return None
        if (content := read_bytes(self._root, real)) is None or len(content) > MAX_FILE_BYTES:
            return None
        text = decode(content)
        return None if _is_ignored(kind_by_content(path, text)) else _source(path, text).masked()


class CarriedDependencies(Dependencies):
    """Dependencies that came with a snapshot. The disk is another machine's, and is never touched."""

    def __init__(self, folders: Sequence[str], texts: Mapping[str, str]) -> None:
        super().__init__(Path(), folders)
        self._read = {path: _source(path, text) for path, text in texts.items()}
        self._listings = listings(texts)

    def get(self, path: str) -> Source | None:
        return self._read.get(path)

    def listing(self, folder: str) -> list[str]:
        return sorted(self._listings.get(folder, ()))

    def carried(self) -> dict[str, str]:
        return {path: source.text for path, source in self._read.items() if source}


def listings(paths: Iterable[str]) -> dict[str, set[str]]:
    """What lies directly in each folder above `paths`. Folders end in a slash."""
    found: dict[str, set[str]] = {}
    for path in paths:
        while path:
            folder = posixpath.dirname(path.removesuffix("/"))
            found.setdefault(folder, set()).add(path)
            path = folder and f"{folder}/"
    return found


def _is_ignored(kind: Kind | None) -> bool:
    return kind is not None and kind.standing is Standing.IGNORED


def _source(path: str, text: str) -> Source:
    return Source(path, text, Standing.READABLE, Kind.DEPENDENCY.reason, dependency=True)
