"""Waiting for an audit's workflow to end, and never in silence if nothing is working on it."""

from contextlib import suppress
from time import monotonic
from typing import Any

import anyio
from temporalio.client import WorkflowExecutionStatus, WorkflowFailureError, WorkflowHandle, WorkflowQueryFailedError
from temporalio.service import RPCError, RPCStatusCode

from ....common.errors import SetupError, StorageError
from ....common.tasks import plain_errors
from ...journal import Journal
from ...journal.entries import Entry
from ...telemetry import logger
from .client import ANSWER_WITHIN_S, gist
from .storage import POLL_S
from .workflows import Audit

QUIET_S = 5
"""When the journal has been still for this long, it is time to ask why."""


class Watch:
    def __init__(self, handle: WorkflowHandle[Any, Any], journal: Journal, address: str, patience_s: float) -> None:
        self._handle, self._journal, self._address, self._patience_s = handle, journal, address, patience_s
        self._alive_at = monotonic()

    async def is_running(self) -> bool:
        """Raises `SetupError` if Temporal does not say."""
        try:
            with anyio.fail_after(ANSWER_WITHIN_S):
                return (await self._handle.describe()).status is WorkflowExecutionStatus.RUNNING
        except (RPCError, TimeoutError) as error:
            if isinstance(error, RPCError) and error.status is RPCStatusCode.NOT_FOUND:
                return False
            raise SetupError(self._unreachable()) from None

    async def until_closed(self) -> str:
        """Follow the journal meanwhile. Returns what went wrong, if anything. Raises `StorageError` on giving up."""
        with plain_errors():
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._follow)
                tasks.start_soon(self._mind_silences)
                failure = await self._outcome()
                tasks.cancel_scope.cancel()
        await self._journal.catch_up()
        return failure

    async def _outcome(self) -> str:
        while True:
            try:
                await self._handle.result()
                return ""
            except WorkflowFailureError as error:
                return f"{gist(error)}."
            except RPCError as error:
                if error.status is RPCStatusCode.NOT_FOUND:
                    return "Temporal no longer has it."
            await anyio.sleep(1)

    async def _follow(self) -> None:
        def notice(_: Entry) -> None:
            self._alive_at = monotonic()

        self._journal.listeners.append(notice)
        while True:
            await self._journal.catch_up()
            await anyio.sleep(POLL_S)

    async def _mind_silences(self) -> None:
        quiet_s, told = min(QUIET_S, self._patience_s / 2), None
        while True:
            await anyio.sleep(quiet_s / 5)
            if monotonic() - self._alive_at < quiet_s:
                continue
            trouble = await self._trouble()
            if not trouble:
                self._alive_at = monotonic()
            elif monotonic() - self._alive_at > self._patience_s:
                raise StorageError(
                    f"{trouble} The audit then goes on by itself, and `laneaudit resume` attaches to it."
                )
            elif trouble != told:
                logger().warning("audit_stalled", reason=trouble)
            told = trouble

    async def _trouble(self) -> str | None:
        """Each step that passes rules out one cause."""
        trouble = self._unreachable()
        with suppress(RPCError, WorkflowQueryFailedError), anyio.move_on_after(min(QUIET_S, self._patience_s)):
            for pending in (await self._handle.describe()).raw_description.pending_activities:
                if pending.last_failure.HasField("application_failure_info"):
                    return f"The workers cannot go on. {pending.last_failure.message}"
            trouble = no_worker(self._address)
            # Only a live worker can answer a query, whereas Temporal lists dead ones for minutes.
            await self._handle.query(Audit.running)
            return None
        return trouble

    def _unreachable(self) -> str:
        return f"Temporal at {self._address} does not answer. Start it again."


def no_worker(address: str) -> str:
    return f"No worker answers at {address}. Start one with `laneaudit worker` and the same --temporal and --journal."
