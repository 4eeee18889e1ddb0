"""When a lane has gone far enough: its budget, the length of its replies and the size of its context."""

from .config import LaneConfig
from .conversation import BYTES_PER_TOKEN
from .spec import Effort
from .state import LaneState

REPLY_TOKENS = 16_000
MOST_REPLY_TOKENS = 128_000
ROOM_BY_EFFORT: dict[Effort, tuple[int, int]] = {
    "low": (REPLY_TOKENS // 2, REPLY_TOKENS),
    "medium": (REPLY_TOKENS // 2, REPLY_TOKENS),
    "high": (16_000, 32_000),
    "xhigh": (64_000, 64_000),
    "max": (64_000, 64_000),
}
"""The tokens that a reply is given once replies have proved short, and until then. Thinking takes from them."""

CONTEXT_TOKENS = 200_000
"""A lane is kept under this however large the model's window, since each turn pays for all of it again."""


def limit_reached(state: LaneState, config: LaneConfig) -> str | None:
    limits = config.limits
    if state.turns >= limits.turns:
        return f"limit of {limits.turns:g} turns"
    # A lane that may call no tool at all still gets to read its first message and answer.
    if state.turns and state.tool_calls >= limits.tool_calls:
        return f"limit of {limits.tool_calls:g} tool calls"
    if state.seconds >= limits.seconds:
        return f"time limit of {limits.seconds:g} seconds"
    return None


def reply_room(state: LaneState, config: LaneConfig, longest: int | None = None) -> int:
    """Doubled for each reply that was cut off, twice at most. `longest` is the longest reply of lanes like this."""
    least, room = ROOM_BY_EFFORT[config.effort]
    if longest is not None and not state.cut_offs:
        room = min(room, max(least, 3 * longest))
    return min(room << min(state.cut_offs, 2), MOST_REPLY_TOKENS, config.pricing.window // 4)


def context_is_full(state: LaneState, config: LaneConfig) -> bool:
    """Whether to hand over to a fresh conversation: this one is too long, or dearer to carry than to rebuild."""
    conversation = state.conversation
    if conversation.replies < 2:
        return False
    tokens = conversation.likely_tokens(config.prefix)
    if tokens > min(CONTEXT_TOKENS, config.pricing.window * 0.6):
        return True
    # A fresh conversation opens with the same source, so a restart sheds only the rest.
    if tokens - conversation.shared_bytes / BYTES_PER_TOKEN < CONTEXT_TOKENS / 2:
        return False
    # Assumes that a lane goes on for about as long again, and must read half of its context anew.
    turns_ahead = min(conversation.replies, config.limits.turns - state.turns)
    rates = config.pricing.rates(tokens)
    return turns_ahead * rates.cache_read > rates.cache_write


def overflows(state: LaneState, config: LaneConfig) -> bool:
    """Whether the conversation has leapt past the window, with no room left for a hand-over."""
    conversation = state.conversation
    return conversation.replies > 0 and conversation.likely_tokens(config.prefix) > config.pricing.window
