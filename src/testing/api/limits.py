"""Rate limits, as token buckets that report themselves in the API's headers."""

import math
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta


@dataclass(frozen=True)
class RateLimits:
    """What may be used in a minute. Cache reads do not count as input."""

    requests: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    burst_s: float = 60
    """How many seconds' worth may be used at once."""
    overdraft: bool = True
    """Whether a request for more than a minute's input is ever accepted."""
    tokens: int | None = None
    """Input and output together, as a workspace's own limit counts them."""


class Bucket:
    def __init__(self, per_minute: int, burst_s: float) -> None:
        self.per_minute = per_minute
        self.level = self.capacity = max(1, per_minute * burst_s / 60)
        self._filled_at = time.monotonic()

    def seconds_until(self, amount: float) -> float:
        """A request larger than the bucket goes once that is full, and overdraws it."""
        now = time.monotonic()
        self.level = min(self.capacity, self.level + (now - self._filled_at) * self.per_minute / 60)
        self._filled_at = now
        return max(0, min(amount, self.capacity) - self.level) * 60 / self.per_minute


class RateLimiter:
    def __init__(self, limits: RateLimits) -> None:
        named = {
            "requests": limits.requests,
            "input-tokens": limits.input_tokens,
            "output-tokens": limits.output_tokens,
            "tokens": limits.tokens,
        }
        self._buckets = {name: Bucket(limit, limits.burst_s) for name, limit in named.items() if limit}
        self._most_input = (not limits.overdraft and limits.input_tokens) or math.inf

    def admit(self, input_tokens: int) -> float:
        """Take one request's share and return 0, or take nothing and return the seconds to wait."""
        needs = {"requests": 1, "input-tokens": input_tokens, "output-tokens": 0, "tokens": input_tokens}
        wait_s = max((bucket.seconds_until(needs[name]) for name, bucket in self._buckets.items()), default=0)
        if input_tokens > self._most_input:
            return 1 / 1000
        if not wait_s:
            for name, bucket in self._buckets.items():
                bucket.level -= needs[name]
        return wait_s

    def count_output(self, tokens: int) -> None:
        for name in self._buckets.keys() & {"output-tokens", "tokens"}:
            self._buckets[name].level -= tokens

    def headers(self) -> dict[str, str]:
        headers = {}
        for name, bucket in self._buckets.items():
            full_at = datetime.now(UTC) + timedelta(seconds=bucket.seconds_until(bucket.capacity) + 0.999)
            remaining = bucket.level if name == "requests" else round(bucket.level, -3)
            headers[f"anthropic-ratelimit-{name}-limit"] = str(bucket.per_minute)
            headers[f"anthropic-ratelimit-{name}-remaining"] = str(max(0, int(remaining)))
            headers[f"anthropic-ratelimit-{name}-reset"] = f"{full_at:%Y-%m-%dT%H:%M:%SZ}"
        return headers
