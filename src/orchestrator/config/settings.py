"""What an audit was asked to do: the settings that the journal stores."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from ...codebase.leads import Lead
from ...codebase.repository import Scope
from ...common.errors import SetupError
from ...common.records import Amount, Spec
from ...lanes.models.pricing import FREE, ModelPricing, Price, published_pricing
from ...lanes.spec import Assignment, Budget, Role
from ...lanes.tiers import AGENT, OFFLINE, TIERS, Tier, fallback_of
from ...tools.fixing import Proving
from ..baseline import Baseline
from .pace import Pace

_ANY_CASE = BeforeValidator(lambda word: str(word).strip().lower())
Provider = Annotated[Literal["anthropic", "bedrock", "vertex", "foundry"], _ANY_CASE]
ModelId = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

NO_FALLBACK = "none"


class Settings(Spec):
    """Files that the user named are stored by content, so a resumed run does not depend on them."""

    repo: Path
    scope: Scope = Field(default_factory=Scope)
    planned: bool = True
    rechecking: bool = False
    """It has no hunters, and only rechecks the findings of an earlier run."""
    tier: Annotated[Literal["quick", "standard", "deep"], _ANY_CASE] = "standard"
    model: str | None = None
    models: dict[Role, ModelId] = Field(default_factory=dict)
    """Those of single roles, in place of `model` or the tier's."""
    fallback: ModelId | None = None
    agent: bool = False
    """Coding agents write the replies. The audit is still planned as the tier's models and cap would have it."""
    provider: Provider = "anthropic"
    price: Price | None = None
    context_tokens: int | None = Field(default=None, ge=4096)
    max_usd: Amount
    pace: Pace | None = None
    """That of an earlier run, to estimate by until this one has shown its own."""
    opening_limits: dict[str, int] = Field(default_factory=dict)
    """By model, the characters of source that its rate limit has been seen to leave room for."""
    max_lanes: int | None = None
    concurrency: int = Field(default=16, ge=1)
    verify: bool = True
    min_coverage: float = Field(default=100, ge=0, le=100)
    allow: list[str] = Field(default_factory=list)
    proving: Proving | None = None
    """How patches are proved. None if no code may be run for that."""
    context: str = ""
    leads: list[Lead] = Field(default_factory=list)
    baseline: Baseline | None = None
    input_files: list[Path] = Field(default_factory=list)
    """The baseline, leads, memory and earlier run, which are not audited though they lie in the repository."""
    memory_file: Path | None = None
    memory: str = ""

    own_tools: list[str] = Field(default_factory=list)
    own_answers: dict[str, str] = Field(default_factory=dict)
    """The name of each lane's answer type, by lane."""
    own_model: bool = False
    own_approver: bool = False
    own_policy: bool = False

    @property
    def offline(self) -> bool:
        return self.model == OFFLINE

    @property
    def stand_in(self) -> str | None:
        """What answers the lanes in place of a model that laneaudit pays for."""
        return AGENT if self.agent else OFFLINE if self.offline else None

    @property
    def calls_api(self) -> bool:
        return not self.stand_in

    @property
    def lane_budget(self) -> Budget:
        """Rules cost nothing, and a limit would only drop their matches."""
        return Budget() if self.offline else self.limits.budget

    @property
    def limits(self) -> Tier:
        return TIERS[self.tier]

    @property
    def named_models(self) -> set[str]:
        """Those that the caller chose over the tier's."""
        return {model for model in (self.model, *self.models.values(), self.fallback) if model} - {NO_FALLBACK}

    def model_for(self, role: Role) -> str:
        return self.models.get(role) or self.model or self.limits.model_for(role)

    def fallback_for(self, model: str) -> str | None:
        """The model that takes over a request which `model` declines."""
        if not self.calls_api:
            return None
        if self.fallback:
            return None if self.fallback in (NO_FALLBACK, model) else self.fallback
        usual = fallback_of(model)
        return usual if usual and published_pricing(usual, self.provider) else None

    def model_of(self, assignment: Assignment) -> str:
        return OFFLINE if self.offline else assignment.lane.model or self.model_for(assignment.role)

    def pricing(self, model: str) -> ModelPricing:
        """Raises `SetupError` for a model with no price, since the cap could not be kept."""
        if model == OFFLINE:
            return replace(FREE, window=10**12)
        pricing = published_pricing(model, self.provider)
        if self.price and (pricing is None or model == self.model):
            pricing = ModelPricing.of(self.price)
        if pricing is None:
            raise SetupError(
                f"No price is known for the model {model!r}, so the cap could not be kept. Check its name, or give "
                "its dollars per million tokens: --price IN,OUT, or price=Price(input=..., output=...)."
            )
        return replace(pricing, window=self.context_tokens) if self.context_tokens else pricing


@dataclass(frozen=True)
class Servers:
    """How to reach what workers share."""

    temporal: str
    journal: str = field(repr=False)
    patience_s: float | None = None
