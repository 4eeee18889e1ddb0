"""Taking a snapshot: list the files, read them, and settle how each stands."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from ...common.errors import SetupError
from ...common.listing import some
from .cautions import cautions
from .changes import Change
from .commits import commits_behind
from .credentials import CredentialFile, credential_line, is_for_development
from .dependencies import Dependencies
from .disk import escape, read_bytes
from .generated import compiled_copies
from .git import Git, GitError, NoGitError
from .globs import MAX_GLOB_CHARS, fits, fixed_part, matcher
from .history import MergeBase
from .kinds import OPTIONAL, Kind
from .layout import Layout
from .reader import SAMPLE_BYTES, Reader, Reading, is_kept
from .scope import Scope, Selection
from .snapshot import Snapshot
from .source import Standing
from .suites import shipped
from .text import decode
from .walk import FileWalk

MAX_TOTAL_MB = 500
MAX_UNAUDITED_NAMED = 30


def take_snapshot(root: Path, scope: Scope | None = None, *, skip: Sequence[Path] = ()) -> Snapshot:
    """Read the repository at `root`, passing over the files and folders in `skip`.

    Raises `SetupError` if it is no folder, is over a limit or has nothing in scope. An empty diff is no error.
    """
    folder, scope = Path(os.path.realpath(root)), scope or Scope()
    if not all(map(fits, [*scope.include, *scope.exclude])):
        raise SetupError(f"A glob is over the limit of {MAX_GLOB_CHARS:,} characters. Split it into several.")
    try:
        os.scandir(folder).close()
    except OSError as error:
        raise SetupError(
            f"Cannot read the repository {escape(str(root))}: {error.strerror}. "
            "Give the path of a folder, and use --include to pick files in it."
        ) from None
    places = [Path(os.path.realpath(path)) for path in skip]
    skipped = {escape(place.relative_to(folder).as_posix()) for place in places if place.is_relative_to(folder)}
    return _Survey(folder, scope, skipped).take()


def _has_ignore_file(root: Path) -> bool:
    """Above `root` as far as the top of its checkout, or anywhere below."""
    for folder in (root, *root.parents):
        if (folder / ".gitignore").is_file():
            return True
        if os.path.lexists(folder / ".git"):
            break
    return any(".gitignore" in files for _, _, files in os.walk(root))


class _Survey:
    def __init__(self, root: Path, scope: Scope, skipped: set[str]) -> None:
        self.root, self.scope = root, scope
        self.warnings: list[str] = []
        self.reader = Reader(root)
        self.readings: dict[str, Reading] = {}
        self.texts: dict[str, str] = {}
        self.moves: dict[str, str] = {}
        self.git, git_ignored = self._ask_git()
        layout = Layout(root, self.git.tracked if self.git else ())
        self.inventory = FileWalk(root, layout, matcher(scope.exclude), skipped)
        self.inventory.walk(git_ignored=git_ignored)
        for glob in (*scope.include, *(scope.paths or ())):
            self.inventory.open(fixed_part(glob))
        self.kinds = self.inventory.files

    def take(self) -> Snapshot:
        base = None if self.scope.diff is None else self._merge_base(self.scope.diff)
        optional = {path: kind for path, kind in self.kinds.items() if kind in OPTIONAL}
        self.kinds |= {path: reading.kind for path, reading in self.reader.read(optional, sample=True)}
        self._read([path for path, kind in self.kinds.items() if kind.standing is not Standing.IGNORED])
        clues = {path: reading.clues for path, reading in self.readings.items()}
        self.kinds |= dict.fromkeys(shipped(self.kinds, self.texts, clues), Kind.SOURCE)
        self.kinds |= dict.fromkeys(compiled_copies(self.kinds, self.texts), Kind.GENERATED)
        chosen = self._choose(base.deleted if base else {})
        if base:
            return self._snapshot(self._narrow_to_changes(base, chosen), base)
        if not any(self.texts[path].strip() for path in chosen):
            raise SetupError(self._why_empty())
        return self._snapshot({}, None)

    def _ask_git(self) -> tuple[Git | None, set[str]]:
        """Ignore files count only in a checkout of this code: elsewhere they could hide any source file."""
        try:
            git = Git.find(self.root)
            if git and git.refusal:
                self.warnings.append(f"No commit is named or linked. {git.refusal}")
            return git, git.ignored() if git and (git.tracked or git.checkout == self.root) else set()
        except GitError as error:
            if self.scope.diff is not None:
                raise
            # What a working copy ignores is often private, and only git can tell it from source that matches too.
            if isinstance(error, NoGitError) and _has_ignore_file(self.root):
                raise SetupError(f"Cannot tell which files .gitignore keeps out of the audit. {error}") from None
            self.warnings.append(f".gitignore is not applied, so build output may be in scope. {error}")
            return None, set()

    def _merge_base(self, ref: str) -> MergeBase:
        if self.git is None:
            raise SetupError(f"--diff needs a git checkout, and {self.root} is not in one. Clone the repository.")
        if self.git.refusal:
            raise SetupError(f"--diff cannot use this history. {self.git.refusal}")
        commit = self.git.merge_base(ref)
        return MergeBase(self.git, self.git.tree(commit), self.inventory, commit)

    def _read(self, paths: Collection[str]) -> None:
        total_mb = sum(self.inventory.sizes[path] for path in (*paths, *self.texts)) / 1_000_000
        if total_mb > MAX_TOTAL_MB:
            raise SetupError(
                f"{self.root} holds {total_mb:,.0f} MB of text, and the limit is {MAX_TOTAL_MB} MB. "
                "Audit one of its folders, or leave some out with --exclude."
            )
        for path, reading in self.reader.read({path: self.kinds[path] for path in paths}):
            self.kinds[path] = reading.kind
            if is_kept(reading.kind):
                self.readings[path], self.texts[path] = reading, reading.text

    def _choose(self, deleted: Mapping[str, Kind]) -> set[str]:
        selection = Selection({**self.kinds, **deleted})
        chosen = selection.pick(self.scope)
        self.warnings += selection.warnings
        self._read(chosen - self.texts.keys() - deleted.keys())
        self.kinds |= {path: Kind.UNSELECTED for path, kind in self.kinds.items() if kind is Kind.SOURCE}
        self.kinds |= dict.fromkeys(chosen & self.texts.keys(), Kind.SOURCE)
        return {path for path in chosen if path in self.texts or path in deleted}

    def _narrow_to_changes(self, base: MergeBase, chosen: set[str]) -> dict[str, Change]:
        # A mistyped glob would otherwise pass every pull request.
        if not chosen and (self.scope.include or self.scope.paths is not None):
            raise SetupError(self._why_empty())
        changes, self.moves = base.changes(chosen, self.texts)
        self.kinds |= dict.fromkeys((chosen & self.texts.keys()) - changes.keys(), Kind.UNCHANGED)
        if unaudited := base.unaudited(chosen):
            self.warnings.append(f"Changed but not audited: {some(unaudited, MAX_UNAUDITED_NAMED)}.")
        return changes

    def _credential_files(self, base: MergeBase | None) -> Iterator[CredentialFile]:
        """Those that git tracks, within the scope that the user gave. Under `--diff`, those that changed."""
        tracked = self.git.tracked if self.git else {}
        paths = {path for path, kind in self.kinds.items() if kind is Kind.SECRET and path in tracked}
        for path in sorted(self.scope.covering(paths)):
            if base and base.files.get(path) == tracked[path]:
                continue
            if line := credential_line(path, decode(read_bytes(self.root, path, SAMPLE_BYTES) or b"")):
                yield CredentialFile(path, line, is_for_development(path))

    def _snapshot(self, changes: dict[str, Change], base: MergeBase | None) -> Snapshot:
        closed = self.inventory.closed
        kinds = sorted((self.kinds | {f"{folder}/": kind for folder, kind in closed.items()}).items())
        sources = {path: self.readings[path].source(path, kind) for path, kind in kinds if path in self.readings}
        ignored = {path: kind.reason for path, kind in kinds if kind.standing is Standing.IGNORED}
        installed = [folder for folder, kind in closed.items() if kind is Kind.DEPENDENCY]
        dependencies = Dependencies(self.root, installed, self.scope.exclude)
        warnings = [*self.warnings, *cautions(self.inventory, dependencies, self.scope)]
        credentials = list(self._credential_files(base))
        commits = commits_behind(base.git, base.commit, changes, self.moves) if base and changes else []
        return Snapshot(self.root, sources, ignored, dependencies, changes, warnings, credentials, self.moves, commits)

    def _why_empty(self) -> str:
        kinds = Counter(kind.reason or "empty" for kind in (*self.kinds.values(), *self.inventory.closed.values()))
        found = "; ".join(f"{reason}: {count:,}" for reason, count in kinds.most_common()) or "no files"
        advice = "Check the path and the scope options, or name the files that you mean with --include."
        return " ".join([f"Nothing in {escape(str(self.root))} is in scope ({found}).", *self.warnings, advice])
