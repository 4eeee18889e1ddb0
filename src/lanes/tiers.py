"""The three tiers. This is the only place that names a model."""

from collections.abc import Mapping
from dataclasses import dataclass

from .spec import Budget, Effort, Role

HAIKU, SONNET, OPUS = "claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-6"
KNOWN_MODELS = HAIKU, SONNET, OPUS
OFFLINE = "offline"


@dataclass(frozen=True)
class Tier:
    max_usd: float
    budget: Budget
    effort: Effort
    models: Mapping[Role, str]


def _models(*, plan: str, hunt: str, merge: str, verify: str) -> dict[Role, str]:
    return {Role.PLAN: plan, Role.HUNT: hunt, Role.MERGE: merge, Role.VERIFY: verify, Role.REMEMBER: merge}


TIERS = {
    "quick": Tier(
        max_usd=2,
        budget=Budget(max_turns=25, max_tool_calls=40, max_seconds=900),
        effort="low",
        models=_models(plan=SONNET, hunt=SONNET, merge=HAIKU, verify=SONNET),
    ),
    "standard": Tier(
        max_usd=10,
        budget=Budget(max_turns=80, max_tool_calls=100, max_seconds=2700),
        effort="medium",
        models=_models(plan=SONNET, hunt=SONNET, merge=HAIKU, verify=SONNET),
    ),
    "deep": Tier(
        max_usd=50,
        budget=Budget(max_turns=80, max_tool_calls=150, max_seconds=5400),
        effort="high",
        models=_models(plan=OPUS, hunt=OPUS, merge=HAIKU, verify=OPUS),
    ),
}
