"""The three tiers. This is the only place that names a model."""

from dataclasses import dataclass

from .spec import Budget, Effort, Role

HAIKU, SONNET, OPUS = "claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-6"
KNOWN_MODELS = HAIKU, SONNET, OPUS
OFFLINE, AGENT = "offline", "agent"

_FALLBACKS = {
    "claude-sonnet-5": (HAIKU, "claude-sonnet-5-5", SONNET),
    "claude-opus-5": ("claude-opus-5-5", OPUS, "claude-fable-5", "claude-fable-5-1", "claude-fable-5-2"),
    "claude-opus-4-8": ("claude-opus-5",),
}
"""Who takes over a declined request, from whom. The provider's table lacks Haiku and 5.6, which follow their kin."""


_FAMILIES = "haiku", "sonnet", "opus"


def is_as_strong(model: str, other: str) -> bool:
    """Known only of a tier's model, where `other` is the same under any provider or of a lesser family."""
    if not model.endswith(KNOWN_MODELS):
        return False
    own, others = (
        [rank for rank, name in enumerate(_FAMILIES) if f"claude-{name}-" in each] for each in (model, other)
    )
    return bool(others) and (own > others or (own == others and other.endswith(KNOWN_MODELS)))


def fallback_of(model: str) -> str | None:
    """With the same prefix, so that a cloud's id keeps its region."""
    pairs = ((known, fallback) for fallback, models in _FALLBACKS.items() for known in models)
    return next((model.removesuffix(known) + fallback for known, fallback in pairs if model.endswith(known)), None)


@dataclass(frozen=True)
class Tier:
    max_usd: float
    budget: Budget
    effort: Effort
    model: str
    cheap_model: str = HAIKU

    def model_for(self, role: Role) -> str:
        """The roles that read no code get the cheap one."""
        return self.cheap_model if role in (Role.MERGE, Role.REMEMBER) else self.model


TIERS = {
    "quick": Tier(
        max_usd=2,
        budget=Budget(max_turns=25, max_tool_calls=40, max_seconds=900),
        effort="low",
        model=SONNET,
    ),
    "standard": Tier(
        max_usd=10,
        budget=Budget(max_turns=80, max_tool_calls=100, max_seconds=2700),
        effort="medium",
        model=SONNET,
    ),
    "deep": Tier(
        max_usd=50,
        budget=Budget(max_turns=80, max_tool_calls=150, max_seconds=5400),
        effort="high",
        model=OPUS,
    ),
}
