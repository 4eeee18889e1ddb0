"""What a lane asks of the audit around it. It knows nothing else of storage, tracing or money."""

from contextlib import AbstractContextManager
from typing import Protocol

from opentelemetry.trace import Span

from .conversation import NextRequest
from .entries import LaneEntry, Replied, ToolCall, ToolResult


class Recorder(Protocol):
    async def record(self, *entries: LaneEntry) -> None:
        """Store the entries, all or none, and apply them to the lane's state."""


class Tracer(Protocol):
    def iteration(self, lane: str, turn: int) -> AbstractContextManager[Span]: ...

    def tool_call(self, call: ToolCall, turn: int, number: int) -> AbstractContextManager[Span]: ...

    def describe_result(self, span: Span, call: ToolCall, result: ToolResult, error: str | None) -> None: ...


class Gateway(Protocol):
    async def send(self, request: NextRequest) -> Replied:
        """Buy a reply and record it. Raises `EndLane`, or `ModelError` if the conversation is too long."""

    def short_of_money(self) -> bool:
        """Whether the run has only enough left for its lanes to wrap up."""

    def dollar_limit_reached(self) -> str | None:
        """The lane's own dollar limit, if it has only enough left under that to wrap up."""
