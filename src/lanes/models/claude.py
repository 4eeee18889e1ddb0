"""Claude, through the Anthropic SDK. One attempt a call: retries belong to the caller, who pays for each."""

import json
import socket
from collections.abc import Mapping
from contextlib import aclosing, suppress
from typing import Any

import anthropic
import anyio
from aiohttp import ClientConnectorError

from .clients import Client, model_prefix
from .interface import ErrorKind, Message, ModelError, OnStart, Request
from .stream import StreamAccumulator

SILENCE_S = 120
"""A healthy stream sends pings while the model thinks."""

LOCAL_SILENCE_S = 900

SILENCES_PER_REPLY = 15
"""The deadline for a whole reply, which is what ends a stream of nothing but pings."""

_NO_CREDIT = "credit balance", "usage limit", "spend limit"
_TOO_LONG = "too long", "context size", "context window", "context length", "context limit"
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}
_ADVICE = {
    401: " Check your key (ANTHROPIC_API_KEY, or your cloud's credentials).",
    404: " Check the model's name and the base URL.",
}


class Claude:
    def __init__(self, client: Client, *, local: bool = False) -> None:
        """`local` is for a server such as llama.cpp's, which is slow to read a prompt and drops a reused connection."""
        timeout = client.timeout
        silence_s = timeout.read if isinstance(timeout, anthropic.Timeout) else timeout
        if silence_s is None or timeout == anthropic.DEFAULT_TIMEOUT:
            silence_s = LOCAL_SILENCE_S if local else SILENCE_S
            timeout = anthropic.Timeout(silence_s, connect=10, pool=None)
        headers = {"Connection": "close"} if local else None
        self._client = client.with_options(
            max_retries=0, timeout=timeout, open_telemetry=False, default_headers=headers
        )
        self._model_prefix = model_prefix(client)
        self._deadline_s = silence_s * SILENCES_PER_REPLY
        # The cloud clients rewrite the body, so they cannot take it as bytes.
        self._takes_bytes = type(client) is anthropic.AsyncAnthropic

    async def send(self, request: Request, on_start: OnStart) -> Message:
        reply = StreamAccumulator()
        try:
            with anyio.fail_after(self._deadline_s):
                async with await self._post(request.body) as stream, aclosing(stream.__stream__()) as events:
                    started = False
                    async for event in events:
                        if not started:
                            started = True
                            on_start(stream.response.headers)
                        reply.add(event)
            return reply.message()
        except anthropic.APIStatusError as error:
            raise self._rejection(error) from error
        except anthropic.APIConnectionError as error:
            raise _connection_failure(error) from error
        except TimeoutError as error:
            message = f"The reply did not end within {self._deadline_s:g} seconds."
            raise ModelError(message, ErrorKind.TRANSIENT, unbilled=False) from error
        except (ValueError, LookupError) as error:
            raise ModelError(f"The reply was garbled ({error!r:.200}).", ErrorKind.TRANSIENT, unbilled=False) from error

    async def _post(self, body: bytes) -> Any:
        payload: dict[str, Any] = {"content": body}
        if not self._takes_bytes:
            fields = json.loads(body)
            prefix = self._model_prefix if fields["model"].startswith("claude-") else ""
            payload = {"body": fields | {"model": prefix + fields["model"]}}
        try:
            return await self._client.post(
                "/v1/messages", cast_to=object, stream=True, stream_cls=anthropic.AsyncStream[object], **payload
            )
        except anthropic.APIError:
            raise
        except Exception as error:
            # The SDK wraps whatever befalls a request once it is sent, so this one never left: credentials, mostly.
            raise ModelError(f"The client cannot send requests: {error}", ErrorKind.ACCOUNT, unbilled=True) from error

    def _rejection(self, error: anthropic.APIStatusError) -> ModelError:
        status = error.status_code
        said = f"{error.api_message or error.body or error.response.reason_phrase!s:.300}".rstrip(".")
        kind = _kind_of(error, said.lower())
        if status == 401 and getattr(self._client, "credentials", None):
            # A short-lived token may have just expired, and the SDK fetches another for the next attempt.
            kind = ErrorKind.TRANSIENT
        what = "broke off its reply" if status == 200 else f"answered {status}"
        return ModelError(
            f"The API {what}: {said}.{_ADVICE.get(status, '')}",
            kind,
            # An error inside a stream has status 200, and a gateway may have given up on a request that went through.
            unbilled=status not in (200, 502, 504),
            retry_after_s=_retry_after_s(error.response.headers),
        )


def _kind_of(error: anthropic.APIStatusError, said: str) -> ErrorKind:
    # An error inside a stream has status 200, so its type stands in.
    status = _STATUS_OF_TYPE.get(error.type or "", 500) if error.status_code == 200 else error.status_code
    final = error.response.headers.get("x-should-retry") == "false"
    out_of_credit = error.type == "billing_error" or "spend_limit" in (error.error_code or "")
    # A 400 for an exhausted account or an overlong prompt has no code of its own, so only the words tell.
    if out_of_credit or (status == 400 and any(words in said for words in _NO_CREDIT)):
        return ErrorKind.ACCOUNT
    if status in (401, 402, 403, 404):
        return ErrorKind.ACCOUNT
    if status == 413 or (status == 400 and any(words in said for words in _TOO_LONG)):
        return ErrorKind.TOO_LONG
    if status == 429 or error.type == "rate_limit_error":
        return ErrorKind.ACCOUNT if final else ErrorKind.RATE_LIMIT
    return ErrorKind.TRANSIENT if (status in (408, 409) or status >= 500) and not final else ErrorKind.REQUEST


def _retry_after_s(headers: Mapping[str, str]) -> float | None:
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0.0, float(headers[name]) * unit_s)
    return None


def _connection_failure(error: anthropic.APIConnectionError) -> ModelError:
    causes: list[BaseException] = [error]
    while cause := causes[-1].__cause__ or causes[-1].__context__:
        causes.append(cause)
    # The HTTP client's own "connect error" also covers a server that hung up after taking the request.
    if any(isinstance(cause, ClientConnectorError | ConnectionRefusedError | socket.gaierror) for cause in causes):
        message = f"Could not connect to {error.request.url.host}. Check the network and the base URL."
        return ModelError(message, ErrorKind.UNREACHABLE, unbilled=True)
    what = "stalled" if isinstance(error, anthropic.APITimeoutError) else "was dropped"
    return ModelError(f"The connection to {error.request.url.host} {what}.", ErrorKind.TRANSIENT, unbilled=False)
