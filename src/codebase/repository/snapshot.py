"""The repository as it stood when the audit began. Tools read this, never the disk."""

import hashlib
import json
import posixpath
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from ...common.errors import ToolError
from ...common.lines import Lines
from ...common.listing import some
from .changes import Change, Removal
from .commits import Commit
from .credentials import CredentialFile
from .dependencies import CarriedDependencies, Dependencies, listings
from .disk import escape, lineage
from .globs import matching, tidy
from .kinds import Kind
from .scope import nearest_paths
from .source import Source, Standing

MAX_PATH_CHARS = 4096


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """The text of a repository at one moment. Every tool reads from it, and never from the disk."""

    root: Path
    sources: Mapping[str, Source]
    """The project's own files, in scope or readable, sorted by path."""
    ignored: Mapping[str, str]
    """Why each other path is left out. A folder that is left out whole is one entry, which ends in a slash."""
    dependencies: Dependencies
    changes: Mapping[str, Change]
    """Under `Scope.diff`, what changed in each file in scope, and the deleted files that would have been."""
    warnings: list[str]
    credential_files: Sequence[CredentialFile] = ()
    """The committed ones that the scope covers. They are ignored, so no lane can report them."""
    moves: Mapping[str, str] = field(default_factory=dict)
    """Under `Scope.diff`, the earlier path of each file that moved. Only its edits, if any, are among the changes."""
    commits: Sequence[Commit] = ()
    """Under `Scope.diff`, those of the change, and those that added the lines that it removes."""

    @property
    def name(self) -> str:
        return escape(self.root.name)

    @cached_property
    def in_scope(self) -> list[Source]:
        return [source for source in self.sources.values() if source.standing is Standing.IN_SCOPE]

    @cached_property
    def readable(self) -> dict[str, str]:
        """Why each path that lanes can read is not audited. A dependency is one entry, which ends in a slash."""
        own = {path: source.reason for path, source in self.sources.items() if source.standing is Standing.READABLE}
        return own | {f"{folder}/": Kind.DEPENDENCY.reason for folder in sorted(self.dependencies.folders)}

    @cached_property
    def unmasked(self) -> Self:
        """With the project's files as they are on disk, for what never leaves this machine."""
        return replace(self, sources={path: source.unmasked for path, source in self.sources.items()})

    def widened(self, paths: Iterable[str]) -> Self:
        """With these files in scope, though the audited change does not edit them."""
        taken = {path: replace(self.sources[path], standing=Standing.IN_SCOPE) for path in paths}
        return replace(self, sources={**self.sources, **taken})

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """For each of the project's files, a short hash of its text, its standing and its change."""
        # Whether an unchanged file is `widened` follows from the rest.
        facts = {
            path: f"{source.unmasked.digest} {Standing.READABLE if source.unchanged else source.standing}"
            for path, source in self.sources.items()
        }
        facts |= {path: f"{facts.get(path)} {json.dumps(astuple(change))}" for path, change in self.changes.items()}
        return {path: _hash(fact)[:16] for path, fact in facts.items()}

    @cached_property
    def digest(self) -> str:
        """Differs if and only if the `fingerprints` do."""
        return _hash(json.dumps(self.fingerprints, sort_keys=True))

    def differences(self, earlier: Mapping[str, str]) -> list[str]:
        """The paths that were added, removed, edited or moved in or out of scope since the `earlier` fingerprints."""
        # A file that was empty and now holds our report is where a pipe, such as `tee`, put it.
        reports = {path for path, reason in self.ignored.items() if reason == Kind.EARLIER_RUN.reason}
        return sorted({path for path, _ in self.fingerprints.items() ^ earlier.items()} - reports)

    def scoped_as(self, earlier: Mapping[str, str]) -> Self:
        """With each unedited file standing as in the `earlier` fingerprints, which another release may have taken."""
        moved = {}
        for path in self.sources.keys() & self.differences(earlier):
            source = self.sources[path]
            for kind in (Kind.SOURCE, Kind.UNSELECTED):
                if earlier.get(path) == _hash(f"{source.unmasked.digest} {kind.standing}")[:16]:
                    moved[path] = replace(source, standing=kind.standing, reason=kind.reason)
        return replace(self, sources={**self.sources, **moved}) if moved else self

    def get(self, path: str) -> Source | None:
        """The project's file or installed dependency with exactly this path."""
        return self.sources.get(path) or self.dependencies.get(path)

    def listing(self, folder: str) -> list[str]:
        """The paths directly in `folder`, dependencies included. Those of folders end in a slash."""
        folder = folder.strip("/")
        return sorted({*self._listings.get(folder, ()), *self.dependencies.listing(folder)})

    @cached_property
    def _listings(self) -> dict[str, set[str]]:
        return listings([*self.sources, *(f"{folder}/" for folder in self.dependencies.folders)])

    def source(self, path: str) -> Source:
        """The file that a model means by `path`. Raises a `ToolError` that says why not, or names the nearest."""
        if source := self.sources.get(path):
            return source
        if len(path) > MAX_PATH_CHARS:
            raise ToolError("That path is too long to be a file of this repository.")
        path = posixpath.normpath(tidy(path).removeprefix(f"{escape(self.root.as_posix())}/"))
        if path.startswith(("/", "../")) and path.lstrip("/") not in self.sources:
            raise ToolError(f"{path} is outside the repository. Give a path relative to its root.")
        if source := self.get(path.lstrip("/")):
            return source
        self._explain_absence(path)
        ending = f"/{path.removeprefix(f'{self.name}/').lower()}"
        if len(meant := [other for other in self.sources if f"/{other.lower()}".endswith(ending)]) == 1:
            return self.sources[meant[0]]
        nearest = some(nearest_paths(path, meant or self.sources))
        raise ToolError(f"There is no file {path}. " + (f"Nearest: {nearest}." if nearest else "Search for it."))

    def why_ignored(self, path: str) -> str | None:
        return next(filter(None, map(self.ignored.get, (path, *(f"{folder}/" for folder in lineage(path))))), None)

    def _explain_absence(self, path: str) -> None:
        if reason := self.why_ignored(path):
            raise ToolError(f"{path} is left out of the audit and cannot be read: {reason}.")
        if path in self.changes:
            raise ToolError(f"{path} was deleted by the change under audit.")
        if inside := self.listing("" if path == "." else path):
            raise ToolError(f"{path} is a folder. It holds {some(inside, 50)}.")

    def select(self, globs: Iterable[str]) -> list[Source]:
        """The files in scope that match one of `globs`."""
        paths = {source.path for source in self.in_scope}
        return [self.sources[path] for path in sorted({path for glob in globs for path in matching(glob, paths)})]

    def edited(self, texts: Mapping[str, str]) -> Self:
        """This snapshot with these files changed or added. The disk is not touched."""
        files = {
            path: replace(self.sources.get(path, Source(path, "")), text=text, original=None)
            for path, text in texts.items()
        }
        return replace(self, sources=dict(sorted({**self.sources, **files}.items())))

    def dump(self) -> bytes:
        """The snapshot, for a worker with no shared disk. Build the index first: what it read is always carried."""
        state = {
            "root": str(self.root),
            "sources": [astuple(source) for source in self.sources.values()],
            "ignored": self.ignored,
            "dependencies": [sorted(self.dependencies.folders), self.dependencies.carried()],
            "changes": [astuple(change) for change in self.changes.values()],
            "warnings": self.warnings,
            "moves": self.moves,
            "commits": self.commits,
        }
        return zlib.compress(json.dumps(state).encode(), level=1)

    @classmethod
    def load(cls, dumped: bytes) -> Self:
        state = json.loads(zlib.decompress(dumped))
        sources = {path: Source(path, text, Standing(word), *rest) for path, text, word, *rest in state["sources"]}
        changes = {
            path: Change(path, list(map(Lines._make, added)), list(map(Removal._make, removed)), deleted)
            for path, added, removed, deleted in state["changes"]
        }
        dependencies = CarriedDependencies(*state["dependencies"])
        root, moves = Path(state["root"]), state.get("moves", {})
        commits = list(map(Commit._make, state.get("commits", ())))
        return cls(root, sources, state["ignored"], dependencies, changes, state["warnings"], (), moves, commits)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
