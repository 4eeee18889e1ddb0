"""What a lane is given to run with, and what it asks of the audit around it."""

from collections.abc import Awaitable, Callable, Mapping, Set
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from opentelemetry.trace import Span
from pydantic import BaseModel

from ..codebase.workspace import Workspace
from ..tools.tool import Tool
from .conversation import Head
from .entries import LaneEntry, Replied, Returned, ToolCall
from .models.pricing import Tariff
from .spec import Assignment

Approver = Callable[[ToolCall], Awaitable[bool]]


@dataclass(frozen=True)
class Limits:
    """A lane's budget with the tier's values filled in. Dollars are the ledger's business."""

    turns: float
    tool_calls: float
    seconds: float


@dataclass(frozen=True)
class Kit:
    """Everything that stays the same from turn to turn."""

    workspace: Workspace
    scope: Set[str]
    head: Head
    tariff: Tariff
    limits: Limits
    tools: Mapping[str, Tool]
    """Those that it may call, which can be fewer than the shared prefix declares."""
    approve: Approver | None
    answer: type[BaseModel]


@dataclass(frozen=True)
class AnswerContext:
    """What the validators of an answer type find in `info.context`."""

    workspace: Workspace
    assignment: Assignment
    last_try: bool


class Host(Protocol):
    """One lane's access to the journal, the ledger and the trace."""

    async def record(self, *entries: LaneEntry) -> None:
        """Store the entries, all or none, and apply them to the lane's state."""

    async def buy_reply(self, max_tokens: int) -> Replied:
        """Send the conversation and record the reply. Raises `EndLane`, or `ModelError` if it is too long."""

    def short_of_money(self) -> bool:
        """Whether the run has only enough left for its lanes to wrap up."""

    def dollar_limit_reached(self) -> str | None:
        """The lane's own dollar limit, if it has only enough left under that to wrap up."""

    def iteration_span(self, turn: int) -> AbstractContextManager[Span]: ...

    def tool_span(self, call: ToolCall, number: int) -> AbstractContextManager[Span]: ...

    def describe_result(self, span: Span, call: ToolCall, result: Returned, error: str | None) -> None: ...
