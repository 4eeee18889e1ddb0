"""Declaring a tool: one typed async function gives its name, description, schema and handler."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal, get_type_hints, overload

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_json

from ..common.errors import SetupError, ToolError
from ..common.records import explain
from .context import ToolContext

Access = Literal["read", "write", "execute"]
Keeps = Literal["findings", "notes", "fixes"]
Handler = Callable[..., Awaitable[object]]

MAX_RESULT_CHARS = 32_000


@dataclass(frozen=True, eq=False)
class Tool:
    """Something that a lane can call. Make one with `@tool`."""

    handler: Handler
    timeout_s: float
    access: Access
    keeps: Keeps | None = None
    """What it saves of a lane's work. That is already paid for, so the tool stays open while the lane wraps up."""

    @property
    def name(self) -> str:
        return self.handler.__name__

    @cached_property
    def declaration(self) -> dict[str, Any]:
        """The tool as the Messages API takes it."""
        return {
            "name": self.name,
            "description": " ".join((self.handler.__doc__ or "").split()),
            "input_schema": self._arguments.model_json_schema(schema_generator=LeanSchema),
        }

    def parse(self, arguments: Mapping[str, object]) -> dict[str, Any]:
        """Raises `ToolError` for arguments that do not fit."""
        try:
            return self._arguments.model_validate(arguments).__dict__
        except ValidationError as error:
            raise ToolError(f"Invalid arguments. {explain(error)}") from None

    async def run(self, arguments: Mapping[str, object], context: ToolContext) -> str:
        """Validate the arguments and call the handler. Raises `ToolError` for arguments that do not fit."""
        result = await self.handler(**self.parse(arguments), **dict.fromkeys(self._context_parameters, context))
        text = result if isinstance(result, str) else to_json(result, fallback=str).decode()
        if len(text) > MAX_RESULT_CHARS:
            # There is no telling which lines survived the cut, so none count as read.
            context.effects.shown.clear()
            return f"{text[:MAX_RESULT_CHARS]}\n[Cut at {MAX_RESULT_CHARS} of {len(text)} characters. Ask for less.]"
        return text if text.strip() else "(no output)"

    @cached_property
    def _types(self) -> dict[str, Any]:
        return get_type_hints(self.handler, include_extras=True)

    @cached_property
    def _context_parameters(self) -> list[str]:
        return [name for name, kind in self._types.items() if kind is ToolContext]

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            name: (self._types.get(name, Any), ... if parameter.default is parameter.empty else parameter.default)
            for name, parameter in inspect.signature(self.handler).parameters.items()
            if name not in self._context_parameters
        }
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)


@overload
def tool(handler: Handler, /) -> Tool: ...
@overload
def tool(*, timeout_s: float = ..., access: Access = ..., keeps: Keeps | None = ...) -> Callable[[Handler], Tool]: ...
def tool(
    handler: Handler | None = None, /, *, timeout_s: float = 30, access: Access = "read", keeps: Keeps | None = None
) -> Tool | Callable[[Handler], Tool]:
    """Make a tool of a typed async function, whose docstring tells the model what it does and when to use it.

    A result that is not a string is sent as JSON. A parameter of type `ToolContext` is filled in, and hidden
    from the model. A tool marked `write` or `execute` is offered only to lanes that list it by name.
    """
    if handler is None:
        return partial(tool, timeout_s=timeout_s, access=access, keeps=keeps)
    if not inspect.iscoroutinefunction(handler) or not handler.__doc__:
        raise SetupError(f"The tool {handler.__name__} must be an async function with a docstring.")
    return Tool(handler, timeout_s, access, keeps)


class LeanSchema(GenerateJsonSchema):
    """JSON Schema without what only costs tokens: titles that repeat names, and `null` for what can be left out."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> Any:
        if schema.get("default", ...) is None and schema["schema"]["type"] == "nullable":
            return self.generate_inner(schema["schema"]["schema"])
        return super().default_schema(schema)

    def generate(self, *arguments: Any, **options: Any) -> Any:
        return {key: value for key, value in super().generate(*arguments, **options).items() if key != "title"}
