"""Using the prompt cache well: a shared prefix is written once, and entries last as long as the turns need.

An entry can be read only after the reply that writes it begins, and its life runs from the start of that request.
"""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field

import anyio

from ...lanes.models.pricing import Rates

WARM_S = 240
"""A little under the cache's five minutes."""

HOUR_S = 3_600

PATIENCE_S = 10
"""How long to wait on a reply that is slow to begin, before paying for a second copy."""


@dataclass
class Prefix:
    tokens: int | None = None
    """An upper bound on its length, from a reply to a prompt that began with it."""
    used_at: float = float("-inf")
    writer: "CacheLease | None" = None


@dataclass
class PromptCache:
    prefixes: dict[Hashable, Prefix] = field(default_factory=dict)

    def prefix(self, key: Hashable) -> Prefix:
        return self.prefixes.setdefault(key, Prefix())


class CacheLifetime:
    """Chooses between five minutes and an hour, by which would have cost less over the latest turns."""

    def __init__(self) -> None:
        self._savings: deque[float] = deque(maxlen=32)

    @property
    def hourly(self) -> bool:
        return sum(self._savings) > 0

    def observe(self, gap_s: float, carried_tokens: int, new_tokens: float, rates: Rates) -> None:
        """A lane's request follows its last after `gap_s`, with that one's tokens and some new ones."""
        rewriting = carried_tokens * (rates.cache_write - rates.cache_read) if WARM_S < gap_s < HOUR_S else 0
        self._savings.append(rewriting - new_tokens * (rates.hourly_write - rates.cache_write))


class CacheLease:
    """One request's use of some prefixes, shortest first. It writes each that is cold, unless another already is."""

    def __init__(self, prefixes: list[Prefix]) -> None:
        self._prefixes = prefixes
        self._sent_at = float("inf")
        self._done: anyio.Event | None = None

    async def wait_for_writers(self) -> None:
        for prefix in self._prefixes:
            while (writer := prefix.writer) and writer._done and anyio.current_time() - writer._sent_at < PATIENCE_S:
                with anyio.move_on_after(1):
                    await writer._done.wait()
            if not prefix.writer and anyio.current_time() - prefix.used_at > WARM_S:
                prefix.writer, self._done = self, self._done or anyio.Event()

    def sent(self) -> None:
        self._sent_at = anyio.current_time()

    def began(self) -> None:
        for prefix in self._prefixes:
            prefix.used_at = self._sent_at
        self.leave()

    def leave(self) -> None:
        for prefix in self._prefixes:
            if prefix.writer is self:
                prefix.writer = None
        if self._done:
            self._done.set()
