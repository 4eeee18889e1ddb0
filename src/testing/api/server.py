"""Answering one `POST /v1/messages`: check it, admit it, bill it, then deliver the reply or a fault."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web
from pydantic_core import from_json

from ...lanes.models.interface import Message
from ...lanes.spec import Role
from ..message import write_message
from ..prompt import Prompt
from ..rules import InvalidRequestError, check_provider, checked_prefixes
from ..tokens import Prefix, tokens_in
from .bill import BILLED_REFUSALS, RATES
from .cache import PromptCache
from .credits import Credits, credited
from .events import content_events, end_events, event, start_events
from .faults import REJECTIONS, Fault, Rejection, choose_fault
from .limits import RateLimiter
from .settings import Settings
from .threads import Threads

KEY = "not-a-real-key"
MAX_REQUEST_BYTES = 32 * 2**20

_OVERLOADED = event("error", error=REJECTIONS[Fault.OVERLOADED].body["error"])


@dataclass(slots=True)
class Exchange:
    """One request that the API received, and what came of it. Times are those of `time.monotonic`."""

    number: int
    request_bytes: int
    started: float
    ended: float | None = None
    lane: str = ""
    role: Role = Role.HUNT
    turn: int = 0
    attempt: int = 1
    model: str = ""
    status: int = 200
    error: str = ""
    fault: Fault | None = None
    usage: Mapping[str, Any] = field(default_factory=dict)
    cost_usd: float = 0


class Server:
    def __init__(self, settings: Settings) -> None:
        self.exchanges: list[Exchange] = []
        self.bugs: list[Exception] = []
        """What the script's own functions raised, such as a failed assertion."""
        self._settings = settings
        self._rates = RATES | dict(settings.rates)
        self._cache = PromptCache(settings.cache_ttl_s, enabled=settings.cache)
        self._limiter = RateLimiter(settings.limits)
        self._threads = Threads()
        self._credits = Credits()
        self._attempts: Counter[bytes] = Counter()

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if (request.method, request.path) != ("POST", "/v1/messages"):
            return web.json_response(Rejection(404, "not_found_error", "Not found").body, status=404)
        body = await request.content.read()
        exchange = Exchange(len(self.exchanges), len(body), time.monotonic())
        self.exchanges.append(exchange)
        try:
            return await self._answer(request, body, exchange)
        except Exception as error:
            self.bugs.append(error)
            return self._reject(exchange, Rejection(400, "invalid_request_error", f"The script failed: {error!r}"))
        finally:
            exchange.ended = time.monotonic()

    async def _answer(self, request: web.BaseRequest, body: bytes, exchange: Exchange) -> web.StreamResponse:
        settings, betas = self._settings, request.headers.get("anthropic-beta", "")
        if request.headers.get("authorization") != f"Bearer {KEY}" and request.headers.get("x-api-key") != KEY:
            return self._reject(exchange, REJECTIONS[Fault.BAD_KEY])
        if len(body) > MAX_REQUEST_BYTES:
            return self._reject(exchange, Rejection(413, "request_too_large", "The request is larger than 32 MB."))
        try:
            prompt, prefixes = self._read(body, exchange)
            credit = self._credits.due(prompt, prefixes, betas)
        except InvalidRequestError as error:
            return self._reject(exchange, Rejection(400, "invalid_request_error", str(error)))
        if exchange.model not in self._rates:
            return self._reject(exchange, Rejection(404, "not_found_error", f"model: {exchange.model}"))
        exchange.fault = choose_fault(settings.faults, prompt, exchange.number)
        if exchange.fault in REJECTIONS:
            return self._reject(exchange, REJECTIONS[exchange.fault], settings.retry_after_s)
        cache_use = self._cache.read(prompt, prefixes)
        if wait_s := self._limiter.admit(prefixes[-1].tokens - cache_use.usage["cache_read_input_tokens"]):
            return self._reject(exchange, REJECTIONS[Fault.RATE_LIMITED], wait_s)

        if not settings.own_process:
            settings.model.requests.append(prompt)
        # The prompt is billed before the script runs, since a client that hangs up cancels this task.
        prompt_usage = credited(cache_use.usage, credit) | {"inference_geo": settings.inference_geo}
        self._bill(exchange, {"output_tokens": 0, "server_tool_use": None} | prompt_usage)
        reply = await settings.model.reply_to(prompt)
        message = write_message(reply, prompt, prefixes, settings.bytes_per_token, full_length=settings.full_length)
        message["usage"] |= prompt_usage
        self._credits.issue(message, prefixes, betas)
        # The server reads the prompt again after each search, and the usage is the sum of those passes.
        searches = (message["usage"]["server_tool_use"] or {}).get("web_search_requests", 0)
        message["usage"]["cache_read_input_tokens"] += searches * prefixes[-1].tokens
        self._bill_reply(exchange, message)
        self._limiter.count_output(message["usage"]["output_tokens"])
        await _pause(settings.latency_s)
        self._cache.write(cache_use)
        self._threads.hold(prompt.body, message)
        return await self._deliver(request, message, exchange, stream=bool(prompt.body.get("stream")))

    def _read(self, body: bytes, exchange: Exchange) -> tuple[Prompt, list[Prefix]]:
        try:
            prompt = Prompt(self._threads.whole(from_json(body)))
        except ValueError as error:
            raise InvalidRequestError(f"The request body is not valid JSON: {error}") from None
        prefixes = checked_prefixes(prompt, self._settings.bytes_per_token)
        check_provider(prompt, self._settings.provider)
        self._attempts[prefixes[-1].fingerprint] += 1
        exchange.attempt = prompt.attempt = self._attempts[prefixes[-1].fingerprint]
        exchange.lane, exchange.role, exchange.turn = prompt.lane, prompt.role, prompt.turn
        exchange.model = prompt.body["model"]
        if (tokens := prefixes[-1].tokens) > self._settings.context_tokens:
            raise InvalidRequestError(f"prompt is too long: {tokens} tokens > {self._settings.context_tokens} maximum")
        return prompt, prefixes

    def _bill(self, exchange: Exchange, usage: Mapping[str, Any]) -> None:
        exchange.usage, exchange.cost_usd = usage, self._rates[exchange.model].cost_usd(usage)

    def _bill_reply(self, exchange: Exchange, message: Message) -> None:
        usage, content = message["usage"], message["content"]
        if exchange.fault is Fault.OVERLOADED_IN_STREAM and content and content[-1]["type"] != "thinking":
            unwritten = math.ceil(tokens_in(content[-1], self._settings.bytes_per_token) / 2)
            usage = usage | {"output_tokens": usage["output_tokens"] - unwritten}
        self._bill(exchange, usage)
        category = (message["stop_details"] or {}).get("category")
        refused_free = message["stop_reason"] == "refusal" and category not in BILLED_REFUSALS
        failed_free = exchange.fault is Fault.OVERLOADED_IN_STREAM
        if exchange.fault is Fault.OVERLOADED_AT_START or (not content and (refused_free or failed_free)):
            exchange.cost_usd = 0

    def _headers(self, exchange: Exchange) -> dict[str, str]:
        return {"request-id": f"req_{exchange.number:024}"} | self._limiter.headers()

    def _reject(self, exchange: Exchange, rejection: Rejection, wait_s: float | None = None) -> web.Response:
        exchange.status, exchange.error = rejection.status, rejection.message
        headers = self._headers(exchange)
        if wait_s is not None and rejection.status >= 429 and not rejection.code:
            headers |= {"retry-after": str(math.ceil(wait_s)), "retry-after-ms": str(math.ceil(wait_s * 1000))}
        return web.json_response(rejection.body, status=rejection.status, headers=headers)

    async def _deliver(
        self, request: web.BaseRequest, message: Message, exchange: Exchange, *, stream: bool
    ) -> web.StreamResponse:
        fault, headers = exchange.fault, self._headers(exchange)
        writing_s = message["usage"]["output_tokens"] / self._settings.output_tokens_per_s
        if fault is Fault.TRUNCATED_CALL:
            message["stop_reason"] = "max_tokens"
        if fault is Fault.HTML_PAGE:
            return web.Response(text="<html><body><h1>Service unavailable</h1></body></html>", content_type="text/html")
        if fault is Fault.DROPPED_CONNECTION or (not stream and fault not in (None, Fault.TRUNCATED_CALL)):
            return _drop(request)
        if not stream:
            await _pause(writing_s)
            return web.json_response(message, headers=headers)

        response = web.StreamResponse(headers=headers | {"content-type": "text/event-stream; charset=utf-8"})
        with suppress(ConnectionError):
            await response.prepare(request)
            await response.write(start_events(message))
            if fault is Fault.OVERLOADED_AT_START:
                await response.write_eof(_OVERLOADED)
                return response
            await self._ping_for(writing_s, response)
            await self._finish_stream(request, response, message, fault)
        return response

    async def _finish_stream(
        self, request: web.BaseRequest, response: web.StreamResponse, message: Message, fault: Fault | None
    ) -> None:
        content = content_events(message, self._settings.delta_chars, halved=fault is not None)
        match fault:
            case None:
                await response.write_eof(content + end_events(message))
            case Fault.TRUNCATED_CALL:
                closing = event("content_block_stop", index=len(message["content"]) - 1) if content else b""
                await response.write_eof(content + closing + end_events(message))
            case Fault.OVERLOADED_IN_STREAM:
                await response.write_eof(content + _OVERLOADED)
            case Fault.STALL:
                await response.write(content)
                await asyncio.sleep(self._settings.stall_s)
                _drop(request)
            case Fault.PINGS_ONLY:
                await response.write(content)
                await self._ping_for(self._settings.stall_s, response)
                _drop(request)
            case _:
                await response.write_eof(content)

    async def _ping_for(self, seconds: float, response: web.StreamResponse) -> None:
        until = time.monotonic() + seconds
        while self._settings.provider != "bedrock" and until - time.monotonic() > self._settings.ping_s:
            await asyncio.sleep(self._settings.ping_s)
            await response.write(event("ping"))
        await _pause(until - time.monotonic())


async def _pause(seconds: float) -> None:
    if seconds > 0:
        await asyncio.sleep(seconds)


def _drop(request: web.BaseRequest) -> web.StreamResponse:
    if request.transport:
        request.transport.abort()
    return web.Response()
