"""Claude, through the Anthropic SDK. One attempt a call: retries belong to the caller, who pays for each."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any, cast

import anthropic
import anyio
import httpx2
from pydantic_core import from_json, to_json

from .clients import Client, model_prefix, region_of
from .failures import connection_failure, rejection
from .interface import UPSTREAM, UPSTREAM_HEADER, ErrorKind, Message, ModelError, OnStart, Receipt, Request
from .stream import StreamAccumulator

SILENCE_S = 300
"""As the SDK allows. A healthy stream sends pings while the model thinks."""

UNPINGED_SILENCE_S = 1_800
"""Bedrock's runtime sends nothing while the model thinks, nor does a local server while it reads the prompt."""

SILENCES_PER_REPLY = 15
"""The deadline for a whole reply, which is what ends a stream of nothing but pings."""

LINGER_S = 0.25
"""A connection is reused only if its response is read to the end, but some gateways leave theirs open."""

CREDIT_BETA = "fallback-credit-2026-07-01"

_CLOUDS = (
    anthropic.AsyncAnthropicAWS,
    anthropic.AsyncAnthropicBedrock,
    anthropic.AsyncAnthropicBedrockMantle,
    anthropic.AsyncAnthropicFoundry,
    anthropic.AsyncAnthropicGoogleCloud,
    anthropic.AsyncAnthropicVertex,
)


class Claude:
    def __init__(self, client: Client, *, local: bool = False) -> None:
        """`local` is for a server such as llama.cpp's, which is slow to read a prompt and drops a reused connection."""
        timeout = client.timeout
        silence_s = timeout.read if isinstance(timeout, anthropic.Timeout) else timeout
        if silence_s is None or timeout == anthropic.DEFAULT_TIMEOUT:
            unpinged = local or isinstance(client, anthropic.AsyncAnthropicBedrock)
            silence_s = UNPINGED_SILENCE_S if unpinged else SILENCE_S
            timeout = anthropic.Timeout(silence_s, connect=10, pool=None)
        if isinstance(client, anthropic.AsyncAnthropicBedrock):
            # The SDK turns AWS's frames into server-sent events only for a client that has middleware.
            client = client.with_middleware(_pass_on)
        # The cloud clients rewrite the body, so they cannot take it as bytes.
        self._takes_bytes = type(client) is anthropic.AsyncAnthropic
        # Only a thinking budget makes Claude insist on signed thinking ahead of a call, and none is ever sent.
        self.takes_written_calls = _reaches_claude(client)
        self._takes_credit = self._takes_bytes and self.takes_written_calls
        headers = {"Connection": "close"} if local else {}
        if self._takes_credit:
            headers["anthropic-beta"] = ",".join([*_headers_of(client).get_list("anthropic-beta"), CREDIT_BETA])
        self._client = client.with_options(
            max_retries=0, timeout=timeout, open_telemetry=False, default_headers=headers
        )
        self._model_prefix, self._region = model_prefix(client), region_of(client)
        self._deadline_s = silence_s * SILENCES_PER_REPLY

    async def send(self, request: Request, on_start: OnStart) -> Message:
        reply = StreamAccumulator(request.receipt, self._region)
        try:
            with anyio.fail_after(self._deadline_s):
                async with aclosing(await self._post(self._body(request))) as response:
                    await _read(response, reply, on_start)
            return reply.message()
        except anthropic.APIStatusError as error:
            raise self._rejection(error, reply, request.receipt) from error
        except anthropic.APIConnectionError as error:
            raise connection_failure(error) from error
        except TimeoutError as error:
            message = f"The reply did not end within {self._deadline_s:g} seconds."
            raise ModelError(message, ErrorKind.TRANSIENT, unbilled=False) from error
        except (ValueError, LookupError, TypeError, AttributeError, httpx2.DecodingError) as error:
            raise ModelError(f"The reply was garbled ({error!r:.200}).", ErrorKind.TRANSIENT, unbilled=False) from error

    def _body(self, request: Request) -> bytes:
        if not (request.credit and self._takes_credit):
            return request.body
        # In this mode a token that has expired, or that does not fit, costs only its credit.
        claim = to_json({"token": request.credit, "mode": "best_effort"})
        return b'%b,"fallback_credit_token":%b}' % (request.body[:-1], claim)

    async def _post(self, body: bytes) -> httpx2.Response:
        payload: dict[str, Any] = {"content": body}
        if not self._takes_bytes:
            fields = json.loads(body)
            prefix = self._model_prefix if fields["model"].startswith("claude-") else ""
            payload = {"body": fields | {"model": prefix + fields["model"]}}
        try:
            response = await self._client.post("/v1/messages", cast_to=httpx2.Response, stream=True, **payload)
        except anthropic.APIError:
            raise
        except Exception as error:
            # The SDK wraps whatever befalls a request once it is sent, so this one never left: credentials, mostly.
            raise ModelError(f"The client cannot send requests: {error}", ErrorKind.ACCOUNT, unbilled=True) from error
        return cast(httpx2.Response, response)

    def _rejection(self, error: anthropic.APIStatusError, reply: StreamAccumulator, receipt: Receipt) -> ModelError:
        failure = rejection(error)
        if error.status_code == 401 and getattr(self._client, "credentials", None):
            # A short-lived token may have just expired, and the SDK fetches another for the next attempt.
            failure.kind = ErrorKind.TRANSIENT
        if failure.unbilled and reply.has_output:
            # The provider does not say whether it bills what it had written by then.
            failure.unbilled, receipt.most_output = False, reply.most_output()
        return failure


def _reaches_claude(client: Client) -> bool:
    """Behind another base URL there may be any model, or a gateway that adds a thinking budget."""
    if _headers_of(client).get(UPSTREAM_HEADER) == UPSTREAM:
        return True
    return isinstance(client, _CLOUDS) or client.base_url.host == "api.anthropic.com"


def _headers_of(client: Client) -> httpx2.Headers:
    return httpx2.Headers({name: value for name, value in client.default_headers.items() if isinstance(value, str)})


async def _pass_on(request: anthropic.APIRequest, call_next: anthropic.AsyncCallNext) -> Any:
    return await call_next(request)


async def _read(response: httpx2.Response, reply: StreamAccumulator, on_start: OnStart) -> None:
    media_type = response.headers.get("content-type", "").partition(";")[0]
    if media_type == "text/html":
        message = f"{response.url.host} answered with a web page. Check the base URL, and any proxy or sign-in page."
        raise ModelError(message, ErrorKind.TRANSIENT, unbilled=False)
    if media_type == "application/json":
        on_start(response.headers)
        reply.add(_parsed(await response.aread(), response))
        return
    # The raw events cost less CPU than the SDK's parsed ones, and include those that a gateway left unnamed.
    async with aclosing(cast(AsyncGenerator[Any], anthropic.AsyncStream.raw_events(response))) as events:
        started = False
        async for event in events:
            if "{" in event.data:
                reply.add(_parsed(event.data, response))
            if reply.started and not started:
                started = True
                on_start(response.headers)
            if reply.stopped:
                break
        with anyio.move_on_after(LINGER_S), suppress(anthropic.APIConnectionError):
            async for _ in events:
                pass


def _parsed(data: str | bytes, response: httpx2.Response) -> dict[str, Any]:
    try:
        event: dict[str, Any] = from_json(data)
    except ValueError:
        # The quick parser turns down a lone surrogate, which a model can write.
        event = json.loads(data)
    if event.get("error"):
        raise anthropic.APIStatusError("The reply held an error.", response=response, body=event)
    return event
