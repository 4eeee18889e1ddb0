"""One lane's seat in the audit: it journals the lane's steps, and buys its replies through the ledger."""

import random
import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from time import monotonic
from typing import TYPE_CHECKING

import anyio
from opentelemetry.trace import Span

from ..lanes.conversation import BYTES_PER_TOKEN
from ..lanes.entries import LaneEntry, Replied, Returned, ToolCall
from ..lanes.host import Kit
from ..lanes.models.interface import Message, Model, ModelError, OnStart, Request, Trouble
from ..lanes.models.pricing import Quote, Usage
from ..lanes.spec import Ending, EndLane
from ..lanes.state import LaneState
from .gateway.pacer import Pass
from .gateway.warmth import Prefix, Visit
from .journal.entries import Claimed, Entry, Halted, Released, Waiting

if TYPE_CHECKING:
    from .run import Run

MAX_ATTEMPTS = 8
FIRST_BACKOFF_S, LONGEST_BACKOFF_S = 0.5, 8
LONGEST_WAIT_S = 300
"""Told to wait longer than this, the run stops and can be resumed, rather than look as if it hung."""

LEAST_PATIENCE_S = 30
"""A reply may take as long as its whole lane, or this long, so that a lane with little time can still answer."""


class SupersededError(Exception):
    """Another worker has taken the lane over, so this one may neither write nor spend for it."""


