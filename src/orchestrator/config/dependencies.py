"""The caller's own code and connections, which a journal cannot store."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import anyio
from pydantic import BaseModel

from ...common.errors import SetupError
from ...lanes.config import Approver
from ...lanes.models.interface import Model
from ...tools.tool import Tool
from ..events import Event
from .policy import Policy
from .settings import Settings

if TYPE_CHECKING:
    from opentelemetry.metrics import MeterProvider
    from opentelemetry.trace import TracerProvider

    from ...lanes.models.clients import Client


@dataclass(frozen=True)
class Dependencies:
    """A resume, or a worker, is handed them afresh."""

    model: Model | None = None
    client: "Client | None" = None
    tools: Sequence[Tool] = ()
    answers: Sequence[type[BaseModel]] = ()
    approve: Approver | None = None
    policy: Policy | None = None
    on_event: Callable[[Event], object] | None = None
    tracer_provider: "TracerProvider | None" = None
    meter_provider: "MeterProvider | None" = None
    stop: anyio.Event | None = None

    def check_against(self, settings: Settings) -> None:
        """Raises `SetupError` unless these can stand in for those that the run began with."""
        tools, answers = {tool.name for tool in self.tools}, {answer.__name__ for answer in self.answers}
        missing = [
            *(f"the tool {name} (tools=)" for name in settings.own_tools if name not in tools),
            *(f"the answer type {name} (answers=)" for name in settings.own_answers.values() if name not in answers),
            *(["its model object (model=)"] if settings.own_model and not (self.model or self.client) else []),
            *(["its approver (approve=)"] if settings.own_approver and not self.approve else []),
        ]
        if missing:
            raise SetupError(f"This run cannot go on without {', '.join(missing)}. Pass the same ones again.")


def dependencies_from(options: Mapping[str, Any], known: type) -> Dependencies:
    if unknown := options.keys() - known.__annotations__:
        raise TypeError(f"Unexpected keyword argument {min(unknown)!r}. Known: {', '.join(known.__annotations__)}.")
    if inspect.iscoroutinefunction(options.get("on_event")):
        raise SetupError("on_event must be a plain function. To await something, hand the event to a queue.")
    given = {field.name: options.get(field.name) for field in fields(Dependencies)}
    return Dependencies(
        **{name: value for name, value in given.items() if value is not None and not isinstance(value, str)}
    )
