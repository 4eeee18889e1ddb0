"""The library's front door. It joins the orchestrator to the reports, so that neither need import the other."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Unpack

import anyio
from pydantic import BaseModel, ValidationError

from .codebase.repository import read_user_file
from .common.errors import SetupError
from .common.files import write_atomically
from .common.records import explain
from .common.run_files import JOURNAL_FILE
from .lanes.spec import Ending, Lane
from .orchestrator import lifecycle
from .orchestrator.backends.temporal import needs_the_extra
from .orchestrator.conclusion import conclude
from .orchestrator.folder import RunInUseError, existing_folder, locked
from .orchestrator.intake import hooks_from, read_lanes, take_order
from .orchestrator.journal import Row, SQLiteStore, replay
from .orchestrator.options import AuditOptions, PathName, ResumeOptions, WorkerOptions
from .orchestrator.plan import forecast
from .orchestrator.prepare import survey
from .orchestrator.settings import Servers
from .orchestrator.stages.answers import Summary
from .orchestrator.transcript import turns_in
from .reports.formats import write_reports
from .reports.plan import Plan
from .reports.report import FORMAT_VERSION, Report, Turn

__all__ = [
    "LaneResult",
    "load_report",
    "load_turns",
    "plan_audit",
    "read_lanes",
    "resume_audit",
    "run_audit",
    "run_audit_sync",
    "run_lane",
    "run_worker",
]


async def run_audit(
    repo: PathName, lanes: Sequence[str | Lane] | None = None, **options: Unpack[AuditOptions]
) -> Report:
    """Audit a repository, and write the journal, the trace and the reports to a run folder.

    `lanes` are `Lane`s or names of presets, and run exactly as given. Without them the audit is planned.
    `AuditOptions` describes the keyword arguments.

    Raises `SetupError` if the audit cannot start, and `StorageError` if it cannot be stored. Any other trouble,
    from a refusal to a bad key, gives a report that is not `complete`. Cancelled, it leaves a run that can be resumed;
    one on workers goes on without it.
    """
    order = await anyio.to_thread.run_sync(take_order, repo, lanes, options)
    return await lifecycle.start(order, _publish)


def run_audit_sync(
    repo: PathName, lanes: Sequence[str | Lane] | None = None, **options: Unpack[AuditOptions]
) -> Report:
    """`run_audit` for scripts, where no event loop is running."""
    with suppress(anyio.NoEventLoopError):
        anyio.current_time()
        raise SetupError("An event loop is already running here. Use `await run_audit(...)` instead.")
    return anyio.run(partial(run_audit, repo, lanes, **options))


async def resume_audit(folder: PathName, **options: Unpack[ResumeOptions]) -> Report:
    """Go on with the run in `folder`, buying again only the requests that were in flight.

    `max_usd` is the new cap for the whole run. Pass again any tools, approver, policy or model object that it had.
    Raises `SetupError` if one is missing, if the source has changed or if another process holds the run.
    To a run that is still going on workers it only attaches.
    """
    return await lifecycle.resume(Path(folder), options, hooks_from(options, ResumeOptions), _publish)


async def run_worker(temporal: str, journal: str, **options: Unpack[WorkerOptions]) -> None:
    """Run the lanes of audits that are given the same `temporal` and `journal`, until stopped or cancelled.

    `WorkerOptions` describes the keyword arguments. Raises `SetupError` if either server cannot be reached.
    """
    with needs_the_extra():
        from .orchestrator.backends.temporal.worker import serve
    await serve(Servers(temporal, journal), options, hooks_from(options, WorkerOptions))


async def plan_audit(
    repo: PathName, lanes: Sequence[str | Lane] | None = None, **options: Unpack[AuditOptions]
) -> Plan:
    """The lanes, scope and cost of the audit that `run_audit` would start with these arguments. It needs no key."""

    def plan() -> Plan:
        workspace, settings, inventory, assignments = survey(take_order(repo, lanes, options))
        return forecast(assignments, workspace, inventory, settings)

    return await anyio.to_thread.run_sync(plan, abandon_on_cancel=True)


@dataclass(frozen=True)
class LaneResult:
    """How one lane ended, its typed answer if it gave one, and the report with its findings and cost."""

    ending: Ending
    answer: BaseModel | None
    report: Report


async def run_lane(repo: PathName, lane: str | Lane, **options: Unpack[AuditOptions]) -> LaneResult:
    """Run one lane by itself. It takes the options of `run_audit`, but verifies only if asked to."""
    options.setdefault("verify", False)
    report = await run_audit(repo, [lane], **options)
    if not report.lanes:
        return LaneResult(Ending.FINISHED if report.complete else Ending.INTERRUPTED, None, report)
    ran = next(iter(report.lanes.values()))
    if isinstance(lane, Lane) and lane.answer:
        return LaneResult(ran.ending, None if ran.answer is None else lane.answer.model_validate(ran.answer), report)
    return LaneResult(ran.ending, Summary(summary=ran.summary) if ran.ending.complete else None, report)


def load_report(path: PathName) -> Report:
    """Read a `report.json`, or rebuild the report of a run folder from its journal, even of a killed run.

    The folder's report files are written afresh, unless the run is still going. Raises `SetupError`.
    """
    if Path(path).is_file():
        return _read_report(Path(path))
    folder = existing_folder(Path(path))
    with suppress(RunInUseError), locked(folder):
        rows = _rows(folder)
        report = conclude(replay(rows)).model_copy(update={"folder": folder})
        write_reports(report, folder, turns_in(rows))
        return report
    return conclude(replay(_rows(folder))).model_copy(update={"folder": folder})


def load_turns(folder: PathName) -> dict[str, list[Turn]]:
    """What each lane of a run said, called and was shown. Raises `SetupError` if the folder holds no run."""
    rows = _rows(existing_folder(Path(folder)))
    # The first row alone tells whether this release can read the rest.
    replay(rows[:1])
    return turns_in(rows)


def _rows(folder: Path) -> list[Row]:
    with closing(SQLiteStore(folder / JOURNAL_FILE)) as store:
        return store.rows(after=0)


def _read_report(file: Path) -> Report:
    try:
        report = Report.model_validate_json(read_user_file(file, "report"))
    except ValidationError as error:
        raise SetupError(f"{file} is not a laneaudit report. {explain(error)}") from None
    if report.format_version > FORMAT_VERSION:
        raise SetupError(f"{file} has format {report.format_version}, which needs a newer laneaudit.")
    return report


def _publish(report: Report, folder: Path, turns: dict[str, list[Turn]], others: dict[Path, str]) -> None:
    write_reports(report, folder, turns)
    for path, text in others.items():
        write_atomically(path, text)
