"""Listing a repository without reading its files or following a link."""

import os
import posixpath
import stat
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from pathlib import Path

from ...common.errors import SetupError
from ...common.run_files import JOURNAL_FILE, REPORT_FILES, TRACE_FILE
from .disk import entries, lineage, on_disk, real_path, redirected_output
from .kinds import Kind, kind_by_name
from .layout import Layout

MAX_FILES = 200_000
MAX_DEPTH = 64

VERSION_CONTROL = frozenset({".git", ".hg", ".svn", ".jj"})

_OPENABLE = (Kind.DEPENDENCY, Kind.BUILD, Kind.GIT_IGNORED)


@dataclass
class FileWalk:
    root: Path
    layout: Layout
    excluded: Callable[[str], bool]
    skipped: Set[str]
    """Paths of our own making, such as the run folder. They are not even listed."""
    files: dict[str, Kind] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    closed: dict[str, Kind] = field(default_factory=dict)
    """The folders that were not entered."""
    _output: Set[tuple[int, int]] = field(default_factory=redirected_output)
    _seen: int = 0

    def walk(self, start: str = "", git_ignored: Set[str] = frozenset()) -> None:
        """Add everything under the folder `start`, which is entered whatever it is."""
        pending = [(start, False)]
        while pending:
            folder, ignored = pending.pop()
            try:
                found = entries(self.root, folder)
            except OSError:
                self.closed[folder] = Kind.UNREADABLE
                continue
            if folder != start and (
                kind := self.layout.evident(folder, found, ignored) or self._hidden(folder, ignored)
            ):
                self.closed[folder] = kind
                continue
            self._count(len(found))
            self.layout.note(folder, found)
            for name, entry in found.items():
                path = posixpath.join(folder, name)
                if name in VERSION_CONTROL or path in self.skipped:
                    continue
                if JOURNAL_FILE in found and name in (*REPORT_FILES, TRACE_FILE) and not entry.is_dir():
                    self.files[path] = Kind.EARLIER_RUN
                elif not entry.is_dir(follow_symlinks=False):
                    self.files[path] = self._file_kind(path, git_ignored=ignored or path in git_ignored)
                elif kind := self._folder_kind(path):
                    self.closed[path] = kind
                else:
                    pending.append((path, ignored or path in git_ignored))

    def open(self, path: str) -> None:
        """Add a dependency, build output or what git ignores, because the user spelled out its `path`."""
        if not VERSION_CONTROL.isdisjoint(path.lower().split("/")):
            return
        if self.kind_of(path) in _OPENABLE:
            self._enter(path)
        elif path not in self.files and not any(file.startswith(f"{path}/") for file in self.files):
            for folder in [folder for folder in self.closed if folder.startswith(f"{path}/")]:
                self.open(folder)

    def kind_of(self, path: str) -> Kind | None:
        """The kind of a file, or of the closed folder that it lies in; None if there is neither."""
        return self.files.get(path) or next(filter(None, map(self.closed.get, reversed(lineage(path)))), None)

    def lacks(self, path: str) -> bool:
        """Whether nothing is at `path`, though it was looked for."""
        return not self.kind_of(path) and self.skipped.isdisjoint(lineage(path)) and not self.excluded(path)

    def _enter(self, path: str) -> None:
        if real_path(self.root, path) != path:
            return
        if not Path(on_disk(self.root, path)).is_dir():
            self.files[path] = self._file_kind(path, git_ignored=False)
            return
        if self.closed.get(path) is not Kind.DEPENDENCY:
            self.closed.pop(path, None)
        self.walk(path)

    def _hidden(self, folder: str, ignored: bool) -> Kind | None:
        # A folder of libraries that git ignores is entered all the same, to find the dependencies in it.
        return Kind.GIT_IGNORED if ignored and not self.layout.holds_libraries(folder) else None

    def _folder_kind(self, path: str) -> Kind | None:
        if self.excluded(f"{path}/"):
            return Kind.EXCLUDED
        return Kind.TOO_DEEP if path.count("/") >= MAX_DEPTH else self.layout.declared(path)

    def _file_kind(self, path: str, *, git_ignored: bool) -> Kind:
        if self.excluded(path):
            return Kind.EXCLUDED
        try:
            status = os.lstat(on_disk(self.root, path))
        except OSError:
            return Kind.UNREADABLE
        if not stat.S_ISREG(status.st_mode):
            return Kind.LINK if stat.S_ISLNK(status.st_mode) else Kind.SPECIAL
        if (status.st_dev, status.st_ino) in self._output:
            return Kind.OUTPUT
        self.sizes[path] = status.st_size
        kind = kind_by_name(path, self.sizes[path])
        return Kind.GIT_IGNORED if git_ignored and kind is not Kind.SECRET else kind

    def _count(self, more: int) -> None:
        self._seen += more
        if self._seen > MAX_FILES:
            raise SetupError(
                f"{self.root} holds more than {MAX_FILES:,} files, which is the limit. "
                "Audit one of its folders, or leave some out with --exclude."
            )
