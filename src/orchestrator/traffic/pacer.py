"""Keeping all lanes of one model under its rate limits, going by the headers of its replies."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

import anyio

_HEADERS = [
    (f"anthropic-ratelimit-{kind}-limit", f"anthropic-ratelimit-{kind}-remaining")
    for kind in ("requests", "input-tokens", "output-tokens")
]


class Pass(NamedTuple):
    """When a request was let through, and how much each bucket had given out by then."""

    time: float
    taken: list[float]


@dataclass
class _Bucket:
    """Our copy of one of the server's token buckets. Until a header has described it, it holds nobody up."""

    per_second: float = 0
    depth: float = 0
    level: float = 0
    at: float = 0
    taken: float = 0

    def wait_s(self, amount: float, now: float) -> float:
        if not self.per_second:
            return 0
        self.level, self.at = min(self.depth, self.level + (now - self.at) * self.per_second), now
        return (min(amount, self.depth) - self.level) / self.per_second

    def take(self, amount: float) -> None:
        self.level -= amount
        self.taken += amount

    def observe(self, limit: float, remaining: float, sent_at: float, taken_then: float) -> None:
        self.per_second = limit / 60
        # A minute's limit may be enforced over seconds, so the depth is only what has been seen.
        self.depth = max(self.depth, remaining, self.per_second)
        self.level, self.at = remaining - (self.taken - taken_then), sent_at


class Pacer:
    def __init__(self) -> None:
        self.replies = 0
        self._buckets = [_Bucket() for _ in _HEADERS]
        self._usual_output = 500.0
        self._paused_until = self._observed_at = 0.0
        self._line = anyio.Lock(fast_acquire=True)

    async def admit(self, input_tokens: float, announce: Callable[[float | None], Awaitable[None]]) -> Pass:
        """Wait, first come first served, until a request with this much uncached input should be accepted."""
        amounts = 1, input_tokens, self._usual_output
        if (wait_s := self._wait_s(amounts)) > 0.5 or self._line.locked():
            await announce(wait_s if wait_s > 0.5 else None)
        async with self._line:
            while (wait_s := self._wait_s(amounts)) > 0:  # noqa: ASYNC110 (time is all that it waits for)
                await anyio.sleep(wait_s)
            for bucket, amount in zip(self._buckets, amounts, strict=True):
                bucket.take(amount)
            return Pass(monotonic(), [bucket.taken for bucket in self._buckets])

    def observe(self, ticket: Pass, headers: Mapping[str, str]) -> None:
        if ticket.time < self._observed_at:
            return
        self._observed_at = ticket.time
        for bucket, names, taken in zip(self._buckets, _HEADERS, ticket.taken, strict=True):
            limit, remaining = headers.get(names[0], ""), headers.get(names[1], "")
            if limit.isdecimal() and remaining.isdecimal():
                bucket.observe(int(limit), int(remaining), ticket.time, taken)

    def count_reply(self, output_tokens: int) -> None:
        self.replies += 1
        self._usual_output += (output_tokens - self._usual_output) / min(self.replies, 20)

    def cool_down(self, seconds: float) -> None:
        """Pause every lane, since each would only be refused in turn."""
        self._paused_until = max(self._paused_until, monotonic() + seconds)

    def _wait_s(self, amounts: tuple[float, ...]) -> float:
        now = monotonic()
        waits = (bucket.wait_s(amount, now) for bucket, amount in zip(self._buckets, amounts, strict=True))
        return max(self._paused_until - now, *waits)
