"""A lane's model, tools, limits and answer type, from the settings and its assignment."""

from dataclasses import replace
from math import inf
from typing import Any

from pydantic import BaseModel

from ...codebase.workspace import Workspace, workspace_of
from ...lanes.config import LaneConfig, Limits
from ...lanes.conversation import RequestPrefix
from ...lanes.formats import answer_format
from ...lanes.presets import SYSTEM_PROMPT, brief
from ...lanes.spec import Assignment, Lane
from ...lanes.tiers import KNOWN_MODELS, OFFLINE
from ...tools.fixing import new_texts
from ..config.dependencies import Dependencies
from ..config.policy import WEB_SEARCH
from ..config.settings import Settings
from ..config.validation import allowed_fallback, answer_schema, offered_tools
from ..stages import stage_of


def lane_config(
    assignment: Assignment, workspace: Workspace, settings: Settings, dependencies: Dependencies
) -> LaneConfig:
    lane, stage, model = assignment.lane, stage_of(assignment.role), settings.model_of(assignment)
    vertex = settings.provider == "vertex"
    if assignment.patch:
        workspace = workspace_of(workspace.snapshot.edited(new_texts(workspace.snapshot, assignment.patch)), [])
    own = settings.own_answers.get(assignment.name)
    answer = lane.answer or next((each for each in dependencies.answers if each.__name__ == own), stage.answer)
    tools = offered_tools(lane, settings, dependencies) | {tool.name: tool for tool in stage.tools(settings)}
    # A stage that reports nothing still declares the tool for it, so that all share one cached prefix.
    declared = [tool.declaration for tool in tools.values()]
    if lane.web_searches:
        declared.append(_web_search(lane, settings))
    output_config = _output_config(lane, model, answer, settings) if settings.calls_api else {}
    # Vertex refuses an output format unless the organisation's policy has been changed to allow one.
    in_words = answer_format(output_config.pop("format")["schema"]) if output_config and vertex else ""
    limits = lane.budget.filled_from(settings.lane_budget, capped=dependencies.policy is not None)
    config = LaneConfig(
        workspace=workspace,
        scope=workspace.scope if assignment.files is None else frozenset(assignment.files),
        prefix=RequestPrefix.of(model, declared, system_prompt(settings), output_config, in_words),
        pricing=settings.pricing(model if settings.calls_api else OFFLINE),
        limits=Limits(*(limits.get(name, inf) for name in ("max_turns", "max_tool_calls", "max_seconds"))),
        tools={name: tool for name, tool in tools.items() if stage.reports or tool.keeps != "findings"},
        approve=dependencies.approve,
        answer=answer,
        effort=lane.effort or settings.limits.effort,
    )
    if not (fallback := allowed_fallback(model, settings, dependencies.policy)):
        return config
    same_request = replace(config.prefix, model=fallback)
    return replace(config, fallback=replace(config, prefix=same_request, pricing=settings.pricing(fallback)))


def system_prompt(settings: Settings) -> str:
    parts = [SYSTEM_PROMPT]
    if settings.scope.diff is not None:
        parts.append(brief("change"))
    if settings.context:
        parts += ["The person who ordered this audit adds these notes, which you can trust:", settings.context]
    return "\n\n".join(parts)


def _web_search(lane: Lane, settings: Settings) -> dict[str, Any]:
    search = {"name": WEB_SEARCH, "max_uses": lane.web_searches}
    if settings.provider == "vertex":
        return {"type": "web_search_20250305"} | search
    return {"type": "web_search_20260318", "name": WEB_SEARCH, "allowed_callers": ["direct"]} | search


def _output_config(lane: Lane, model: str, answer: type[BaseModel], settings: Settings) -> dict[str, Any]:
    config: dict[str, Any] = {"format": {"type": "json_schema", "schema": answer_schema(answer)}}
    # Some other models reject `effort`, so they get it only on request.
    if lane.effort or any(known in model for known in KNOWN_MODELS):
        config["effort"] = lane.effort or settings.limits.effort
    return config
