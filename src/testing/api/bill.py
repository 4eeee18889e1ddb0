"""The fake's own prices. It shares nothing with the engine's ledger, so that each can check the other."""

from collections.abc import Mapping
from typing import Any, NamedTuple

WEB_SEARCH_USD = 0.01
BILLED_REFUSALS = ("bio", "frontier_llm", "reasoning_extraction")
"""Any other refusal is free if it comes before the output, though its usage shows tokens."""


class Rates(NamedTuple):
    """Dollars per million tokens."""

    input: float
    output: float
    cache_read: float
    long_prompt_factor: float = 1
    """Applies to every token once the prompt passes 100,000."""

    def cost_usd(self, usage: Mapping[str, Any]) -> float:
        written = usage["cache_creation_input_tokens"]
        hourly = usage["cache_creation"]["ephemeral_1h_input_tokens"]
        micros = (
            (usage["input_tokens"] + 1.25 * (written - hourly) + 2 * hourly) * self.input
            + usage["cache_read_input_tokens"] * self.cache_read
            + usage["output_tokens"] * self.output
        )
        if usage["input_tokens"] + written + usage["cache_read_input_tokens"] > 100_000:
            micros *= self.long_prompt_factor
        if usage.get("inference_geo") == "us":
            micros *= 1.1
        searches = (usage["server_tool_use"] or {}).get("web_search_requests", 0)
        return float(micros / 1e6 + searches * WEB_SEARCH_USD)


RATES = {
    "claude-fable-5-2": Rates(8, 40, 0.20),
    "claude-opus-5-6": Rates(4, 20, 0.20),
    "claude-opus-5-5": Rates(4, 20, 0.20),
    "claude-opus-5": Rates(5, 25, 0.50),
    "claude-opus-4-8": Rates(5, 25, 0.50),
    "claude-sonnet-5-6": Rates(2, 10, 0.10),
    "claude-sonnet-5-5": Rates(2, 10, 0.10),
    "claude-sonnet-5": Rates(2, 10, 0.20),
    "claude-haiku-5-5": Rates(0.10, 0.50, 0.01, long_prompt_factor=5),
}
