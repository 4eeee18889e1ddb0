"""Whether a checkout's `.git` is its own. One from an archive can lead to any other repository on the machine."""

import os
from collections.abc import Callable
from pathlib import Path

from .disk import escape, read_bytes

_NEVER_READ = frozenset({"annex", "hooks", "lfs", "modules", "worktrees"})

Ask = Callable[..., str]
"""Runs git in the checkout, and gives its one line of output or nothing."""


def foreign_place(checkout: Path, ask: Ask) -> Path | None:
    """A place that git would read for `checkout`, and that nothing shows to belong to it.

    Whoever made the checkout can write anything in it, so the only proof is a link back from the other side.
    """
    own = common = checkout / ".git"
    if own.is_symlink() or not own.is_dir() or os.path.lexists(own / "commondir"):
        own, common = (_real(checkout / ask("rev-parse", option)) for option in ("--git-dir", "--git-common-dir"))
        if own != common:
            if not _is_worktree(checkout, own, common):
                return common
        elif own.parent != checkout and not _names_as_work_tree(checkout, own, ask):
            return own
    if alternates := _text(common, "objects/info/alternates"):
        return _real(common / "objects" / alternates.partition("\n")[0])
    return next(filter(None, map(_link_out_of, {own, common})), None)


def _is_worktree(checkout: Path, own: Path, common: Path) -> bool:
    back = _text(own, "gitdir").rstrip("\r\n")
    return own.parent == common / "worktrees" and bool(back) and _real((own / back).parent) == checkout


def _names_as_work_tree(checkout: Path, own: Path, ask: Ask) -> bool:
    """As a submodule's repository does."""
    named = (ask("config", f"--file={own / file}", "core.worktree") for file in ("config", "config.worktree"))
    return any(place and _real(own / place) == checkout for place in named)


def _link_out_of(top: Path) -> Path | None:
    """A link to a folder counts wherever it leads, since what lies in that folder may not have been looked at."""
    waiting = [top]
    while waiting:
        folder = waiting.pop()
        try:
            with os.scandir(folder) as entries:
                for entry in (each for each in entries if folder != top or each.name not in _NEVER_READ):
                    if entry.is_symlink():
                        if entry.is_dir() or not _real(entry.path).is_relative_to(top):
                            return _real(entry.path)
                    elif entry.is_dir():
                        waiting.append(Path(entry.path))
        except OSError:
            # Git can pass through a folder that may be entered but not listed.
            if os.access(folder, os.X_OK):
                return folder
    return None


def _text(folder: Path, name: str) -> str:
    """Through a link too, as git reads it."""
    file = _real(folder / name)
    return os.fsdecode(read_bytes(file.parent, escape(file.name)) or b"")


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(str(path).partition("\0")[0]))