class LaneHost:
    def __init__(self, run: "Run", lane: LaneState, kit: Kit, model: Model) -> None:
        self._run, self._lane, self._kit, self._model = run, lane, kit, model
        self._name, self._owner = lane.assignment.name, secrets.token_hex(8)
        self._seniority = len(run.state.owners)
        self._pacer = run.pacers[kit.head.model]
        self._patience_s = max(kit.limits.seconds, LEAST_PATIENCE_S)

    async def claim(self) -> None:
        await self._run.journal.write(Claimed(self._name, self._owner))

    async def record(self, *entries: LaneEntry | Released | Waiting | Halted) -> None:
        await self._commit(lambda: entries)

    def short_of_money(self) -> bool:
        return self._run.ledger.is_short(self._lane.assignment.role, self._quote())

    def dollar_limit_reached(self) -> str | None:
        return self._run.ledger.limit_reached(self._lane.assignment, self._quote())

    def iteration_span(self, turn: int) -> AbstractContextManager[Span]:
        return self._run.telemetry.iteration(self._name, turn)

    def tool_span(self, call: ToolCall, number: int) -> AbstractContextManager[Span]:
        return self._run.telemetry.tool_call(call, self._lane.turns, number)

    def describe_result(self, span: Span, call: ToolCall, result: Returned, error: str | None) -> None:
        self._run.telemetry.describe_result(span, call, result, error)

    async def buy_reply(self, max_tokens: int) -> Replied:
        """Try until there is a reply. Every attempt waits its turn, and is held in the ledger."""
        run, attempts, wasted_s = self._run, 0, 0.0
        while True:
            visit, replies = Visit(self._shared_prefixes()), self._pacer.replies
            try:
                with run.brake.interruptible():
                    await visit.wait_for_writers()
                    if not self._lane.turns:
                        await self._pacer.ramp()
                    ticket = await self._pacer.admit(self._uncached_tokens(), self._announce_rate_limit)
                    room = await run.ledger.hold(self._lane, self._seniority, self._quote(), max_tokens, self._commit)
                began = anyio.current_time()
                return await self._attempt(room, visit, ticket)
            except ModelError as error:
                # Being crowded out while other lanes get through is no sign that this one never will.
                attempts += error.trouble is not Trouble.RATE_LIMIT or self._pacer.replies == replies
                failure, wasted_s = error, wasted_s + anyio.current_time() - began
                if not error.unbilled:
                    run.ledger.last_forfeit = str(error)
            finally:
                visit.leave()
            await self._recover(failure, attempts, wasted_s)

    async def _attempt(self, max_tokens: int, visit: Visit, ticket: Pass) -> Replied:
        lane, kit, telemetry = self._lane, self._kit, self._run.telemetry
        body = lane.conversation.body(kit.head, max_tokens, tool_free=lane.tool_free)
        request, began = Request(self._name, lane.turns + 1, body), monotonic()
        with telemetry.model_call(request, kit.head.model, max_tokens) as span:

            def on_start(headers: Mapping[str, str]) -> None:
                span.set_attribute("gen_ai.response.time_to_first_chunk", monotonic() - began)
                self._pacer.observe(ticket, headers)
                visit.began()

            visit.sent()
            try:
                message = await self._send(request, on_start)
                usage = Usage.of(message.get("usage") or {})
                reply = Replied.of(self._name, message, usage, kit.tariff.cost(usage), monotonic() - began)
            except BaseException as error:
                telemetry.count_failure(kit.head.model, monotonic() - began, error)
                await self.record(Released(self._name, unbilled=isinstance(error, ModelError) and error.unbilled))
                raise
            for prefix in self._shared_prefixes()[1:]:
                prefix.tokens = usage.prompt or None
            await self.record(reply)
            self._pacer.count_reply(ticket, usage)
            telemetry.describe_reply(span, kit.head.model, message, reply)
            return reply

    async def _send(self, request: Request, on_start: OnStart) -> Message:
        with anyio.move_on_after(self._patience_s):
            return await self._model.send(request, on_start)
        raise ModelError(f"The reply did not end within {self._patience_s:g} seconds.", Trouble.PASSING, unbilled=False)

    async def _recover(self, error: ModelError, attempts: int, wasted_s: float) -> None:
        """Wait before another attempt, or raise if there is to be none."""
        if error.trouble is Trouble.TOO_LONG:
            raise error
        backoff_s = min(LONGEST_BACKOFF_S, FIRST_BACKOFF_S * 2 ** max(0, attempts - 1)) * random.uniform(0.5, 1)
        wait_s = backoff_s if error.retry_after_s is None else error.retry_after_s * random.uniform(1, 1.1)
        unreachable = error.trouble is Trouble.UNREACHABLE and attempts >= MAX_ATTEMPTS
        if error.trouble is Trouble.ACCOUNT or unreachable or wait_s > LONGEST_WAIT_S:
            later = f" It asks for a wait of {wait_s / 60:.0f} minutes." if wait_s > LONGEST_WAIT_S else ""
            await self.record(Halted(f"{error}{later}"))
            raise EndLane(Ending.FAILED, f"{error}{later}")
        if error.trouble is Trouble.REQUEST:
            raise EndLane(Ending.FAILED, str(error))
        if attempts >= MAX_ATTEMPTS:
            raise EndLane(Ending.FAILED, f"{error} It gave up after {attempts} attempts.")
        if wasted_s >= self._patience_s:
            raise EndLane(Ending.FAILED, f"{error} Failed attempts used up its time.")
        if error.trouble is Trouble.RATE_LIMIT:
            self._pacer.cool_down(wait_s)
        await self.record(
            Waiting(self._name, "rate limited" if error.trouble is Trouble.RATE_LIMIT else "retrying", wait_s)
        )
        with self._run.brake.interruptible():
            await anyio.sleep(wait_s)

    async def _announce_rate_limit(self, seconds: float | None) -> None:
        await self.record(Waiting(self._name, "rate limited", seconds))

    async def _commit(self, decide: Callable[[], Sequence[Entry]]) -> Sequence[Entry]:
        def if_still_owner() -> Sequence[Entry]:
            if self._run.state.owners.get(self._name) != self._owner:
                raise SupersededError(self._name)
            return decide()

        return await self._run.journal.commit(if_still_owner)

    def _shared_prefixes(self) -> list[Prefix]:
        """The tools and system prompt, then those with the opening source. After one reply a lane is on its own."""
        head, conversation, warmth = self._kit.head, self._lane.conversation, self._run.warmth
        if conversation.replies:
            return []
        return [warmth.prefix((head.model, head.prefix)), warmth.prefix((head, conversation.shared_digest))]

    def _uncached_tokens(self) -> float:
        return self._new_bytes() / BYTES_PER_TOKEN

    def _quote(self) -> Quote:
        conversation, head = self._lane.conversation, self._kit.head
        tokens = conversation.most_tokens(head)
        if known := self._known_opening():
            tokens = min(tokens, tokens - len(head.encoded) - conversation.shared_bytes + known)
        return self._kit.tariff.quote(tokens, self._lane.assignment.lane.web_searches)

    def _new_bytes(self) -> int:
        conversation, head = self._lane.conversation, self._kit.head
        shared = len(head.encoded) + conversation.shared_bytes if self._known_opening() else 0
        return conversation.unmeasured_bytes(head) - shared

    def _known_opening(self) -> int | None:
        """The most tokens that the shared part of a first request can have, once a sibling has been billed for it."""
        return next((prefix.tokens for prefix in self._shared_prefixes()[1:]), None)
