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
from ...intake import Order
from ...journal import Journal, RunState, SQLiteStore, Store
from ...journal.entries import Halted, Placement, Resumed
from ...prepare import Survey, survey
from ...settings import Hooks, Servers, Settings
from ...telemetry import Telemetry, TraceFile, logger
from ...venue import new_cap
from .client import ANSWER_WITHIN_S, connect_temporal, gist
from .database import Database
from .house_rules import Application
from .storage import Mirrored, PostgresStore, get_spans, put_blob
from .watch import Watch, no_worker
from .workflows import AUDITS, Admission, Audit, Job, Terms

PATIENCE_AT_THE_START_S, PATIENCE_LATER_S = 15, 300
MENTION_AFTER_S = 3


class Workers:
    """The `Venue` of a run whose lanes are on other machines."""

    def __init__(self, servers: Servers, client: Client, database: Database, folder: Path, hooks: Hooks) -> None:
        self.placement: Placement | None = None
        self._servers, self._client, self._database = servers, client, database
        self._folder, self._hooks = folder, hooks
        self._run = f"audit-{secrets.token_hex(8)}"
        self._terms: Terms | None = None
        """None while it only attaches to an audit that is under way."""

    @classmethod
    async def reach(
        cls, servers: Servers, placement: Placement | None, folder: Path, hooks: Hooks, stack: AsyncExitStack
    ) -> Self:
        database = await stack.enter_async_context(Database(servers.journal, servers.patience_s or PATIENCE_LATER_S))
        workers = cls(servers, await connect_temporal(servers.temporal), database, folder, hooks)
        if placement:
            workers.placement, workers._run = placement, placement.run
            if not await PostgresStore(database, placement.run).exists():
                raise SetupError(f"The database ({database.name}) does not hold this run. Give its own --journal.")
        return workers

    async def prepare(self, order: Order) -> Survey:
        """The plan is made for the cap that the workers allow, so they are asked first."""
        terms = await self._apply(order.settings, order.lanes or [])
        fitted = order.settings.model_copy(update={"max_usd": terms.max_usd, "max_lanes": terms.max_lanes})

        def read() -> tuple[Survey, bytes]:
            surveyed = survey(replace(order, settings=fitted), self._folder)
            return surveyed, surveyed.workspace.snapshot.dump()

        surveyed, dumped = await anyio.to_thread.run_sync(read, abandon_on_cancel=True)
        snapshot = await put_blob(self._database, dumped)
        self.placement = Placement(self._run, snapshot, self._servers.temporal, self._database.name)
        return surveyed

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
        asked = state.settings.model_copy(update={"max_usd": new_cap(state, max_usd, self._hooks)})
        terms = await self._apply(asked, state.given_lanes)
        # Requests of a halted run may still be in flight, and resuming would forfeit them.
        await watch.until_closed()
        await journal.write(Resumed(terms.max_usd))

    async def conduct(self, journal: Journal, telemetry: Telemetry) -> None:
        if self._terms:
            await self._submit(Job(self._run, self._terms.heartbeat_timeout_s))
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

    async def _apply(self, settings: Settings, lanes: list[Lane]) -> Terms:
        """Raises `SetupError` if a worker refuses the audit, or none answers."""
        digest = await put_blob(self._database, Application(settings=settings, lanes=lanes).model_dump_json().encode())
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
                    self._terms = await admission.result()
                if not self._terms:
                    logger().warning("waiting_for_worker", reason=absent)
                    self._terms = await admission.result()
        except TimeoutError:
            raise SetupError(absent) from None
        except WorkflowFailureError as error:
            raise SetupError(f"A worker refused this audit. {gist(error)}.") from None
        except RPCError as error:
            raise SetupError(self._not_taken(error)) from None
        if self._terms.max_usd < settings.max_usd and not settings.offline:
            logger().warning("cap_lowered_by_worker", asked_usd=settings.max_usd, max_usd=self._terms.max_usd)
        return self._terms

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
        with suppress(OSError):
            lines -= set((self._folder / TRACE_FILE).read_bytes().splitlines(keepends=True))
        trace.write(b"".join(lines))
