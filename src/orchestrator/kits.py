"""Equipping a lane: its model, tools, limits and answer type, from the settings and its assignment."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from math import inf
from typing import Any

from pydantic import BaseModel

from ..codebase.workspace import Workspace
from ..common.errors import SetupError
from ..lanes.conversation import Head
from ..lanes.host import Kit, Limits
from ..lanes.presets import SYSTEM_PROMPT, brief
from ..lanes.spec import Assignment, Budget, Lane, Role
from ..lanes.tiers import KNOWN_MODELS
from ..tools.sandbox import run_command
from ..tools.tool import Tool
from ..tools.toolbelt import TOOLBELT
from .policy import WEB_SEARCH
from .settings import Hooks, Settings
from .stages.answers import ANSWERS


def all_tools(hooks: Hooks) -> dict[str, Tool]:
    """Raises `SetupError` for something that is not a tool, or for two of one name."""
    tools = {tool.name: tool for tool in TOOLBELT}
    for tool in hooks.tools:
        if not isinstance(tool, Tool):
            raise SetupError(f"{tool!r} is not a tool. Decorate the function with @tool.")
        if tools.setdefault(tool.name, tool) is not tool:
            raise SetupError(f"There are two tools named {tool.name}. Rename yours.")
    # A `Sandbox` of the caller's own takes the place of the default one.
    tools.setdefault(run_command.name, run_command)
    return tools


def offered_tools(lane: Lane, settings: Settings, hooks: Hooks) -> dict[str, Tool]:
    """In one order for all lanes, so that their prefixes are the same. Raises `SetupError` for an unknown name."""
    tools = all_tools(hooks)
    for name in (*settings.allow, *(lane.tools or ())):
        if name not in tools:
            hint = "".join(f" Did you mean {nearest}?" for nearest in get_close_matches(name, tools, n=1))
            raise SetupError(f"There is no tool {name!r}.{hint} The tools are: {', '.join(tools)}.")
    names = lane.tools
    if names is None:
        names = [*settings.allow, *(name for name, tool in tools.items() if tool.access == "read")]
    policy = hooks.policy
    return {name: tool for name, tool in tools.items() if name in names and (not policy or policy.permits(tool))}


class Outfitter:
    def __init__(self, workspace: Workspace, settings: Settings, hooks: Hooks) -> None:
        self._workspace, self._settings, self._hooks = workspace, settings, hooks
        self._whole_scope = frozenset(source.path for source in workspace.snapshot.in_scope)
        self._system = SYSTEM_PROMPT
        if settings.scope.diff is not None:
            self._system += f"\n\n{brief('change')}"
        if settings.context:
            self._system += (
                f"\n\nThe person who ordered this audit adds these notes, which you can trust:\n\n{settings.context}"
            )

    def kit(self, assignment: Assignment) -> Kit:
        settings, lane = self._settings, assignment.lane
        model, answer = settings.model_of(assignment), self._answer(assignment)
        tools = offered_tools(lane, settings, self._hooks)
        declared = [tool.declaration for tool in tools.values()]
        if lane.web_searches:
            search = {"type": "web_search_20260318", "name": WEB_SEARCH, "allowed_callers": ["direct"]}
            declared.append(search | {"max_uses": lane.web_searches})
        if assignment.role is not Role.HUNT:
            # Still declared, so that every role shares one cached prefix.
            tools.pop("report_finding", None)
        return Kit(
            workspace=self._workspace,
            scope=self._whole_scope if assignment.files is None else frozenset(assignment.files),
            head=Head.of(model, declared, self._system, self._output_config(lane, model, answer)),
            tariff=settings.tariff(model),
            limits=self._limits(lane.budget),
            tools=tools,
            approve=self._hooks.approve,
            answer=answer,
        )

    def _answer(self, assignment: Assignment) -> type[BaseModel]:
        own = self._settings.own_answers.get(assignment.name)
        return assignment.lane.answer or next(
            (answer for answer in self._hooks.answers if answer.__name__ == own), ANSWERS[assignment.role]
        )

    def _output_config(self, lane: Lane, model: str, answer: type[BaseModel]) -> dict[str, Any]:
        if self._settings.offline:
            return {}
        config: dict[str, Any] = {"format": {"type": "json_schema", "schema": answer_schema(answer)}}
        # Some other models reject `effort`, so they get it only on request.
        if lane.effort or any(known in model for known in KNOWN_MODELS):
            config["effort"] = lane.effort or self._settings.limits.effort
        return config

    def _limits(self, budget: Budget) -> Limits:
        # Rules cost nothing, and a limit would only drop their matches.
        tier = Budget() if self._settings.offline else self._settings.limits.budget
        limits = budget.filled_from(tier, capped=self._hooks.policy is not None)
        return Limits(*(limits.get(name, inf) for name in ("max_turns", "max_tool_calls", "max_seconds")))


@cache
def answer_schema(answer: type[BaseModel]) -> Mapping[str, Any]:
    """The schema in the subset that the API enforces. Raises `SetupError` for a type that it cannot express."""
    from anthropic import transform_schema

    try:
        return transform_schema(answer)
    except ValueError as error:
        raise SetupError(f"{answer.__name__} cannot be a lane's answer. {error}") from error
