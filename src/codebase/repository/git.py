"""The one way that git is run. Only commands that read are used, and nothing that the repository configures can run."""

import hashlib
import os
import re
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, Self

from ...common.errors import SetupError
from .disk import escape, installed_program, on_disk
from .git_folder import foreign_place

TIMEOUT_S = 30

_ENVIRONMENT = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    # A partial clone fetches what it lacks through a program of its own choosing.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "LC_ALL": "C",
}
_STAMP = re.compile(rb"([^\0]++)\0  ctime: (\d+):(\d+)\n(?:.*\n){3}  size: (\d+).*\n")
_SETTINGS = ["core.fsmonitor=", f"core.hooksPath={os.devnull}", f"core.excludesFile={os.devnull}"]


class GitError(SetupError):
    """Git is missing, failed or stalled."""


class NoGitError(GitError):
    """The checkout may be sound, but git was not there to answer."""


class Tracked(NamedTuple):
    object_id: str
    regular: bool
    """False for a link or a submodule."""
    checked_out: bool = True
    """False for what a sparse checkout leaves out."""

    def holds(self, content: bytes) -> bool:
        algorithm = "sha1" if len(self.object_id) == 40 else "sha256"
        blob = b"blob %d\0%b" % (len(content), content)
        return hashlib.new(algorithm, blob, usedforsecurity=False).hexdigest() == self.object_id


