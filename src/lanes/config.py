"""What a lane is given to run with."""

from collections.abc import Awaitable, Callable, Mapping, Sequence, Set
from dataclasses import dataclass

from pydantic import BaseModel

from ..codebase.workspace import Workspace
from ..common.lines import Lines
from ..tools.tool import Tool
from ..tools.toolbelt import opening
from ..tools.toolbelt.intent import INTENT_CHARS
from .conversation import RequestPrefix
from .entries import ToolCall
from .models.pricing import ModelPricing
from .spec import Assignment, Effort

Approver = Callable[[ToolCall], Awaitable[bool]]


@dataclass(frozen=True)
class Limits:
    """A lane's budget with the tier's values filled in. Dollars are the ledger's business."""

    turns: float
    tool_calls: float
    seconds: float


@dataclass(frozen=True)
class LaneConfig:
    """Everything that stays the same from turn to turn."""

    workspace: Workspace
    scope: Set[str]
    prefix: RequestPrefix
    pricing: ModelPricing
    limits: Limits
    tools: Mapping[str, Tool]
    """Those that it may call, which can be fewer than the shared prefix declares."""
    approve: Approver | None
    answer: type[BaseModel]
    points_back: bool = True
    """Whether a tool may point to lines that it showed earlier, in place of showing them again."""
    effort: Effort = "medium"
    fallback: "LaneConfig | None" = None
    """The same with another model, for when this one declines."""

    def opening(self, source: Sequence[Lines]) -> str:
        """What the lane is shown of the repository. A small context has little room for what its README says."""
        return opening(self.workspace, source, self.scope, min(INTENT_CHARS, self.pricing.window // 10))


@dataclass(frozen=True)
class AnswerContext:
    """What the validators of an answer type find in `info.context`."""

    workspace: Workspace
    assignment: Assignment
    last_try: bool
