"""The run folder: where it goes, and the lock that lets one process at a time write to it."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_state_path

from ..errors import SetupError
from .journal import JOURNAL_FILE
from .telemetry import TRACE_FILE

LOCK_FILE = "journal.lock"
FILES = (
    *(JOURNAL_FILE + suffix for suffix in ("", "-wal", "-shm", "-journal")),
    *(f"report.{suffix}" for suffix in ("json", "md", "sarif", "html")),
    LOCK_FILE,
    TRACE_FILE,
)


class RunInUseError(SetupError):
    """Another process holds the run."""


def choose_folder(out: Path | None, repo: Path) -> Path:
    """A place for a new run. Raises `SetupError` if it already holds one."""
    if out is None:
        name = re.sub(r"[^\w.-]", "_", repo.name, flags=re.ASCII)[:60]
        return user_state_path("laneaudit") / f"{name}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    if any(os.path.lexists(out / name) for name in FILES if name.startswith(JOURNAL_FILE) or name == TRACE_FILE):
        raise SetupError(f"{out} already holds a run. Go on with it by `laneaudit resume`, or give another --out.")
    return out.resolve()


def refuse_planted_link(path: Path, repo: Path) -> Path:
    """A path that the user named, unless the audited repository could make it lead to some other file."""
    for step in (path.absolute(), *path.absolute().parents):
        if step.is_symlink() and step.parent.resolve().is_relative_to(repo):
            raise SetupError(f"{step} is a link inside the audited repository. Name the file that it leads to instead.")
    return path


def own_paths(folder: Path, repo: Path) -> list[Path]:
    """What a snapshot must pass over, so that a run neither audits its own files nor takes them for a change."""
    inside = folder.is_relative_to(repo) and folder != repo
    alone = not folder.is_dir() or all(entry.name.startswith((*FILES, ".")) for entry in folder.iterdir())
    return [folder] if inside and alone else [folder / name for name in FILES]


def existing_folder(folder: Path) -> Path:
    if not (folder / JOURNAL_FILE).is_file():
        raise SetupError(
            f"{folder} is not a run folder: it has no {JOURNAL_FILE}. Give the folder that an audit named."
        )
    return folder.resolve()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process dies, so a killed run needs no clearing up."""
    lock = FileLock(folder / LOCK_FILE, blocking=False, mode=0o600, thread_local=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise RunInUseError(f"Another process is running the audit in {folder}. Wait for it, or stop it.") from None
    except OSError as error:
        raise SetupError(f"Cannot use {folder} as the run folder: {error.strerror}. Give another --out.") from error
    try:
        yield
    finally:
        lock.release()
