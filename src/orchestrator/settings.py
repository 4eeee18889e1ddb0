"""What an audit was asked to do: the settings that the journal stores, and the hooks that it cannot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import anyio
from pydantic import BaseModel, BeforeValidator, Field

from ..codebase.leads import Lead
from ..codebase.repository import Scope
from ..common.errors import SetupError
from ..common.records import Amount, Spec
from ..lanes.host import Approver
from ..lanes.models.interface import Model
from ..lanes.models.pricing import FREE, Price, Tariff, published_tariff
from ..lanes.spec import Assignment, Role
from ..lanes.tiers import OFFLINE, TIERS, Tier
from ..tools.tool import Tool
from .baseline import Baseline
from .events import Event

if TYPE_CHECKING:
    from opentelemetry.metrics import MeterProvider
    from opentelemetry.trace import TracerProvider

    from ..lanes.models.clients import Client
    from .policy import Policy

_ANY_CASE = BeforeValidator(lambda word: str(word).strip().lower())
Provider = Annotated[Literal["anthropic", "bedrock", "vertex", "foundry"], _ANY_CASE]


class Settings(Spec):
    """Files that the user named are stored by content, so a resumed run does not depend on them."""

    repo: Path
    scope: Scope = Field(default_factory=Scope)
    planned: bool = True
    tier: Annotated[Literal["quick", "standard", "deep"], _ANY_CASE] = "standard"
    model: str | None = None
    provider: Provider = "anthropic"
    price: Price | None = None
    context_tokens: int | None = Field(default=None, ge=4096)
    max_usd: Amount
    max_lanes: int | None = None
    concurrency: int = Field(default=16, ge=1)
    verify: bool = True
    min_coverage: float = Field(default=100, ge=0, le=100)
    allow: list[str] = Field(default_factory=list)
    context: str = ""
    leads: list[Lead] = Field(default_factory=list)
    baseline: Baseline | None = None
    input_files: list[Path] = Field(default_factory=list)
    """The baseline, leads and memory, which are not audited though they lie in the repository."""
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
    def limits(self) -> Tier:
        return TIERS[self.tier]

    def model_for(self, role: Role) -> str:
        return self.model or self.limits.models[role]

    def model_of(self, assignment: Assignment) -> str:
        return OFFLINE if self.offline else assignment.lane.model or self.model_for(assignment.role)

    def tariff(self, model: str) -> Tariff:
        """Raises `SetupError` for a model with no price, since the cap could not be kept."""
        if model == OFFLINE:
            return replace(FREE, window=10**12)
        tariff = published_tariff(model, self.provider)
        if self.price and (tariff is None or model == self.model):
            tariff = Tariff.of(self.price)
        if tariff is None:
            raise SetupError(
                f"No price is known for the model {model!r}, so the cap could not be kept. Check its name, or give "
                "its dollars per million tokens: --price IN,OUT, or price=Price(input=..., output=...)."
            )
        return replace(tariff, window=self.context_tokens) if self.context_tokens else tariff


@dataclass(frozen=True)
class Servers:
    """How to reach what workers share."""

    temporal: str
    journal: str = field(repr=False)
    patience_s: float | None = None


@dataclass(frozen=True)
class Hooks:
    """The caller's own code and connections. A resume, or a worker, is handed them afresh."""

    model: Model | None = None
    client: "Client | None" = None
    tools: Sequence[Tool] = ()
    answers: Sequence[type[BaseModel]] = ()
    approve: Approver | None = None
    policy: "Policy | None" = None
    on_event: Callable[[Event], object] | None = None
    tracer_provider: "TracerProvider | None" = None
    meter_provider: "MeterProvider | None" = None
    stop: anyio.Event | None = None

    def check_against(self, settings: Settings) -> None:
        """Raises `SetupError` unless these hooks can stand in for those that the run began with."""
        tools, answers = {tool.name for tool in self.tools}, {answer.__name__ for answer in self.answers}
        missing = [
            *(f"the tool {name} (tools=)" for name in settings.own_tools if name not in tools),
            *(f"the answer type {name} (answers=)" for name in settings.own_answers.values() if name not in answers),
            *(["its model object (model=)"] if settings.own_model and not (self.model or self.client) else []),
            *(["its approver (approve=)"] if settings.own_approver and not self.approve else []),
        ]
        if missing:
            raise SetupError(f"This run cannot go on without {', '.join(missing)}. Pass the same ones again.")
