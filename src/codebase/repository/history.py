"""The work tree against the merge base. Git is not asked to compare them, which would run the repository's filters."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from .changes import Change, compare
from .content import kind_by_content
from .disk import MAX_FILE_BYTES, read_bytes
from .git import Git, Tracked
from .kinds import Kind, kind_by_name
from .text import decode
from .walk import FileWalk

_EXPECTED = (Kind.SOURCE, Kind.UNSELECTED, Kind.UNCHANGED, Kind.EXCLUDED, Kind.TEST, Kind.DOCUMENT, None)


@dataclass(frozen=True)
class MergeBase:
    git: Git
    files: Mapping[str, Tracked]
    inventory: FileWalk

    @cached_property
    def deleted(self) -> dict[str, Kind]:
        """The kind of each file that is gone."""
        return {
            path: kind_by_name(path, 0)
            for path, file in self.files.items()
            if file.regular and self.inventory.lacks(path) and self.git.tracked.get(path, file).checked_out
        }

    def changes(self, chosen: set[str], texts: Mapping[str, str]) -> dict[str, Change]:
        """What changed in the `chosen` files, of which those that still exist have the given `texts`."""
        touched = [path for path in chosen if path in self.deleted or not self._is_same(path)]
        earlier = {path: file.object_id for path in touched if (file := self.files.get(path)) and file.regular}
        contents = self.git.contents(list(earlier.values()), MAX_FILE_BYTES)
        old = {path: decode(contents[object_id]) for path, object_id in earlier.items() if object_id in contents}
        # The earlier version may have been a key or a binary, whatever the file is now.
        old = {
            path: text
            for path, text in old.items()
            if kind_by_content(path, text) not in (Kind.SECRET, Kind.BINARY, Kind.MINIFIED)
        }
        return compare(self.git, old, {path: texts[path] for path in touched if path not in self.deleted})

    def unaudited(self) -> list[str]:
        """Changed paths that a reviewer should look at, since no lane will: dependencies, bundles, links and so on."""
        before = {path: file.object_id for path, file in self.files.items()}
        changed = [path for path, file in self.git.tracked.items() if before.get(path) != file.object_id]
        return [path for path in changed if self.inventory.kind_of(path) not in _EXPECTED]

    def _is_same(self, path: str) -> bool:
        if (file := self.files.get(path)) is None or (content := read_bytes(self.inventory.root, path)) is None:
            return False
        return file.holds(content)
