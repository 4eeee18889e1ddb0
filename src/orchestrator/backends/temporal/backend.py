"""The submitter's side: hand an audit to the workers, and follow it into the run folder."""

import secrets
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Self

import anyio
from temporalio.client import Client, WorkflowFailureError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError

from ....common.errors import SetupError, StorageError
from ....common.run_files import TRACE_FILE
from ....lanes.spec import Lane
from ...config.dependencies import Dependencies
from ...config.request import AuditRequest
from ...config.settings import Servers, Settings
from ...journal import Journal, RunState, SQLiteStore, Store
from ...journal.entries import Halted, RemoteRun, Resumed, Started
from ...source import prepare
from ...telemetry import Telemetry, TraceFile, logger
from ..backend import new_cap
from .client import ANSWER_WITHIN_S, connect_temporal, gist
from .database import Database
from .storage import Mirrored, PostgresStore, get_spans, put_blob
from .watch import Watch, no_worker
from .worker_policy import AdmissionRequest
from .workflows import AUDITS, Admission, Audit, Grant, Job

PATIENCE_AT_THE_START_S, PATIENCE_LATER_S = 15, 300
MENTION_AFTER_S = 3


class TemporalBackend:
    def __init__(
        self, servers: Servers, client: Client, database: Database, folder: Path, dependencies: Dependencies
    ) -> None:
        self._servers, self._client, self._database = servers, client, database
        self._folder, self._dependencies = folder, dependencies
        self._run = f"audit-{secrets.token_hex(8)}"
        self._grant: Grant | None = None
        """None while it only attaches to an audit that is under way."""

    @classmethod
    async def reach(
        cls,
        servers: Servers,
        placement: RemoteRun | None,
        folder: Path,
        dependencies: Dependencies,
        stack: AsyncExitStack,
    ) -> Self:
        database = await stack.enter_async_context(Database(servers.journal, servers.patience_s or PATIENCE_LATER_S))
        backend = cls(servers, await connect_temporal(servers.temporal), database, folder, dependencies)
        if placement:
            backend._run = placement.run
            if not await PostgresStore(database, placement.run).exists():
                raise SetupError(f"The database ({database.name}) does not hold this run. Give its own --journal.")
        return backend

    async def prepare(self, request: AuditRequest) -> Started:
        """The plan is made for the cap that the workers allow, so they are asked first."""
        grant = await self._ask_admission(request.settings, request.lanes or [])
        fitted = request.settings.model_copy(update={"max_usd": grant.max_usd, "max_lanes": grant.max_lanes})

        def read() -> tuple[Started, bytes]:
            workspace, started = prepare(replace(request, settings=fitted), self._folder)
            return started, workspace.snapshot.dump()

        started, dumped = await anyio.to_thread.run_sync(read, abandon_on_cancel=True)
        snapshot = await put_blob(self._database, dumped)
        return replace(started, placement=RemoteRun(self._run, snapshot, self._servers.temporal, self._database.name))

    def store(self, in_folder: SQLiteStore) -> Store:
        return Mirrored(PostgresStore(self._database, self._run), in_folder)

    async def revisit(self, state: RunState) -> None:
        await self._fetch_spans()

    async def reopen(self, journal: Journal, max_usd: float | None) -> None:
        state, watch = journal.state, self._watch(journal)
        if not (state.halted or state.finished) and await watch.is_running():
            if max_usd not in (None, state.settings.max_usd):
                raise SetupError("This audit is still going, so its cap stays. Attach without one, and stop it first.")
            return
        asked = state.settings.model_copy(update={"max_usd": new_cap(state, max_usd, self._dependencies)})
        grant = await self._ask_admission(asked, state.given_lanes)
        # Requests of a halted run may still be in flight, and resuming would forfeit them.
        await watch.until_closed()
        await journal.write(Resumed(grant.max_usd))

    async def run(self, journal: Journal, telemetry: Telemetry) -> None:
        if self._grant:
            await self._submit(Job(self._run, self._grant.heartbeat_timeout_s))
        failure = await self._watch(journal).until_closed()
        if not (journal.state.finished or journal.state.halted):
            # Whichever worker has yet to hear of it must spend no more.
            await journal.write(Halted(f"The audit's workflow ended early. {failure}"))
        await self._fetch_spans()

    async def leave(self, journal: Journal) -> None:
        if not journal.state.halted:
            logger().warning("audit_goes_on", reason="The workers carry on with it, and `resume` attaches again.")
        with anyio.move_on_after(1, shield=True):
            await self._fetch_spans()

    async def _ask_admission(self, settings: Settings, lanes: list[Lane]) -> Grant:
        """Raises `SetupError` if a worker refuses the audit, or none answers."""
        digest = await put_blob(
            self._database, AdmissionRequest(settings=settings, lanes=lanes).model_dump_json().encode()
        )
        patience_s, absent = self._servers.patience_s or PATIENCE_AT_THE_START_S, no_worker(self._servers.temporal)
        try:
            with anyio.fail_after(patience_s):
                admission = await self._client.start_workflow(
                    Admission.run,
                    digest,
                    id=f"{self._run}-admission-{secrets.token_hex(4)}",
                    task_queue=AUDITS,
                    execution_timeout=timedelta(seconds=min(patience_s, 86_400) + 5),
                    task_timeout=timedelta(seconds=2),
                )
                with anyio.move_on_after(MENTION_AFTER_S):
                    self._grant = await admission.result()
                if not self._grant:
                    logger().warning("waiting_for_worker", reason=absent)
                    self._grant = await admission.result()
        except TimeoutError:
            raise SetupError(absent) from None
        except WorkflowFailureError as error:
            raise SetupError(f"A worker refused this audit. {gist(error)}.") from None
        except RPCError as error:
            raise SetupError(self._not_taken(error)) from None
        if self._grant.max_usd < settings.max_usd and settings.calls_api:
            logger().warning("cap_lowered_by_worker", asked_usd=settings.max_usd, max_usd=self._grant.max_usd)
        return self._grant

    async def _submit(self, job: Job) -> None:
        try:
            with anyio.fail_after(ANSWER_WITHIN_S):
                await self._client.start_workflow(
                    Audit.run,
                    job,
                    id=job.run,
                    task_queue=AUDITS,
                    id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                    task_timeout=timedelta(seconds=min(10, job.heartbeat_timeout_s)),
                )
        except (RPCError, TimeoutError) as error:
            raise StorageError(self._not_taken(error)) from None

    def _not_taken(self, error: Exception) -> str:
        return f"Temporal at {self._servers.temporal} did not take the audit: {gist(error)}."

    def _watch(self, journal: Journal) -> Watch:
        handle = self._client.get_workflow_handle(self._run)
        return Watch(handle, journal, self._servers.temporal, self._servers.patience_s or PATIENCE_LATER_S)

    async def _fetch_spans(self) -> None:
        lines = await get_spans(self._database, self._run)
        trace = TraceFile(self._folder)
        trace.mend()
        with suppress(OSError):
            lines -= set((self._folder / TRACE_FILE).read_bytes().splitlines(keepends=True))
        trace.write(b"".join(lines))
