"""Buying a lane's replies: every attempt waits its turn, is held in the ledger, and is settled there."""

import random
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import anyio

from ...lanes.config import LaneConfig
from ...lanes.conversation import BYTES_PER_TOKEN, NextRequest
from ...lanes.entries import Replied
from ...lanes.limits import reply_room
from ...lanes.models.interface import (
    ErrorKind,
    Message,
    Model,
    ModelError,
    OnStart,
    Receipt,
    Request,
    takes_written_calls,
)
from ...lanes.models.pricing import ModelPricing, Nanos, Quote, Usage, is_regional
from ...lanes.refusals import unusable_fallback_reason
from ...lanes.spec import Ending, EndLane
from ...lanes.state import LaneState
from ..journal import Journal
from ..journal.entries import Halted, Narrowed, Released, Waiting
from ..journal.recorder import Recorder
from ..telemetry import Telemetry
from .ledger import Ledger
from .narrowing import TOO_NEAR, narrowed
from .prompt_cache import CacheLease, CacheLifetime, Prefix, PromptCache
from .rate_limiter import Permit, RateLimiter
from .reply_lengths import ReplyLengths
from .stop_signal import StopSignal

MAX_ATTEMPTS = 8
FIRST_BACKOFF_S, LONGEST_BACKOFF_S = 0.5, 8
LONGEST_WAIT_S = 300
"""Told to wait longer than this, the run stops and can be resumed, rather than look as if it hung."""

LEAST_PATIENCE_S = 30
"""A reply may take as long as its whole lane, or this long, so that a lane with little time can still answer."""


@dataclass
class Route:
    """What has been learnt of one model from its replies."""

    limiter: RateLimiter = field(default_factory=RateLimiter)
    lifetime: CacheLifetime = field(default_factory=CacheLifetime)
    regional: bool | None = None
    """Only a reply tells whether the surcharge applies, so it is held for until one has."""


class Traffic:
    """What the requests of all lanes in one process share."""

    def __init__(self, journal: Journal, telemetry: Telemetry) -> None:
        self.state, self.telemetry = journal.state, telemetry
        self.ledger, self.stop_signal, self.cache = Ledger(self.state), StopSignal(self.state), PromptCache()
        self.routes: defaultdict[str, Route] = defaultdict(Route)
        self.reply_lengths = ReplyLengths(self.state)
        journal.listeners += [self.ledger.notice, self.stop_signal.notice, self.reply_lengths.notice]


