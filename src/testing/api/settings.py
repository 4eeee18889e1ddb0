"""How the fake API behaves."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from ..model import ScriptedModel
from ..tokens import BYTES_PER_TOKEN
from .bill import Rates
from .events import DELTA_CHARS
from .faults import Faults
from .limits import RateLimits


@dataclass(eq=False)
class Settings:
    model: ScriptedModel = field(default_factory=ScriptedModel)
    _: KW_ONLY
    faults: Faults = None
    """Can be changed while it runs, unless it has its own process."""
    retry_after_s: float = 0.001
    """The wait that an injected 429 or 5xx asks for."""
    stall_s: float = 3600
    """How long a stalled stream stays open, unless the client hangs up."""
    ping_s: float = 10
    """The time between the pings of a stream that has nothing else to send."""
    latency_s: float = 0
    """The wait before a reply starts."""
    output_tokens_per_s: float = math.inf
    limits: RateLimits = field(default_factory=RateLimits)
    bytes_per_token: float = BYTES_PER_TOKEN
    full_length: bool = False
    """Whether every reply thinks until it has used all of `max_tokens`."""
    cache: bool = True
    cache_ttl_s: float = 300
    """At 0, every write is billed and none is ever read: the dearest case."""
    context_tokens: int = 1_000_000
    rates: Mapping[str, Rates] = field(default_factory=dict)
    """More models, by id. An id with no rates gets a 404."""
    provider: Literal["anthropic", "bedrock", "vertex"] = "anthropic"
    """Whose rules apply, though the wire stays Anthropic's. Bedrock sends no pings."""
    inference_geo: Literal["global", "us"] = "global"
    """The workspace's default. Inference in the US costs a tenth more."""
    delta_chars: int = DELTA_CHARS
    """The text in one event. The hosted API sends a few tokens at a time, which is about 12."""
    own_process: bool = False
    """Keeps its CPU time out of a measurement. The script must pickle, and `model.requests` stays empty."""
