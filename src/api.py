"""The library's front door."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Unpack, cast

import anyio
from pydantic import BaseModel

from .codebase.secrets import Redactor
from .common.errors import SetupError
from .lanes.spec import Ending, Lane
from .orchestrator import audit
from .orchestrator.backends.temporal import needs_the_extra
from .orchestrator.config.dependencies import dependencies_from
from .orchestrator.config.options import (
    AuditOptions,
    FixOptions,
    PathName,
    RecheckOptions,
    ResumeOptions,
    WorkerOptions,
)
from .orchestrator.config.request import parse_request
from .orchestrator.config.settings import Servers
from .orchestrator.journal import replay
from .orchestrator.journal.folder import RunInUseError, existing_folder, locked
from .orchestrator.journal.transcript import turns_in
from .orchestrator.plan import forecast
from .orchestrator.results.publish import write_report
from .orchestrator.results.report import build_report
from .orchestrator.runs import read_report, rows_in
from .orchestrator.source import prepare, recheck_request
from .orchestrator.stages.stage import Summary
from .reports.plan import Plan
from .reports.report import Report, Turn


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
    request = await anyio.to_thread.run_sync(parse_request, repo, lanes, options)
    return await audit.start(request)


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
    Raises `SetupError` if one is missing or another process holds the run. If the source was edited, what still
    holds is kept, and the rest is read again.
    To a run that is still going on workers it only attaches.
    """
    return await audit.resume(Path(folder), options, dependencies_from(options, ResumeOptions))


async def fix_findings(folder: PathName, ids: Sequence[str] = (), **options: Unpack[FixOptions]) -> Report:
    """Have a patch and a regression test written for findings of the finished run in `folder`, under its cap.

    Without `ids`, for each finding in force that lacks a patch. The result is each finding's `fix`, and
    `fixes/ID.patch` in the folder; the repository is never touched. For coding agents it only queues the lanes.
    `FixOptions` describes the keyword arguments. Raises `SetupError`, as for a missing toolchain, before any spend.
    """
    named = [ids] if isinstance(ids, str) else ids
    return await audit.fix(Path(folder), named, options, dependencies_from(options, FixOptions))


async def recheck_findings(run: PathName, ids: Sequence[str] = (), **options: Unpack[RecheckOptions]) -> Report:
    """Have a lane for each of these findings read today's code, and say whether it is fixed. By default, all in force.

    `run` is a run folder, its `report.json` or `"last"`, and stays as it is. The answers are each finding's `life`, in
    the report of a new run that a later `since` can name. For coding agents it only queues the lanes.
    `RecheckOptions` describes the keyword arguments. Raises `SetupError` before any spend.
    """
    named = [ids] if isinstance(ids, str) else ids
    return await audit.start(await anyio.to_thread.run_sync(recheck_request, Path(run), named, options))


async def start_agent_audit(
    repo: PathName, lanes: Sequence[str | Lane] | None = None, **options: Unpack[AuditOptions]
) -> Path:
    """Plan an audit whose lanes coding agents will run, and return its folder, for `AgentRun`. It needs no key.

    It takes the arguments of `run_audit`, except those about models, dollars and workers. Raises `SetupError`.
    """
    request = await anyio.to_thread.run_sync(partial(parse_request, repo, lanes, options, agent=True))
    report = await audit.start(request)
    return cast(Path, report.folder)


async def run_worker(temporal: str, journal: str, **options: Unpack[WorkerOptions]) -> None:
    """Run the lanes of audits that are given the same `temporal` and `journal`, until stopped or cancelled.

    `WorkerOptions` describes the keyword arguments. Raises `SetupError` if either server cannot be reached.
    """
    with needs_the_extra():
        from .orchestrator.backends.temporal.worker import serve
    await serve(Servers(temporal, journal), options, dependencies_from(options, WorkerOptions))


async def plan_audit(
    repo: PathName, lanes: Sequence[str | Lane] | None = None, **options: Unpack[AuditOptions]
) -> Plan:
    """The lanes, scope and cost of the audit that `run_audit` would start with these arguments. It needs no key."""

    def plan() -> Plan:
        workspace, started = prepare(parse_request(repo, lanes, options))
        return forecast(started.plan, workspace, started.inventory, started.settings, started.carried)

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
        return read_report(Path(path))
    folder = existing_folder(Path(path))
    with suppress(RunInUseError), locked(folder):
        rows = rows_in(folder)
        return write_report(replay(rows), rows, folder)
    return build_report(replay(rows_in(folder)), folder)


def load_turns(folder: PathName) -> dict[str, list[Turn]]:
    """What each lane of a run said, called and was shown. Raises `SetupError` if the folder holds no run."""
    rows = rows_in(Path(folder))
    return Redactor(replay(rows).reported)(turns_in(rows))
