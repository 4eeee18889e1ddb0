"""Keeping all lanes of one model under its rate limits, going by the headers of its replies."""

from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import anyio

from ...lanes.models.pricing import Usage

HEADROOM_S = 0.06
"""How long a request waits beyond what the sums ask for, since requests do not arrive as evenly as they leave."""

RAMP_S = 0.002
"""The gap between lanes' starts. A crowd that starts as one stays in step, and queues for the CPU on every turn."""

USUAL_OUTPUT_TOKENS = 500

TOKEN_ROUNDING = 500
"""Headers give the tokens that remain to the nearest thousand."""


class Load(NamedTuple):
    """What one request takes from each bucket. Cache reads do not count as input."""

    requests: float
    input_tokens: float
    output_tokens: float
    tokens: float
    """Both together, as a workspace's own limit counts them."""

    @classmethod
    def of(cls, input_tokens: float, output_tokens: float) -> "Load":
        return cls(1, input_tokens, output_tokens, input_tokens + output_tokens)


class Permit(NamedTuple):
    """When a request was let through, its guessed load, and how much each bucket had given out by then."""

    time: float
    guess: Load
    taken: list[float]


@dataclass
class _Bucket:
    """Our copy of one of the server's token buckets. Until a header has described it, it holds nobody up."""

    header: str
    rounding: int
    per_second: float = 0
    most_seen: float = 0
    level: float = 0
    at: float = 0
    taken: float = 0
    recent: deque[tuple[float, float]] = field(default_factory=lambda: deque(maxlen=20))
    """Guesses, each with what the request really took."""
    correction: float = 1

    @property
    def depth(self) -> float:
        """A minute's limit may be enforced by the second, so no more is assumed than has been seen."""
        return max(self.most_seen, self.per_second, 1)

    def wait_s(self, guess: float, now: float) -> float:
        if not self.per_second:
            return 0
        # A little is kept for guesses that prove low. A request that is larger than the bucket goes once that is full.
        needed = min(guess * self.correction + min(self.most_seen, self.per_second) / 3, self.depth)
        return (needed - self._level_at(now)) / self.per_second + HEADROOM_S

    def take(self, guess: float, now: float) -> None:
        self.level, self.at = min(self.depth, self._level_at(now)) - guess * self.correction, now
        self.taken += guess * self.correction

    def observe(self, headers: Mapping[str, str], sent_at: float, taken_then: float) -> None:
        figures = [headers.get(f"{self.header}-{name}", "") for name in ("limit", "remaining")]
        if not all(map(str.isdecimal, figures)):
            return
        (limit, remaining), now = map(int, figures), anyio.current_time()
        # Our own count is kept as far as the rounded header allows. A zero also hides any overdraft.
        own = self._level_at(now) if self.per_second else max(0, remaining - self.rounding)
        as_of_now = remaining + self.rounding + 1 if remaining else min(self.rounding + 1, own)
        self.per_second, self.most_seen = limit / 60, max(self.most_seen, remaining - self.rounding)
        as_of_arrival = remaining - (self.taken - taken_then) + (now - sent_at) * self.per_second
        as_of_arrival = min(max(own, as_of_arrival - self.rounding), as_of_arrival + self.rounding)
        # There is no telling which moment the header describes, and the lower reading is safe.
        self.level, self.at = min(as_of_now, as_of_arrival), now

    def learn(self, guess: float, actual: float) -> None:
        if guess > 0:
            self.recent.append((guess, actual))
            guessed, taken = map(sum, zip(*self.recent, strict=True))
            self.correction = taken / guessed

    def _level_at(self, now: float) -> float:
        return self.level + (now - self.at) * self.per_second


class RateLimiter:
    def __init__(self) -> None:
        self.replies = 0
        self.input_limit: int | None = None
        """The most uncached input that a minute allows, once a header has said."""
        self._buckets = [
            _Bucket(f"anthropic-ratelimit-{kind.replace('_', '-')}", TOKEN_ROUNDING * ("tokens" in kind))
            for kind in Load._fields
        ]
        self._paused_until = self._observed_at = self._next_start = 0.0
        self._line = anyio.Lock(fast_acquire=True)

    async def ramp(self) -> None:
        """Wait for a lane's turn to send its first request."""
        now = anyio.current_time()
        start = max(now, self._next_start)
        self._next_start = start + RAMP_S
        await anyio.sleep(start - now)

    async def admit(self, input_tokens: float, announce: Callable[[float | None], Awaitable[None]]) -> Permit:
        """Wait, first come first served, until a request with about this much uncached input should be accepted."""
        guess = Load.of(input_tokens, USUAL_OUTPUT_TOKENS)
        if (wait_s := self._wait_s(guess)) > 0.5 or self._line.locked():
            await announce(wait_s if wait_s > 0.5 else None)
        async with self._line:
            # A reply may bring better news in the meantime, so no one sleep is long.
            while (wait_s := self._wait_s(guess)) > 0:  # noqa: ASYNC110
                await anyio.sleep(min(wait_s, 0.25))
            now = anyio.current_time()
            for bucket, amount in zip(self._buckets, guess, strict=True):
                bucket.take(amount, now)
            return Permit(now, guess, [bucket.taken for bucket in self._buckets])

    def observe(self, permit: Permit, headers: Mapping[str, str]) -> None:
        self.note_input_limit(headers)
        if permit.time >= self._observed_at:
            self._observed_at = permit.time
            for bucket, taken in zip(self._buckets, permit.taken, strict=True):
                bucket.observe(headers, permit.time, taken)

    def note_input_limit(self, headers: Mapping[str, str]) -> None:
        limits = (headers.get(f"anthropic-ratelimit-{kind}-limit", "") for kind in ("input-tokens", "tokens"))
        self.input_limit = min(map(int, filter(str.isdecimal, limits)), default=self.input_limit)

    def count_reply(self, permit: Permit, usage: Usage) -> None:
        self.replies += 1
        load = Load.of(usage.input + usage.cache_write, usage.output)
        for bucket, guess, actual in zip(self._buckets, permit.guess, load, strict=True):
            bucket.learn(guess, actual)

    def cool_down(self, seconds: float) -> None:
        """Pause every lane, since each would only be refused in turn."""
        self._paused_until = max(self._paused_until, anyio.current_time() + seconds)

    def _wait_s(self, guess: Load) -> float:
        now = anyio.current_time()
        waits = (bucket.wait_s(amount, now) for bucket, amount in zip(self._buckets, guess, strict=True))
        return max(self._paused_until - now, *waits)
