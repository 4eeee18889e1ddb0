"""What every model takes and gives: the Messages API's own request and message."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Protocol

Message = dict[str, Any]
"""A whole reply in the API's shape. It stays a dict because its content must be echoed with nothing lost."""

OnStart = Callable[[Mapping[str, str]], None]

UPSTREAM_HEADER, UPSTREAM = "Laneaudit-Upstream", "anthropic"
"""On a client, it says that the gateway at its base URL passes requests on to Claude unchanged."""


@dataclass(slots=True)
class Receipt:
    """What an attempt has shown of its bill so far. If it breaks off, this is all that is known."""

    usage: Mapping[str, Any] = field(default_factory=dict)
    """As the reply began, which settles the input."""
    most_output: int | None = None
    """A bound in tokens, if the provider is known to have stopped writing."""


@dataclass(frozen=True, slots=True)
class Request:
    lane: str
    turn: int
    body: bytes
    """The JSON body of a streaming `POST /v1/messages`."""
    receipt: Receipt = field(default_factory=Receipt)
    """For the model to fill in, if it can."""
    credit: str | None = None
    """The token of the refusal that this retries, with which the provider refunds a second copy of the cache."""


class Model(Protocol):
    async def send(self, request: Request, on_start: OnStart) -> Message:
        """Make one attempt, or raise `ModelError`. Calls `on_start` with the response's headers as the reply begins."""


def takes_written_calls(model: Model) -> bool:
    """Whether it is known to accept tool calls that it did not make. Some reject any that lack signed thinking."""
    return getattr(model, "takes_written_calls", False)


class ErrorKind(Enum):
    TRANSIENT = auto()
    """Worth another attempt."""
    UNREACHABLE = auto()
    """Worth another attempt, but if it lasts, no lane will get through."""
    RATE_LIMIT = auto()
    """Worth another attempt, once every lane has paused."""
    TOO_LONG = auto()
    """The conversation does not fit the context window."""
    BAD_HISTORY = auto()
    """The API does not take its own earlier replies back, as when a gateway has altered one."""
    REQUEST = auto()
    """This lane's request will never be accepted."""
    ACCOUNT = auto()
    """No lane's request will be: a bad key, no credit, an unknown model."""


class ModelError(Exception):
    """An attempt that brought no usable reply. Unless it was surely `unbilled`, the most it can cost stays charged."""

    def __init__(
        self,
        message: str,
        kind: ErrorKind,
        *,
        unbilled: bool,
        retry_after_s: float | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.unbilled = unbilled
        self.retry_after_s = retry_after_s
        self.headers = headers or {}