@dataclass(frozen=True)
class Git:
    """Git as seen from `folder`: paths are relative to it, and nothing outside it is listed."""

    program: str
    checkout: Path
    folder: Path

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        """Git for the checkout that holds `folder`; None if there is no such checkout."""
        checkout = next((place for place in (folder, *folder.parents) if os.path.lexists(place / ".git")), None)
        if checkout is None:
            return None
        if program := installed_program("git", checkout):
            return cls(program, checkout, folder)
        raise NoGitError("Git was not found on the PATH, outside the repository. Install it.")

    @cached_property
    def refusal(self) -> str | None:
        """Why the history must not be read. The index still is: it only says how files that are here stand."""

        def ask(*arguments: str) -> str:
            output = self._run([*self._places, *arguments], self.checkout, success=(0, 1))
            return os.fsdecode(output).removesuffix("\n")

        if not (place := foreign_place(self.checkout, ask)) or self._is_trusted():
            return None
        checkout = escape(str(self.checkout))
        return (
            f"The .git of {checkout} leads to {escape(str(place))}, and nothing there shows that it belongs to this "
            "checkout. If you set that up yourself, as with --shared, --reference or --separate-git-dir, say so: "
            f"`git config --global --add safe.directory {shlex.quote(checkout)}`. If the folder came from someone "
            "else, do not: delete its .git."
        )

    def _is_trusted(self) -> bool:
        """A wildcard does not count: it is set to get past file owners, with no thought of this checkout."""
        named = self._user_setting("--get-all", "safe.directory").split("\n")
        in_force = takewhile(bool, reversed(named))  # An empty value clears those before it.
        return any(Path(path).is_absolute() and Path(os.path.realpath(path)) == self.checkout for path in in_force)

    @cached_property
    def tracked(self) -> dict[str, Tracked]:
        rows = _table(self._ask("ls-files", "-z", "-t", "--stage"))
        return {path: Tracked(name, mode.startswith("100"), tag != "S") for (tag, mode, name, _), path in rows}

    def is_as_staged(self, path: str) -> bool:
        """Whether nothing has written to the file since git last saw it, which is how git itself tells."""
        try:
            status = os.lstat(on_disk(self.folder, path))
        except OSError:
            return False
        return self._stamps.get(path) == (*divmod(status.st_ctime_ns, 10**9), status.st_size)

    @cached_property
    def _stamps(self) -> dict[str, tuple[int, ...]]:
        rows = _STAMP.findall(self._ask("ls-files", "-z", "--debug"))
        return {escape(path): tuple(map(int, stamp)) for path, *stamp in rows}

    def ignored(self) -> set[str]:
        """The untracked files and folders that the repository's ignore files match, or the user's own."""
        listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
        paths = self._ask("-c", f"core.excludesFile={self._user_ignore_file()}", *listing)
        return {escape(path).removesuffix("/") for path in paths.split(b"\0") if path}

    def head(self) -> tuple[str, str | None]:
        """The commit that is checked out, and its branch unless HEAD is detached."""
        commit, ref = escape(self.query("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")).split("\n")[:2]
        return commit, ref.removeprefix("refs/heads/") if ref != "HEAD" else None

    def remote(self, branch: str | None) -> str | None:
        """The address of the remote that `branch` tracks, else of `origin`, else of any. It may hold a password."""
        rows = escape(self.query("config", "--no-includes", "--list", "-z")).split("\0")
        config = {key: value for key, _, value in (row.partition("\n") for row in rows)}
        keys = [f"remote.{config.get(f'branch.{branch}.remote')}.url", "remote.origin.url", *config]
        return next((config[key] for key in keys if key in config and fnmatchcase(key, "remote.*.url")), None)

    def _user_ignore_file(self) -> str:
        settings = os.environ.get("XDG_CONFIG_HOME") or Path(os.environ.get("HOME", "/"), ".config")
        file = self._user_setting("core.excludesFile") or f"{settings}/git/ignore"
        return file if Path(file).is_file() else os.devnull

    def _user_setting(self, *arguments: str) -> str:
        """A path from the user's settings, which no other command sees."""
        home = {
            name: os.environ[name] for name in ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL") if name in os.environ
        }
        query = [f"--git-dir={self.checkout / '.git'}", "config", "--global", "--includes", "--path", *arguments]
        environment = {"GIT_CONFIG_NOSYSTEM": "1", **home}
        output = self._run(query, self.folder, success=(0, 1, 128), environment=environment)
        return os.fsdecode(output).removesuffix("\n")

    def merge_base(self, ref: str) -> str:
        """The commit where HEAD left `ref`."""
        try:
            commit = self.query("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").strip().decode()
            return self.query("merge-base", "--end-of-options", commit, "HEAD").strip().decode()
        except GitError as error:
            problem = f"Cannot find where HEAD left {ref!r}"
            if self.query("rev-parse", "--is-shallow-repository").startswith(b"true"):
                raise SetupError(
                    f"{problem}: this is a shallow clone. Run `git fetch --unshallow` and fetch that branch, "
                    "or set `fetch-depth: 0` on actions/checkout."
                ) from None
            raise SetupError(
                f"{problem}. Give --diff one branch, tag or commit that shares history with HEAD, such as "
                f"origin/main, and `git fetch` it first if it is not here. {error}"
            ) from None

    def tree(self, commit: str) -> dict[str, Tracked]:
        rows = _table(self.query("ls-tree", "-z", "-r", commit))
        return {path: Tracked(name, mode.startswith("100")) for (mode, _, name), path in rows}

    def contents(self, object_ids: Sequence[str], max_bytes: int) -> dict[str, bytes]:
        """The content of each object that is a file of at most `max_bytes`."""
        try:
            headers = self.query("cat-file", "--batch-check", lines=object_ids).decode().splitlines()
            sizes = {name: int(size) for name, kind, size in map(str.split, headers) if kind == "blob"}
        except (GitError, ValueError):
            raise SetupError(
                "This clone lacks the earlier versions of the changed files. Clone it again without --filter."
            ) from None
        wanted = {name: size for name, size in sizes.items() if size <= max_bytes}
        output, contents, end = self.query("cat-file", "--batch", lines=list(wanted)), {}, -1
        for name, size in wanted.items():
            start = output.index(b"\n", end + 1) + 1
            end = start + size
            contents[name] = output[start:end]
        return contents

    def compare(self, scratch: Path) -> bytes:
        """A patch without context from `scratch/old` to `scratch/new`, made where no repository has a say."""
        return self._diff(scratch, "--no-renames", "--text", "--unified=0")

    def renames(self, scratch: Path) -> bytes:
        """The status of each file from `scratch/old` to `scratch/new`, with those paired that are mostly alike."""
        return self._diff(scratch, "--find-renames", "--name-status")

    def _diff(self, scratch: Path, *options: str) -> bytes:
        command = [f"--git-dir={os.devnull}", "diff", "--no-index", "--no-ext-diff", "--no-textconv", *options]
        return self._run([*command, "old", "new"], scratch, success=(0, 1))

    def query(self, *arguments: str, lines: Sequence[str] = ()) -> bytes:
        if self.refusal:
            raise GitError(self.refusal)
        return self._ask(*arguments, lines=lines)

    def _ask(self, *arguments: str, lines: Sequence[str] = ()) -> bytes:
        return self._run([*self._places, *arguments], self.folder, "".join(f"{line}\n" for line in lines))

    @property
    def _places(self) -> list[str]:
        # Naming both overrides `core.worktree`, and lets git read a checkout that another user owns, as in a container.
        return [f"--git-dir={self.checkout / '.git'}", f"--work-tree={self.checkout}"]

    def _run(
        self,
        arguments: list[str],
        folder: Path,
        stdin: str = "",
        success: Sequence[int] = (0,),
        environment: Mapping[str, str] = _ENVIRONMENT,
    ) -> bytes:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        try:
            done = subprocess.run(
                [self.program, "--no-pager", *settings, *arguments],
                cwd=folder,
                env=environment,
                input=stdin.encode(),
                capture_output=True,
                timeout=TIMEOUT_S,
            )
        except subprocess.TimeoutExpired:
            raise NoGitError(f"Git gave no answer in {TIMEOUT_S} seconds.") from None
        except (OSError, ValueError) as error:
            raise NoGitError(f"Git could not be run: {error}.") from None
        if done.returncode not in success:
            raise GitError(f"Git said: {escape(done.stderr).strip()[:300] or 'nothing found'}.")
        return done.stdout


def _table(output: bytes) -> list[tuple[list[str], str]]:
    rows = (row.partition(b"\t") for row in output.split(b"\0") if row)
    return [(fields.decode().split(), escape(path)) for fields, _, path in rows]
