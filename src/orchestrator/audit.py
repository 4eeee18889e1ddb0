"""A run from its start, or its resumption, to the report in its folder. However it ends, the folder gets one."""

from collections.abc import Sequence
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic

import anyio
from anyio.abc import TaskStatus

from ..common.errors import SetupError, StorageError
from ..common.run_files import JOURNAL_FILE
from ..common.tasks import plain_errors
from ..lanes.spec import Role
from ..reports.report import Report
from ..tools.fixing import check_toolchains
from .backends.agent.backend import AgentBackend
from .backends.backend import Backend, new_cap
from .backends.local import LocalBackend
from .backends.temporal import needs_the_extra
from .config.dependencies import Dependencies
from .config.follow_up import follow_up_settings
from .config.options import FixOptions, ResumeOptions, RunOptions
from .config.request import AuditRequest, servers_from
from .config.settings import Servers, Settings
from .config.validation import check_resumption
from .journal import Journal, RunState, SQLiteStore
from .journal.entries import INTERRUPTED, FollowUp, RemoteRun
from .journal.folder import choose_folder, clear, existing_folder, locked
from .results.publish import publish
from .results.report import build_report
from .results.selection import named_findings, unfixed_findings
from .source import SourceChangedError
from .telemetry import EventEmitter, Telemetry, TraceFile, current_traceparent, within_trace


async def start(request: AuditRequest) -> Report:
    began, folder = monotonic(), choose_folder(request.out, request.settings.repo)
    async with _Audit(folder, request.dependencies) as audit:
        backend = await audit.reach_backend(request.settings, request.servers)
        started = await backend.prepare(request)
        store = backend.store(audit.take_folder(afresh=True))
        telemetry = await audit.begin_trace(started.settings)
        started = replace(started, traceparent=current_traceparent(), preparation_s=monotonic() - began)
        return await audit.run(await Journal.create(store, started), backend, telemetry)


async def resume(folder: Path, options: ResumeOptions, dependencies: Dependencies) -> Report:
    async with _Audit(existing_folder(folder), dependencies) as audit:
        in_folder = audit.take_folder()
        journal = await Journal.open(in_folder)
        state = journal.state
        backend = await audit.reach_backend(
            state.settings, _servers_to_resume(state.placement, options), state.placement
        )
        await journal.go_on_in(backend.store(in_folder))
        if state.finished and _is_done(build_report(state), options.get("max_usd")):
            with suppress(SourceChangedError):
                await backend.revisit(state)
                return await audit.publish(journal)
        check_resumption(state.settings, options)
        await backend.reopen(journal, options.get("max_usd"))
        return await audit.run(journal, backend, await audit.begin_trace(state.settings, state.traceparent))


def _is_done(report: Report, max_usd: float | None) -> bool:
    """A complete run goes on only for the depth that a higher cap buys."""
    return report.complete and not (report.depth_not_bought and (max_usd or 0) > (report.max_usd or 0))


async def fix(folder: Path, ids: Sequence[str], options: FixOptions, dependencies: Dependencies) -> Report:
    async with _Audit(existing_folder(folder), dependencies) as audit:
        journal = await Journal.open(audit.take_folder())
        state = journal.state
        _require_followable(state, folder)
        cap = new_cap(state, options.get("max_usd"), dependencies)
        settings, report = follow_up_settings(state.settings, options, dependencies, cap), build_report(state)
        findings = named_findings(report, ids) if ids else unfixed_findings(report, can_prove=bool(settings.proving))
        if not findings:
            return await audit.publish(journal)
        backend = audit.backend_here(settings)
        workspace = await backend.take_up(state, settings)
        if settings.proving:
            await check_toolchains(workspace.snapshot, [each.locations[0].path for each in findings], settings.proving)
        await journal.write(FollowUp(Role.FIX, findings, settings))
        return await audit.run(journal, backend, await audit.begin_trace(settings, state.traceparent))


def _require_followable(state: RunState, folder: Path) -> None:
    if state.placement:
        raise SetupError("This run's lanes ran on workers, which have no checkout to patch. Audit it here first.")
    if not state.finished:
        go_on = "agent status" if state.settings.agent else "resume"
        raise SetupError(f"This run has lanes that have not ended. Finish it first: laneaudit {go_on} {folder}")


class _Audit(AsyncExitStack):
    """What one process holds while it attends to a run: the folder's lock, the connections and the trace."""

    def __init__(self, folder: Path, dependencies: Dependencies) -> None:
        super().__init__()
        self._folder, self._dependencies = folder, dependencies
        self._spans = ExitStack()
        """Closed before the report is written, since the report shows the trace."""

    async def reach_backend(
        self, settings: Settings, servers: Servers | None, remote: RemoteRun | None = None
    ) -> Backend:
        if settings.agent or servers is None:
            return self.backend_here(settings)
        with needs_the_extra():
            from .backends.temporal.backend import TemporalBackend
        return await TemporalBackend.reach(servers, remote, self._folder, self._dependencies, self)

    def backend_here(self, settings: Settings) -> AgentBackend | LocalBackend:
        return AgentBackend(self._folder) if settings.agent else LocalBackend(self._folder, self._dependencies, self)

    def take_folder(self, *, afresh: bool = False) -> SQLiteStore:
        self.enter_context(locked(self._folder))
        if afresh:
            clear(self._folder)
        self._in_folder = self.enter_context(closing(SQLiteStore(self._folder / JOURNAL_FILE)))
        return self._in_folder

    async def begin_trace(self, settings: Settings, traceparent: str | None = None) -> Telemetry:
        """Open the audit's span, in the caller's trace or in the one that `traceparent` carries on."""
        trace = TraceFile(self._folder)
        trace.mend()
        telemetry = await self.enter_async_context(Telemetry(settings, self._dependencies, trace.write))
        self.enter_context(self._spans)
        if traceparent:
            self._spans.enter_context(within_trace(traceparent))
        self._spans.enter_context(telemetry.audit(settings.repo.name))
        return telemetry

    async def run(self, journal: Journal, backend: Backend, telemetry: Telemetry) -> Report:
        emitter = EventEmitter(journal.state, self._dependencies.on_event)
        journal.listeners.append(emitter.notice)
        emitter.announce(self._folder)
        try:
            with self._spans, plain_errors():
                async with anyio.create_task_group() as tasks:
                    if self._dependencies.stop:
                        await tasks.start(_halt_when, self._dependencies.stop, journal)
                    await backend.run(journal, telemetry)
                    tasks.cancel_scope.cancel()
        except BaseException as error:
            with suppress(StorageError):
                if not isinstance(error, Exception):
                    await backend.leave(journal)
                await self.publish(journal)
            raise
        return await self.publish(journal)

    async def publish(self, journal: Journal) -> Report:
        return await publish(journal, self._in_folder, self._folder)


async def _halt_when(stop: anyio.Event, journal: Journal, task_status: TaskStatus[None]) -> None:
    """Reports itself started only once a `stop` that is already set has taken effect."""
    if stop.is_set():
        await journal.write(INTERRUPTED)
    task_status.started()
    await stop.wait()
    await journal.write(INTERRUPTED)


def _servers_to_resume(remote: RemoteRun | None, options: RunOptions) -> Servers | None:
    """Those that the run began with, unless others are given. The stored URL has no password."""
    temporal, journal = options.get("temporal"), options.get("journal")
    if remote:
        return servers_from({**options, "temporal": temporal or remote.temporal, "journal": journal or remote.journal})
    if temporal or journal:
        raise SetupError("This run began without workers, so it goes on without. Leave out --temporal and --journal.")
    return None
