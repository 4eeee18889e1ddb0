"""The index's only view of the repository. It notes what was asked, so that a cached index can be checked."""

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..repository import Snapshot, Source


class Files:
    def __init__(self, snapshot: "Snapshot") -> None:
        self.name = snapshot.name
        self.paths = snapshot.sources.keys()
        """The project's own files."""
        self.digests: dict[str, str | None] = {}
        self.listings: dict[str, list[str]] = {}
        self._snapshot = snapshot

    def get(self, path: str) -> "Source | None":
        """A file of the project or of an installed dependency."""
        source = self._snapshot.get(path)
        self.digests[path] = source.digest if source else None
        return source

    def first(self, *paths: str) -> list[str]:
        """The first of the paths that is a file, normalised and in a list; or an empty list."""
        for path in map(posixpath.normpath, paths):
            if path in self.paths or self.get(path):
                return [path]
        return []

    def named(self, name: str) -> list[str]:
        """The project's files of that name in any folder, such as its manifests, sorted."""
        return sorted(path for path in self.paths if path.rpartition("/")[2] == name)

    def text(self, path: str) -> str:
        source = self.get(posixpath.normpath(path))
        return source.text if source else ""

    def listing(self, folder: str) -> list[str]:
        """The paths directly in a folder. Those of folders end in a slash."""
        if folder not in self.listings:
            self.listings[folder] = self._snapshot.listing(folder)
        return self.listings[folder]


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def folders_above(path: str) -> Iterator[str]:
    """From a file's own folder up to the root, which is the empty string."""
    while path:
        path = folder_of(path)
        yield path
