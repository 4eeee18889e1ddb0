"""The three tiers. This is the only place that names a model."""

from dataclasses import dataclass

from .spec import Budget, Effort, Role

HAIKU, SONNET, OPUS = "claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-6"
KNOWN_MODELS = HAIKU, SONNET, OPUS
OFFLINE, AGENT = "offline", "agent"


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
