"""The run folder: where it goes, and the lock that lets one process at a time write to it."""

import os
import re
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

import anyio
from filelock import FileLock, Timeout
from platformdirs import user_state_path
from pydantic import ValidationError

from ...common.errors import SetupError, StorageError
from ...common.run_files import FIXES_FOLDER, JOURNAL_FILE, REPORT_FILES, TRACE_FILE
from ...reports.report import Report
from .sqlite import is_blank

LOCK_FILE, LANE_LOCKS = "journal.lock", ".lanes"
JOURNAL_FILES = [JOURNAL_FILE + suffix for suffix in ("", "-wal", "-shm", "-journal")]
FILES = (*JOURNAL_FILES, *REPORT_FILES, LOCK_FILE, LANE_LOCKS, TRACE_FILE)


class RunInUseError(SetupError):
    """Another process holds the run."""


def runs_folder() -> Path:
    return user_state_path("laneaudit")


def choose_folder(out: Path | None, repo: Path) -> Path:
    """A place for a new run. Raises `SetupError` if it already holds one."""
    if out is None:
        name = re.sub(r"[^\w.-]", "_", repo.name, flags=re.ASCII)[:60]
        return runs_folder() / f"{name}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"
    _refuse_a_run_in(out)
    return out.resolve()


def clear(folder: Path) -> None:
    """Make way for a new run, under the lock. After a kill, an older report would pass for this run's."""
    _refuse_a_run_in(folder)
    try:
        for name in (*REPORT_FILES, TRACE_FILE):
            if (folder / name).is_file():
                (folder / name).unlink()
    except OSError as error:
        raise SetupError(f"Cannot replace {error.filename}: {error.strerror}. Give another --out.") from error


def own_paths(folder: Path, repo: Path) -> list[Path]:
    """What a snapshot must pass over, so that a run neither audits its own files nor takes them for a change."""
    inside = folder.is_relative_to(repo) and folder != repo
    ours = (*FILES, FIXES_FOLDER, ".")
    alone = not folder.is_dir() or all(entry.name.startswith(ours) for entry in folder.iterdir())
    if inside and alone:
        return [folder]
    return [*(folder / name for name in FILES), *(folder / FIXES_FOLDER).glob("*.patch")]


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


@asynccontextmanager
async def turn_at(folder: Path, lane: str | None = None) -> AsyncIterator[None]:
    """Wait for the folder's lock, or for one lane's."""
    file = folder / LANE_LOCKS / sha256(lane.encode()).hexdigest()[:16] if lane else folder / LOCK_FILE
    lock = FileLock(file, blocking=False, mode=0o600, thread_local=False)
    while not lock.is_locked:
        try:
            lock.acquire()
        except Timeout:
            await anyio.sleep(0.005)
        except OSError as error:
            raise StorageError(f"Cannot write to the run folder {folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


def _refuse_a_run_in(folder: Path) -> None:
    found = [folder / name for name in (*JOURNAL_FILES, TRACE_FILE) if os.path.lexists(folder / name)]
    plain = all(file.is_file() and not file.is_symlink() for file in found)
    if found and not (plain and folder / JOURNAL_FILE in found and is_blank(folder / JOURNAL_FILE)):
        raise SetupError(f"{folder} already holds a run. Go on with it by `laneaudit resume`, or give another --out.")
    reports = {name: file for name in REPORT_FILES if (file := folder / name).is_file() and not file.is_symlink()}
    ours = "report.json" in reports and _is_report(reports["report.json"])
    if not ours and (theirs := [name for name, file in reports.items() if file.stat().st_size]):
        raise SetupError(f"The audit would replace your {theirs[0]} in {folder}. Give another --out.")


def _is_report(file: Path) -> bool:
    try:
        Report.model_validate_json(file.read_bytes())
    except ValidationError:
        return False
    return True
