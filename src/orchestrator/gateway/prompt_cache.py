"""Writing a shared prefix to the prompt cache once. An entry can be read only after the reply that writes it begins."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from time import monotonic

import anyio

WARM_S = 240
"""A little under the cache's five minutes."""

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


class CacheLease:
    """One request's use of some prefixes, shortest first. It writes each that is cold, unless another already is."""

    def __init__(self, prefixes: list[Prefix]) -> None:
        self._prefixes = prefixes
        self._sent_at = float("inf")
        self._done: anyio.Event | None = None

    async def wait_for_writers(self) -> None:
        for prefix in self._prefixes:
            while (writer := prefix.writer) and writer._done and monotonic() - writer._sent_at < PATIENCE_S:
                with anyio.move_on_after(1):
                    await writer._done.wait()
            if not prefix.writer and monotonic() - prefix.used_at > WARM_S:
                prefix.writer, self._done = self, self._done or anyio.Event()

    def sent(self) -> None:
        self._sent_at = monotonic()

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
