"""Tokens and what they cost. Money is counted in whole billionths of a dollar."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple, Self

from ...common.records import Amount, Spec

Nanos = int
NANOS_PER_USD = 10**9
MILLION = 10**6

WEB_SEARCH: Nanos = 10_000_000
WEB_RESULT_TOKENS = 20_000
"""What one search is assumed to add to the prompt. The API sets no bound, so this is an allowance."""

REGIONAL_PERCENT = 110
"""Of the listed price, for inference that is kept to one country or region."""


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


def is_regional(usage: Mapping[str, Any]) -> bool:
    return usage.get("inference_geo") not in (None, "", "global", "not_available")


class Price(Spec):
    """Dollars per million tokens. Left out, a cache write costs 1.25 times `input` and a cache read the same as it."""

    input: Amount
    output: Amount
    cache_write: Amount | None = None
    cache_read: Amount | None = None


class Rates(NamedTuple):
    """Nanos per million tokens, for prompts of more than `above` tokens."""

    above: int
    input: Nanos
    cache_write: Nanos
    cache_read: Nanos
    output: Nanos

    @property
    def hourly_write(self) -> Nanos:
        """To a cache entry that lasts an hour, in place of five minutes."""
        return max(self.cache_write, 2 * self.input)

    def on_terms(self, *, hourly: bool, regional: bool) -> "Rates":
        listed = self.input, self.hourly_write if hourly else self.cache_write, self.cache_read, self.output
        return Rates(self.above, *(rate * REGIONAL_PERCENT // 100 if regional else rate for rate in listed))


class Quote(NamedTuple):
    """The most that a request can cost, given how long its reply may be."""

    prompt: Nanos
    per_token: Nanos

    def worst(self, max_tokens: int) -> Nanos:
        return self.prompt + self.per_token * max_tokens

    def tokens_within(self, money: Nanos, most: int) -> int:
        """The longest reply, up to `most`, that `money` covers. Negative when it does not cover the prompt."""
        if self.worst(most) <= money:
            return most
        return (money - self.prompt) // self.per_token if self.per_token else -1


@dataclass(frozen=True)
class ModelPricing:
    """What one model charges, and how much context it takes."""

    steps: tuple[Rates, ...]
    window: int = 200_000

    @classmethod
    def of(cls, price: Price) -> Self:
        write = price.input * 1.25 if price.cache_write is None else price.cache_write
        read = price.input if price.cache_read is None else price.cache_read
        return cls((Rates(-1, *map(nanos, (price.input, write, read, price.output))),))

    def on_terms(self, *, hourly: bool, regional: bool) -> Self:
        """With the surcharges for a cache that lasts an hour, and for inference in one region."""
        if not (hourly or regional):
            return self
        return replace(self, steps=tuple(rates.on_terms(hourly=hourly, regional=regional) for rates in self.steps))

    def rates(self, prompt_tokens: int) -> Rates:
        return next(rates for rates in reversed(self.steps) if prompt_tokens > rates.above)

    def cost(self, usage: Usage) -> Nanos:
        rates = self.rates(usage.prompt)
        tokens = (
            usage.input * rates.input
            + usage.cache_write * rates.cache_write
            + usage.cache_read * rates.cache_read
            + usage.output * rates.output
        )
        return _per_million(tokens) + usage.web_searches * WEB_SEARCH

    def quote(self, prompt_tokens: int, web_searches: int = 0) -> Quote:
        """Price a prompt of at most `prompt_tokens` as if the cache did its worst."""
        prompt_tokens += web_searches * WEB_RESULT_TOKENS
        rates = self.rates(prompt_tokens)
        dearest = max(rates.input, rates.cache_write, rates.cache_read)
        # The server samples afresh after each search, and bills each pass.
        passes = 1 + web_searches
        return Quote(
            passes * _per_million(prompt_tokens * dearest) + web_searches * WEB_SEARCH,
            passes * _per_million(rates.output),
        )


FREE = ModelPricing.of(Price(input=0, output=0))


@cache
def published_pricing(model: str, provider: str) -> ModelPricing | None:
    """Look a model up in the price list that genai-prices ships, with no network."""
    import genai_prices
    from genai_prices.types import TieredPrices

    try:
        found = genai_prices.calc_price(
            genai_prices.Usage(input_tokens=1),
            model,
            provider_id={"bedrock": "aws", "vertex": "google"}.get(provider, "anthropic"),
        )
    except LookupError:
        return None
    price = found.model_price
    if price.input_mtok is None or price.output_mtok is None:
        return None
    columns = [
        column if isinstance(column, TieredPrices) else TieredPrices(column, [])
        for column in (
            price.input_mtok,
            price.cache_write_mtok or price.input_mtok,
            price.cache_read_mtok or price.input_mtok,
            price.output_mtok,
        )
    ]

    def rate(column: TieredPrices, above: int) -> Nanos:
        reached = [column.base, *(tier.price for tier in column.tiers if tier.start <= above)]
        return int(reached[-1] * NANOS_PER_USD)

    thresholds = sorted({-1, *(tier.start for column in columns for tier in column.tiers)})
    steps = tuple(Rates(above, *(rate(column, above) for column in columns)) for above in thresholds)
    return ModelPricing(steps, found.model.context_window or ModelPricing.window)


def _per_million(amount: int) -> Nanos:
    """Rounded up, so that the ledger is never below the bill."""
    return -(-amount // MILLION)
