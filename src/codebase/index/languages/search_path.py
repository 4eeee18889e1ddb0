"""Finds an imported file when the search path is set by a build that is not run."""

from collections import defaultdict
from collections.abc import Iterable
from posixpath import commonpath


class SearchPath:
    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in sorted(paths):
            self._by_name[path.rpartition("/")[2]].append(path)

    def find(self, ending: str, importer: str) -> list[str]:
        """The path with that ending that lies nearest to the importer, in a list; or an empty list."""
        named = self._by_name.get(ending.rpartition("/")[2], ())
        found = [path for path in named if f"/{path}".endswith(f"/{ending}") and path != importer]
        return sorted(found, key=lambda path: (-len(commonpath([path, importer])), len(path)))[:1]
