"""The prompt cache: written only at breakpoints, and read by looking back from them."""

import json
import time
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from ..prompt import Prompt
from ..tokens import Prefix

LOOK_BACK = 20
MINIMUM_TOKENS = 512


@dataclass(frozen=True)
class CacheUse:
    """One request's use of the cache."""

    usage: dict[str, Any]
    """Its input tokens, split as the API reports them."""
    writes: dict[Hashable, tuple[float, float]]
    """The entries that it adds when its reply starts, each with its expiry and lifetime."""


class PromptCache:
    def __init__(self, ttl_s: float, *, enabled: bool) -> None:
        self._ttl_s = ttl_s
        self._enabled = enabled
        self._entries: dict[Hashable, tuple[float, float]] = {}

    def read(self, prompt: Prompt, prefixes: list[Prefix]) -> CacheUse:
        now = time.monotonic()
        body = prompt.body
        choice = body.get("tool_choice") or {"type": "auto"}
        settings = json.dumps([choice, body.get("thinking"), body.get("output_config")], sort_keys=True)

        def key(prefix: Prefix) -> Hashable:
            in_messages = prefix.section not in ("tools", "system")
            return body["model"], prefix.fingerprint, prefix.tokens, settings if in_messages else ""

        read = cached = cached_for_an_hour = 0
        writes = {}
        for position, hourly in _breakpoints(prompt, prefixes).items() if self._enabled else ():
            for prefix in _look_back(prefixes, position):
                expiry, ttl_s = self._entries.get(key(prefix), (now, 0))
                if expiry > now:
                    self._entries[key(prefix)] = (now + ttl_s, ttl_s)
                    read = max(read, prefix.tokens)
                    break
            cached = prefixes[position].tokens
            cached_for_an_hour = cached if hourly else cached_for_an_hour
            ttl_s = self._ttl_s * (12 if hourly else 1)
            writes[key(prefixes[position])] = (now + ttl_s, ttl_s)
        written, written_for_an_hour = cached - read, max(0, cached_for_an_hour - read)
        usage = {
            "input_tokens": prefixes[-1].tokens - cached,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "cache_creation": {
                "ephemeral_5m_input_tokens": written - written_for_an_hour,
                "ephemeral_1h_input_tokens": written_for_an_hour,
            },
        }
        return CacheUse(usage, writes)

    def write(self, use: CacheUse) -> None:
        for key, entry in use.writes.items():
            self._entries[key] = max(entry, self._entries.get(key, entry))


def _breakpoints(prompt: Prompt, prefixes: list[Prefix]) -> dict[int, bool]:
    """The positions that are marked and long enough to cache, each with whether it is to last an hour."""
    markers = {
        position: marker for position, prefix in enumerate(prefixes) if (marker := prefix.block.get("cache_control"))
    }
    if automatic := prompt.body.get("cache_control"):
        markers.setdefault(len(prefixes) - 1, automatic)
    return {
        position: marker.get("ttl") == "1h"
        for position, marker in markers.items()
        if prefixes[position].tokens >= MINIMUM_TOKENS
    }


def _look_back(prefixes: list[Prefix], position: int) -> Iterator[Prefix]:
    """Prefixes from `position` backwards. A run of tool calls, or of results, counts as one step."""
    steps, later = 0, None
    for earlier in range(position, -1, -1):
        kind = prefixes[earlier].block.get("type")
        steps += kind != later or kind not in ("tool_use", "tool_result")
        if steps > LOOK_BACK:
            return
        later = kind
        yield prefixes[earlier]