class Gateway:
    def __init__(self, traffic: Traffic, lane: LaneState, config: LaneConfig, model: Model, recorder: Recorder) -> None:
        self._traffic, self._lane, self._usual, self._model, self._recorder = traffic, lane, config, model, recorder
        self._name, self._seniority = lane.assignment.name, len(traffic.state.owners)
        self._patience_s = max(config.limits.seconds, LEAST_PATIENCE_S)
        self._hourly, self._sent_at = False, 0.0
        self._credit: str | None = None
        """It lasts five minutes, so it is not worth storing."""

    @property
    def _config(self) -> LaneConfig:
        return (self._lane.fallback and self._usual.fallback) or self._usual

    @property
    def _route(self) -> Route:
        return self._traffic.routes[self._config.prefix.model]

    def short_of_money(self) -> bool:
        return self._traffic.ledger.is_short(self._lane.assignment, self._quote())

    def dollar_limit_reached(self) -> str | None:
        return self._traffic.ledger.limit_reached(self._lane.assignment, self._quote())

    async def send(self, request: NextRequest) -> Replied:
        """Try until there is a reply. Raises `EndLane`, or `ModelError` if the conversation must restart."""
        traffic, limiter, attempts, wasted_s = self._traffic, self._route.limiter, 0, 0.0
        wanted = min(
            request.max_tokens, reply_room(self._lane, self._config, traffic.reply_lengths.longest(self._lane))
        )
        self._choose_cache_lifetime()
        while True:
            lease, replies = CacheLease(self._shared_prefixes()), limiter.replies
            try:
                with traffic.stop_signal.interruptible():
                    await lease.wait_for_writers()
                    if not self._lane.turns:
                        await limiter.ramp()
                        if narrowing := await self._narrowing():
                            break
                    permit = await limiter.admit(self._uncached_tokens(), self._announce_rate_limit)
                    room = await traffic.ledger.hold(
                        self._lane, self._seniority, self._quote(), wanted, self._recorder.commit
                    )
                began = anyio.current_time()
                return await self._attempt(request, room, lease, permit)
            except ModelError as error:
                # Being crowded out while other lanes get through is no sign that this one never will.
                attempts += error.kind is not ErrorKind.RATE_LIMIT or limiter.replies == replies
                limiter.note_input_limit(error.headers)
                failure, wasted_s = error, wasted_s + anyio.current_time() - began
                if not error.unbilled:
                    traffic.ledger.last_forfeit = str(error)
            finally:
                lease.leave()
            await self._recover(failure, attempts, wasted_s)
        await self._recorder.record(narrowing)
        raise ModelError("The opening is too large for the rate limit.", ErrorKind.TOO_LONG, unbilled=True)

    async def _narrowing(self) -> Narrowed | None:
        limit = self._route.limiter.input_limit
        if limit is None or self._uncached_tokens() <= limit * TOO_NEAR:
            return None
        planned = self._traffic.state.settings.planned
        return await anyio.to_thread.run_sync(narrowed, self._lane, self._config, limit, planned)

    async def _attempt(self, wanted: NextRequest, max_tokens: int, lease: CacheLease, permit: Permit) -> Replied:
        config, route, telemetry = self._config, self._route, self._traffic.telemetry
        body = wanted.conversation.body(
            config.prefix,
            max_tokens,
            tool_free=wanted.tool_free,
            hourly=self._hourly,
            fetched=takes_written_calls(self._model),
        )
        request, began = Request(self._name, wanted.turn, body, credit=self._credit), anyio.current_time()
        with telemetry.model_call(request, config.prefix.model, max_tokens) as span:

            def on_start(headers: Mapping[str, str]) -> None:
                span.set_attribute("gen_ai.response.time_to_first_chunk", anyio.current_time() - began)
                route.limiter.observe(permit, headers)
                lease.began()

            lease.sent()
            self._sent_at = anyio.current_time()
            try:
                message = await self._send(request, on_start)
                counts = message.get("usage") or {}
                usage, regional = Usage.of(counts), is_regional(counts)
                reply = Replied.of(
                    self._name, message, usage, self._pricing(regional).cost(usage), anyio.current_time() - began
                )
            except BaseException as error:
                telemetry.count_failure(config.prefix.model, anyio.current_time() - began, error)
                unbilled = isinstance(error, ModelError) and error.unbilled
                await self._recorder.record(
                    Released(self._name, unbilled, self._most_cost(request.receipt, max_tokens))
                )
                raise
            self._credit = (message.get("stop_details") or {}).get("fallback_credit_token")
            if reply.cost:
                route.regional = route.regional or regional
            for prefix in self._shared_prefixes()[1:]:
                prefix.tokens = usage.prompt or None
            await self._recorder.record(reply)
            route.limiter.count_reply(permit, usage)
            telemetry.describe_reply(span, config.prefix.model, message, reply)
            return reply

    async def _send(self, request: Request, on_start: OnStart) -> Message:
        with anyio.move_on_after(self._patience_s):
            return await self._model.send(request, on_start)
        raise ModelError(
            f"The reply did not end within {self._patience_s:g} seconds.", ErrorKind.TRANSIENT, unbilled=False
        )

    async def _recover(self, error: ModelError, attempts: int, wasted_s: float) -> None:
        """Wait before another attempt, or raise if there is to be none."""
        bad_history = error.kind is ErrorKind.BAD_HISTORY
        if error.kind is ErrorKind.TOO_LONG or (bad_history and self._lane.conversation.replies):
            raise error
        if self._lane.fallback and error.kind in (ErrorKind.ACCOUNT, ErrorKind.REQUEST):
            # The account may lack this one model, which is no reason to stop the other lanes.
            raise EndLane(Ending.REFUSED, unusable_fallback_reason(self._lane.fallback, error))
        backoff_s = min(LONGEST_BACKOFF_S, FIRST_BACKOFF_S * 2 ** max(0, attempts - 1)) * random.uniform(0.5, 1)
        wait_s = backoff_s if error.retry_after_s is None else error.retry_after_s * random.uniform(1, 1.1)
        unreachable = error.kind is ErrorKind.UNREACHABLE and attempts >= MAX_ATTEMPTS
        if error.kind is ErrorKind.ACCOUNT or unreachable or wait_s > LONGEST_WAIT_S:
            later = f" It asks for a wait of {wait_s / 60:.0f} minutes." if wait_s > LONGEST_WAIT_S else ""
            await self._recorder.record(Halted(f"{error}{later}"))
            raise EndLane(Ending.FAILED, f"{error}{later}")
        if error.kind is ErrorKind.REQUEST or bad_history:
            raise EndLane(Ending.FAILED, str(error))
        if attempts >= MAX_ATTEMPTS:
            raise EndLane(Ending.FAILED, f"{error} It gave up after {attempts} attempts.")
        if wasted_s >= self._patience_s:
            raise EndLane(Ending.FAILED, f"{error} Failed attempts used up its time.")
        if error.kind is ErrorKind.RATE_LIMIT:
            self._route.limiter.cool_down(wait_s)
        await self._recorder.record(
            Waiting(self._name, "rate limited" if error.kind is ErrorKind.RATE_LIMIT else "retrying", wait_s)
        )
        with self._traffic.stop_signal.interruptible():
            await anyio.sleep(wait_s)

    async def _announce_rate_limit(self, seconds: float | None) -> None:
        await self._recorder.record(Waiting(self._name, "rate limited", seconds))

    def _choose_cache_lifetime(self) -> None:
        lifetime, carried = self._route.lifetime, self._lane.conversation.measured_tokens
        if carried and self._sent_at:
            gap_s, rates = anyio.current_time() - self._sent_at, self._config.pricing.rates(carried)
            lifetime.observe(gap_s, carried, self._uncached_tokens() + self._lane.longest_reply, rates)
        self._hourly = lifetime.hourly

    def _pricing(self, regional: bool) -> ModelPricing:
        return self._config.pricing.on_terms(hourly=self._hourly, regional=regional)

    def _most_cost(self, receipt: Receipt, max_tokens: int) -> Nanos | None:
        """Of an attempt that broke off, if its input was counted. Searches would add to that count."""
        usage = Usage.of(receipt.usage)
        if not usage.prompt or self._lane.assignment.lane.web_searches:
            return None
        output = min(max_tokens, receipt.most_output or max_tokens)
        return self._pricing(is_regional(receipt.usage)).cost(usage._replace(output=output))

    def _shared_prefixes(self) -> list[Prefix]:
        """The tools and system prompt, then those with the opening source. After one reply a lane is on its own."""
        head, conversation, cache = self._config.prefix, self._lane.conversation, self._traffic.cache
        if conversation.replies:
            return []
        return [cache.prefix((head.model, head.digest)), cache.prefix((head, conversation.shared_digest))]

    def _uncached_tokens(self) -> float:
        return self._new_bytes() / BYTES_PER_TOKEN

    def _quote(self) -> Quote:
        conversation, head = self._lane.conversation, self._config.prefix
        tokens = conversation.most_tokens(head)
        if known := self._known_opening():
            tokens = min(tokens, tokens - len(head.encoded) - conversation.shared_bytes + known)
        return self._pricing(self._route.regional is not False).quote(tokens, self._lane.assignment.lane.web_searches)

    def _new_bytes(self) -> int:
        conversation, head = self._lane.conversation, self._config.prefix
        shared = len(head.encoded) + conversation.shared_bytes if self._known_opening() else 0
        return conversation.unmeasured_bytes(head) - shared

    def _known_opening(self) -> int | None:
        """The most tokens that the shared part of a first request can have, once a sibling has been billed for it."""
        return next((prefix.tokens for prefix in self._shared_prefixes()[1:]), None)
