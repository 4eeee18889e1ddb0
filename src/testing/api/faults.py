"""What can go wrong between a request and its reply."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from ..prompt import Prompt


class Fault(StrEnum):
    RATE_LIMITED = auto()
    SERVER_ERROR = auto()
    OVERLOADED = auto()
    OVERLOADED_AT_START = auto()
    """An error event before any output, in a stream whose status was 200."""
    OVERLOADED_IN_STREAM = auto()
    """An error event half-way through a stream whose status was 200."""
    CUT_STREAM = auto()
    """The stream ends cleanly, half-way through its last block."""
    STALL = auto()
    """The stream goes silent half-way."""
    PINGS_ONLY = auto()
    """From half-way, the stream holds nothing but pings."""
    HTML_PAGE = auto()
    """A proxy's page with status 200."""
    TRUNCATED_CALL = auto()
    """The reply stops at `max_tokens`, half-way through its last block."""
    DROPPED_CONNECTION = auto()
    """The connection is lost before any response."""
    BAD_KEY = auto()
    UNKNOWN_MODEL = auto()
    NO_CREDIT = auto()
    SPEND_LIMIT = auto()
    """A 429 that waiting will not cure."""


class Rejection(NamedTuple):
    """An error response. The request is not billed."""

    status: int
    type: str
    message: str
    code: str | None = None

    @property
    def body(self) -> dict[str, object]:
        details = {"details": {"error_code": self.code}} if self.code else {}
        return {"type": "error", "error": {"type": self.type, "message": self.message, **details}}


REJECTIONS = {
    Fault.RATE_LIMITED: Rejection(429, "rate_limit_error", "This request would exceed your rate limit."),
    Fault.SERVER_ERROR: Rejection(500, "api_error", "Internal server error"),
    Fault.OVERLOADED: Rejection(529, "overloaded_error", "Overloaded"),
    Fault.BAD_KEY: Rejection(401, "authentication_error", "The API key is invalid."),
    Fault.UNKNOWN_MODEL: Rejection(404, "not_found_error", "model: not found"),
    Fault.NO_CREDIT: Rejection(400, "invalid_request_error", "Your credit balance is too low to access the API."),
    Fault.SPEND_LIMIT: Rejection(429, "rate_limit_error", "Spend limit reached.", "enforced_spend_limit_reached"),
}

ACCOUNT_FAULTS = (Fault.BAD_KEY, Fault.UNKNOWN_MODEL, Fault.NO_CREDIT, Fault.SPEND_LIMIT)
PASSING_FAULTS = tuple(fault for fault in Fault if fault not in ACCOUNT_FAULTS)

Faults = Fault | Sequence[Fault | None] | Callable[[Prompt], Fault | None] | None
"""One fault for every request, a list for the first requests in order of arrival, or a function that chooses."""


@dataclass(frozen=True)
class RandomFaults:
    """Faults at a given rate. A seed always hits the same attempts, in whatever order they arrive."""

    rate: float
    seed: int = 0
    kinds: Sequence[Fault] = PASSING_FAULTS

    def __call__(self, prompt: Prompt) -> Fault | None:
        dice = random.Random(repr((self.seed, prompt.lane, prompt.turn, len(prompt.notices), prompt.attempt)))
        return dice.choice(self.kinds) if dice.random() < self.rate else None


def choose_fault(faults: Faults, prompt: Prompt, number: int) -> Fault | None:
    if faults is None or isinstance(faults, Fault):
        return faults
    if callable(faults):
        return faults(prompt)
    return faults[number] if number < len(faults) else None
