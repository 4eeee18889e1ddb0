"""The work tree against the merge base. Git is not asked to compare them, which would run the repository's filters."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .changes import Change, compare, find_moves
from .content import kind_by_content
from .disk import MAX_FILE_BYTES, lineage, on_disk, read_bytes, real_path
from .git import Git, GitError, Tracked
from .kinds import Kind, is_code, kind_by_name
from .text import decode
from .walk import FileWalk

_EXPECTED = (Kind.UNSELECTED, Kind.EXCLUDED, Kind.TEST, Kind.DOCUMENT)
_OURS = (Kind.EARLIER_RUN, Kind.OUTPUT)


@dataclass(frozen=True)
class MergeBase:
    git: Git
    files: Mapping[str, Tracked]
    inventory: FileWalk
    commit: str

    @cached_property
    def deleted(self) -> dict[str, Kind]:
        """The kind of each file that is gone."""
        return {
            path: kind_by_name(path, 0)
            for path, file in self.files.items()
            if file.regular and self.inventory.lacks(path) and self.git.tracked.get(path, file).checked_out
        }

    def changes(self, chosen: set[str], texts: Mapping[str, str]) -> tuple[dict[str, Change], dict[str, str]]:
        """What changed in the `chosen` files, and the earlier path of each that moved. `texts` are as they now are."""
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
        new = {path: texts[path] for path in touched if path not in self.deleted}
        gone = {path: text for path, text in old.items() if path not in new}
        moves = find_moves(self.git, gone, {path: text for path, text in new.items() if path not in self.files})
        for path, was in moves.items():
            old[path] = old.pop(was)
        return compare(self.git, old, new), moves

    def unaudited(self, chosen: Collection[str]) -> list[str]:
        """The other paths that changed, prose apart. First come those that a reviewer would not expect to be left."""
        listed = [path for path in {*self.files, *self.git.tracked} if path not in chosen]
        kinds = {
            path: self.inventory.kind_of(path) or kind_by_name(path, 0)
            for path in (*filter(self._has_changed, listed), *self._untracked())
            if path not in chosen and self.inventory.skipped.isdisjoint(lineage(path))
        }
        paths = (path for path, kind in kinds.items() if kind not in _OURS and (kind != Kind.DOCUMENT or is_code(path)))
        return sorted(paths, key=lambda path: (kinds[path] in _EXPECTED, path))

    def _has_changed(self, path: str) -> bool:
        before, staged = self.files.get(path), self.git.tracked.get(path)
        if not before or not staged or before.object_id != staged.object_id:
            return True
        return staged.checked_out and not self._is_same(path)

    def _untracked(self) -> list[str]:
        tracked, ignored = self.git.tracked, self.git.ignored()
        known = {place for path in tracked for place in lineage(path)}
        return [
            path
            for path in {*self.inventory.files, *self.inventory.closed} - known
            if not any(place in ignored or place in tracked for place in lineage(path))
        ]

    def _is_same(self, path: str) -> bool:
        if (file := self.files.get(path) or self._in_submodules.get(path)) is None:
            return False
        # Line endings, `ident` and filters such as LFS make a clean file differ from what git stores.
        if file.regular and self.git.tracked.get(path) == file and self.git.is_as_staged(path):
            return True
        place = Path(on_disk(self.inventory.root, path))
        if place.is_symlink():
            return file.holds(os.fsencode(place.readlink()))
        if not file.regular and place.is_dir():
            with suppress(GitError):
                return not (submodule := self._submodule(path)) or submodule.head()[0] == file.object_id
        content = read_bytes(self.inventory.root, path)
        return content is not None and (file.holds(content) or file.holds(content.replace(b"\r\n", b"\n")))

    @cached_property
    def _in_submodules(self) -> dict[str, Tracked]:
        """The files of those that were walked, at the commit that the merge base names."""
        files: dict[str, Tracked] = {}
        for path, link in self.files.items():
            if not link.regular and any(file.startswith(f"{path}/") for file in self.inventory.files):
                with suppress(GitError):
                    tree = submodule.tree(link.object_id) if (submodule := self._submodule(path)) else {}
                    files |= {f"{path}/{name}": file for name, file in tree.items()}
        return files

    def _submodule(self, path: str) -> Git | None:
        """None unless it is checked out."""
        folder = Path(on_disk(self.inventory.root, path))
        checked_out = real_path(self.inventory.root, path) == path and (folder / ".git").exists()
        return Git(self.git.program, folder, folder) if checked_out else None
