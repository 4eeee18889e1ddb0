"""What lanes are likely to cost. These are stated assumptions about a usual lane, not measurements of a model."""

from ...lanes.conversation import BYTES_PER_TOKEN
from ...lanes.models.pricing import ModelPricing, Nanos, Usage
from ...lanes.spec import Role
from ..config.settings import Settings

PREFIX_TOKENS = 4_000
TURNS = {"low": 5, "medium": 8, "high": 12, "xhigh": 16, "max": 20}
RESULT_TOKENS_PER_TURN = 1_500
OUTPUT_TOKENS_PER_TURN = 800
NUMBERING = 1.1
"""Line numbers and file names add about a tenth to the source."""


def source_tokens(characters: int) -> int:
    return int(characters * NUMBERING / BYTES_PER_TOKEN)


def source_cost(pricing: ModelPricing, characters: int) -> Nanos:
    """Of writing a part to the cache, once for all its lanes."""
    return pricing.cost(Usage(cache_write=source_tokens(characters)))


def lane_cost(pricing: ModelPricing, characters: int, turns: int) -> Nanos:
    """Of a lane that finds its part in the cache."""
    growth = RESULT_TOKENS_PER_TURN + OUTPUT_TOKENS_PER_TURN
    carried = PREFIX_TOKENS + source_tokens(characters) + growth * turns // 2
    return turns * pricing.cost(Usage(cache_write=growth, cache_read=carried, output=OUTPUT_TOKENS_PER_TURN))


def reading_cost(settings: Settings, characters: int, lanes: int = 1) -> Nanos:
    """Of one part with its hunters."""
    pricing = settings.pricing(settings.model_for(Role.HUNT))
    return source_cost(pricing, characters) + lanes * lane_cost(pricing, characters, TURNS[settings.limits.effort])


def verification_cost(settings: Settings, findings: int) -> Nanos:
    """Two turns a finding, and enough besides for a verifier's first hold."""
    if not findings:
        return 0
    pricing = settings.pricing(settings.model_for(Role.VERIFY))
    return findings * lane_cost(pricing, 5_000, 2) + pricing.quote(25_000).worst(2_048)
