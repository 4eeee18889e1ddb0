"""Tokens and what they cost. Money is counted in whole billionths of a dollar."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple, Self

from ..spec import Amount, Spec

Nanos = int
NANOS_PER_USD = 10**9
WEB_SEARCH: Nanos = 10_000_000


def nanos(usd: float) -> Nanos:
    return int(Decimal(str(usd)) * NANOS_PER_USD)


def usd(amount: Nanos) -> float:
    return amount / NANOS_PER_USD


class Usage(NamedTuple):
    """Tokens as they are billed: `input` is the part of the prompt that was neither read from cache nor written."""

    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0
    web_searches: int = 0

    @classmethod
    def of(cls, usage: Mapping[str, Any]) -> Self:
        return cls(
            usage.get("input_tokens") or 0,
            usage.get("cache_creation_input_tokens") or 0,
            usage.get("cache_read_input_tokens") or 0,
            usage.get("output_tokens") or 0,
            (usage.get("server_tool_use") or {}).get("web_search_requests") or 0,
        )

    @property
    def prompt(self) -> int:
        return self.input + self.cache_write + self.cache_read

    def plus(self, other: "Usage") -> "Usage":
        return Usage(*map(int.__add__, self, other))


class Price(Spec):
    """Dollars per million tokens. Left out, a cache write costs 1.25 times `input` and a cache read the same as it."""

    input: Amount
    output: Amount
    cache_write: Amount | None = None
    cache_read: Amount | None = None
