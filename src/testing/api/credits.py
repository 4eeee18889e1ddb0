"""Fallback credit: the retry of a refused request reads from the cache what the model that refused it did."""

import secrets
import time
from typing import Any, NamedTuple

from ...lanes.models.interface import Message
from ..prompt import Prompt
from ..rules import InvalidRequestError
from ..tokens import Prefix

BETA = "fallback-credit-2026-07-01"
LIFETIME_S = 300


class _Credit(NamedTuple):
    model: str
    fingerprint: bytes
    tokens: int
    expiry: float


class Credits:
    def __init__(self) -> None:
        self._issued: dict[str, _Credit] = {}

    def issue(self, message: Message, prefixes: list[Prefix], betas: str) -> None:
        """Put a token in a refusal, if the request asked for one and read from the cache."""
        read = message["usage"]["cache_read_input_tokens"]
        if BETA in betas and read and message["stop_reason"] == "refusal" and message["stop_details"]:
            token = secrets.token_hex(8)
            self._issued[token] = _Credit(
                message["model"], prefixes[-1].fingerprint, read, time.monotonic() + LIFETIME_S
            )
            message["stop_details"] = message["stop_details"] | {"fallback_credit_token": token}

    def due(self, prompt: Prompt, prefixes: list[Prefix], betas: str) -> int:
        """How many of the prompt's tokens are billed as read. Raises `InvalidRequestError` as the API would."""
        if (claim := prompt.body.get("fallback_credit_token")) is None:
            return 0
        claim = claim if isinstance(claim, dict) else {"token": claim}
        if BETA not in betas:
            raise InvalidRequestError("fallback_credit_token: Extra inputs are not permitted")
        if not (credit := self._issued.get(str(claim.get("token")))):
            raise InvalidRequestError("fallback_credit_token: the token is malformed")
        same_request = credit.fingerprint == prefixes[-1].fingerprint
        if same_request and credit.model != prompt.model and time.monotonic() < credit.expiry:
            return credit.tokens
        if claim.get("mode") != "best_effort":
            raise InvalidRequestError("fallback_credit_token: it has expired, or is not for this request and model")
        return 0


def credited(usage: dict[str, Any], tokens: int) -> dict[str, Any]:
    """The usage with what it wrote of the first `tokens` counted as read. Entries of an hour stand first."""
    moved = min(max(0, tokens - usage["cache_read_input_tokens"]), usage["cache_creation_input_tokens"])
    written = usage["cache_creation_input_tokens"] - moved
    hourly = max(0, usage["cache_creation"]["ephemeral_1h_input_tokens"] - moved)
    return usage | {
        "cache_read_input_tokens": usage["cache_read_input_tokens"] + moved,
        "cache_creation_input_tokens": written,
        "cache_creation": {"ephemeral_5m_input_tokens": written - hourly, "ephemeral_1h_input_tokens": hourly},
    }
