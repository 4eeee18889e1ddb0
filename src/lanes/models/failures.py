"""What a failed attempt means: its cause in words, whether to try again, and whether it can have been billed."""

import re
import socket
import ssl
from collections.abc import Iterator, Mapping
from contextlib import suppress

import aiohttp
import anthropic
import httpx2

from .interface import ErrorKind, ModelError

_MAY_HAVE_GONE_THROUGH = 502, 504, 520, 524
"""With these a gateway gives up on a request that the provider may still be answering."""

# A 400 has no code of its own for any of these, so only its words tell.
_KIND_BY_WORDS = {
    ErrorKind.ACCOUNT: ("credit balance", "usage limit", "spend limit", "model identifier", "inference profile"),
    ErrorKind.TOO_LONG: ("too long", "context size", "context window", "context length", "context limit"),
    ErrorKind.BAD_HISTORY: ("signature", "thinking block", "`thinking`", "non-whitespace text"),
}
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "validationException": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "throttlingException": 429,
    "api_error": 500,
    "internalServerException": 500,
    "serviceUnavailableException": 503,
    "overloaded_error": 529,
}
_PROXY_ADVICE = " Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY."
_ADVICE = {
    401: " Check your key (ANTHROPIC_API_KEY, or your cloud's credentials).",
    404: " Check the model's name and the base URL.",
    407: f" A proxy wants a password.{_PROXY_ADVICE}",
}
_NETWORK_ERRORS = OSError, aiohttp.ClientError, httpx2.NetworkError, httpx2.ProxyError, httpx2.RemoteProtocolError
_CREDENTIALS_IN_URL = re.compile(r"(?<=://)[^/\s]*@")


def rejection(error: anthropic.APIStatusError) -> ModelError:
    """An error response, or an error event in a stream. The provider does not bill a request that it fails."""
    in_stream = error.response.is_success
    status = _STATUS_OF_TYPE.get(error.type or "", 502) if in_stream else error.status_code
    said = f"{error.api_message or error.body or error.response.reason_phrase!s:.300}".rstrip(".")
    return ModelError(
        f"The API {'broke off its reply' if in_stream else f'answered {status}'}: {said}.{_ADVICE.get(status, '')}",
        _kind_of(error, status, said.lower()),
        unbilled=status not in _MAY_HAVE_GONE_THROUGH,
        retry_after_s=_retry_after_s(error.response.headers),
        headers=error.response.headers,
    )


def connection_failure(error: anthropic.APIConnectionError) -> ModelError:
    causes, host = list(_causes(error)), error.request.url.host
    # The words of any other kind of error can quote a header, and so a key.
    said = next((str(cause) for cause in reversed(causes) if isinstance(cause, _NETWORK_ERRORS) and str(cause)), "")
    said = _CREDENTIALS_IN_URL.sub("", said).rstrip(".")[:300] or type(causes[-1]).__name__

    def among(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    def unsent(message: str, kind: ErrorKind = ErrorKind.UNREACHABLE) -> ModelError:
        return ModelError(message, kind, unbilled=True)

    if among(httpx2.LocalProtocolError) or len(causes) == 1:
        return unsent(f"The request could not be sent: {error.message}", ErrorKind.ACCOUNT)
    if among(httpx2.ProxyError):
        kind = ErrorKind.ACCOUNT if re.match(r"40[37]\b", said) else ErrorKind.UNREACHABLE
        return unsent(f"The proxy gave no connection to {host} ({said}).{_PROXY_ADVICE}", kind)
    if among(ssl.SSLCertVerificationError):
        advice = "If a proxy of yours signs it, name that authority's certificate in SSL_CERT_FILE."
        return unsent(f"The TLS certificate of {host} is not trusted ({said}). {advice}", ErrorKind.ACCOUNT)
    if among(httpx2.UnsupportedProtocol):
        return unsent("The base URL cannot be used. It must begin with https:// or http://.", ErrorKind.ACCOUNT)
    if among(socket.gaierror):
        return unsent(f"The name {host} could not be resolved ({said}). Check the network and the base URL.")
    if among(httpx2.ConnectTimeout, httpx2.PoolTimeout):
        return unsent(f"Connecting to {host} timed out. Check the network, any firewall and the base URL.")
    # On aiohttp, a "connect error" also covers a server that hung up after taking the request.
    if among(aiohttp.ClientConnectorError) or (among(httpx2.ConnectError) and not among(aiohttp.ClientError)):
        said = "connection refused" if among(ConnectionRefusedError) else said
        return unsent(f"Could not connect to {host} ({said}). Check the network, any proxy and the base URL.")
    what = "stalled" if isinstance(error, anthropic.APITimeoutError) else f"was dropped ({said})"
    return ModelError(f"The connection to {host} {what}.", ErrorKind.TRANSIENT, unbilled=False)


def _kind_of(error: anthropic.APIStatusError, status: int, said: str) -> ErrorKind:
    final = error.response.headers.get("x-should-retry") == "false"
    out_of_credit = error.type == "billing_error" or "spend_limit" in (error.error_code or "")
    if out_of_credit or status in (401, 402, 403, 404, 407):
        return ErrorKind.ACCOUNT
    if status == 400:
        named = (kind for kind, phrases in _KIND_BY_WORDS.items() if any(words in said for words in phrases))
        return next(named, ErrorKind.REQUEST)
    if status == 413:
        return ErrorKind.TOO_LONG
    if status == 429 or error.type == "rate_limit_error":
        return ErrorKind.ACCOUNT if final else ErrorKind.RATE_LIMIT
    return ErrorKind.TRANSIENT if (status in (408, 409) or status >= 500) and not final else ErrorKind.REQUEST


def _retry_after_s(headers: Mapping[str, str]) -> float | None:
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0.0, float(headers[name]) * unit_s)
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
