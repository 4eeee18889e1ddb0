"""Runs that have ended: reading one back, and those that are kept in the user's state directory."""

import os
import re
import shutil
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from ..codebase.repository import read_user_file
from ..codebase.secrets import Redactor
from ..common.errors import LaneauditError, SetupError, StorageError
from ..common.records import Record, explain
from ..common.run_files import JOURNAL_FILE
from ..reports.report import FORMAT_VERSION, Report
from .config.settings import Settings
from .journal import Row, SQLiteStore, replay
from .journal.codec import started_in
from .journal.folder import RunInUseError, existing_folder, locked, runs_folder
from .results.report import build_report

LAST = Path("last")
DAY_S = 86_400


class Run(Record):
    """A run folder. What its report would say is None if it has none, as after a kill."""

    folder: Path
    used_at: datetime
    """When a file in it was last written."""
    size_bytes: int
    repository: str | None = None
    commit: str | None = None
    complete: bool | None = None
    findings: int | None = None
    cost_usd: float | None = None


def list_runs() -> list[Run]:
    """The runs in the user's state directory, the most recently used first. One that was given `out` is not there."""
    return sorted(map(_described, _kept()), key=lambda run: run.used_at, reverse=True)


def prune_runs(days: float) -> list[Run]:
    """Delete the listed runs that nothing has written to for this many days, and return them. One in use is spared."""
    if not days >= 0:
        raise SetupError("Give the age from which runs are deleted as a number of days, 0 or more.")
    now, deleted = datetime.now(UTC), []
    for run in (run for run in list_runs() if (now - run.used_at).total_seconds() >= days * DAY_S):
        try:
            with suppress(RunInUseError), locked(run.folder):
                shutil.rmtree(run.folder)
                deleted.append(run)
        except OSError as error:
            raise StorageError(f"Cannot delete {error.filename}: {error.strerror}.") from error
    return deleted


def last_run(repo: Path, *, offline: bool = False) -> Path:
    """The newest kept audit of all of `repo`. Unless this one is `offline`, rules alone would give it nothing."""
    starts = {}
    for folder in _kept():
        with suppress(LaneauditError), closing(SQLiteStore(folder / JOURNAL_FILE)) as store:
            for first in store.rows(after=0, most=1):
                settings = started_in(first).settings
                if settings.repo == repo and settings.scope.diff is None and (offline or not settings.offline):
                    starts[folder] = first.time
    if not starts:
        raise SetupError(f"`laneaudit runs` has no audit of {repo} to be the last. Name a run, or start without one.")
    newest = sorted(starts, key=starts.__getitem__, reverse=True)
    return next(filter(_has_anything_to_carry, newest), newest[0])


def _has_anything_to_carry(run: Path) -> bool:
    """A false start, as with a wrong key, must not hide the audits before it."""
    report = build_report(replay(rows_in(run)))
    return bool(report.complete or report.readings or report.since or any(each.origin for each in report.findings))


def earlier_report(run: Path) -> Report:
    """That of a run to go on from, which is left as it is. Raises `SetupError`."""
    if (run / JOURNAL_FILE).is_file():
        state = replay(rows_in(run))
        # A report is shared, so it lacks the passages of a file with a weak password, which would pass for changed.
        report = build_report(state).model_copy(update={"passages": state.manifest.passages})
    else:
        report = _parsed(run / "report.json" if run.is_dir() else run)
    if report.passages is None:
        raise SetupError(
            f"{run} is from laneaudit 0.1.0, which did not record the code that it read. Audit once without it, "
            "and name that run from then on."
        )
    known = (*report.findings, *report.rejected, *report.suppressed, *report.absent)
    if not all(re.fullmatch(r"[\w-]{1,64}", finding.id) for finding in known):
        raise SetupError(f"{run} has a finding whose id laneaudit did not make. Give the report as it was written.")
    return report


def settings_in(run: Path) -> Settings | None:
    """Those that a run began with. A report does not have them."""
    return replay(rows_in(run)[:1]).settings if (run / JOURNAL_FILE).is_file() else None


def rows_in(folder: Path) -> list[Row]:
    with closing(SQLiteStore(existing_folder(folder) / JOURNAL_FILE)) as store:
        return store.rows(after=0)


def read_report(file: Path) -> Report:
    report = _parsed(file)
    # Release 0.1.0 masked nothing.
    return Redactor([*report.findings, *report.rejected, *report.suppressed])(report)


def _parsed(file: Path) -> Report:
    try:
        report = Report.model_validate_json(read_user_file(file, "report"))
    except ValidationError as error:
        raise SetupError(f"{file} is not a laneaudit report. {explain(error)}") from None
    if report.format_version > FORMAT_VERSION:
        raise SetupError(f"{file} has format {report.format_version}, which needs a newer laneaudit.")
    return report


def _kept() -> list[Path]:
    return [file.parent for file in runs_folder().glob(f"*/{JOURNAL_FILE}") if not file.parent.is_symlink()]


def _described(folder: Path) -> Run:
    files: dict[Path, os.stat_result] = {}
    for file in folder.rglob("*"):
        with suppress(FileNotFoundError):
            files |= {} if file.is_dir() else {file: file.lstat()}
    # Reading a journal touches its files, so they tell the age only if nothing else does.
    written = [status for file, status in files.items() if not file.name.startswith("journal.")] or files.values()
    used_at = datetime.fromtimestamp(max((status.st_mtime for status in written), default=0), UTC)
    run = Run(folder=folder, used_at=used_at, size_bytes=sum(status.st_size for status in files.values()))
    try:
        report = _parsed(folder / "report.json")
    except SetupError:
        return run
    facts = {name: getattr(report, name) for name in ("repository", "complete", "cost_usd")}
    commit = report.revision and report.revision.commit
    return run.model_copy(update=facts | {"commit": commit, "findings": len(report.findings)})
