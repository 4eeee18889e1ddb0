"""Refusing, before any spend, the tools, prices and answer types that would fail later or that a policy forbids."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from typing import Any

from pydantic import BaseModel

from ...common.errors import SetupError
from ...lanes.models.pricing import published_pricing
from ...lanes.presets import preset_lane
from ...lanes.spec import Assignment, Lane, Role
from ...lanes.tiers import OFFLINE
from ...tools.sandbox import run_command
from ...tools.tool import Tool
from ...tools.toolbelt import TOOLBELT
from .dependencies import Dependencies
from .options import RunOptions
from .policy import WEB_SEARCH, Policy
from .settings import Settings


def check_lanes(lanes: Sequence[Lane], settings: Settings, dependencies: Dependencies) -> None:
    """Raises `SetupError` for a tool, price or answer type that would fail later, or that the policy forbids."""
    tools = all_tools(dependencies)
    for lane in (*lanes, preset_lane("injection")):
        offered_tools(lane, settings, dependencies)
        settings.pricing(settings.model_of(Assignment(lane=lane)))
        if settings.offline and (lane.answer or lane.web_searches):
            raise SetupError(f"The lane {lane.name!r} needs a model, so it cannot run offline.")
        if lane.web_searches and settings.provider == "bedrock":
            raise SetupError(f"The lane {lane.name!r} asks for web search, which Bedrock does not have.")
        if settings.agent and (lane.model or lane.web_searches or lane.budget.max_usd is not None):
            raise SetupError(f"The lane {lane.name!r} sets a model, searches or dollars, which are its agent's to set.")
        if lane.answer and settings.calls_api:
            answer_schema(lane.answer)
    models = {*map(settings.model_for, Role), *settings.named_models}
    for model in sorted(models):
        settings.pricing(model)
    if settings.provider == "bedrock" and settings.calls_api:
        from ...lanes.models.clients import require_profiles  # The SDK is slow to import.

        require_profiles(dependencies.client, sorted(models | {lane.model for lane in lanes if lane.model}))
    if dependencies.policy:
        _check_policy(dependencies.policy, settings, lanes, tools.values())


def check_resumption(settings: Settings, options: RunOptions) -> None:
    """Raises `SetupError` where going on would spend in a way that the caller does not expect."""
    model = options.get("model")
    if isinstance(model, str) and model != settings.model:
        raise SetupError(f"A run keeps the models that it began with. Leave out model={model!r}, or start a new audit.")
    if settings.own_policy and not options.get("policy"):
        raise SetupError("This run cannot go on without its policy (policy=). Pass the same one again.")


def allowed_fallback(model: str, settings: Settings, policy: Policy | None) -> str | None:
    fallback = settings.fallback_for(model)
    return fallback if not policy or fallback in _allowed_models(policy, settings) else None


def all_tools(dependencies: Dependencies) -> dict[str, Tool]:
    """Raises `SetupError` for something that is not a tool, or for two of one name."""
    tools = {tool.name: tool for tool in TOOLBELT}
    for tool in dependencies.tools:
        if not isinstance(tool, Tool):
            raise SetupError(f"{tool!r} is not a tool. Decorate the function with @tool.")
        if tools.setdefault(tool.name, tool) is not tool:
            raise SetupError(f"There are two tools named {tool.name}. Rename yours.")
    # A `Sandbox` of the caller's own takes the place of the default one.
    tools.setdefault(run_command.name, run_command)
    return tools


def offered_tools(lane: Lane, settings: Settings, dependencies: Dependencies) -> dict[str, Tool]:
    """In one order for all lanes, so that their prefixes are the same. Raises `SetupError` for an unknown name."""
    tools = all_tools(dependencies)
    if settings.proving:
        tools[run_command.name] = settings.proving.sandbox.tool
    for name in (*settings.allow, *(lane.tools or ())):
        if name not in tools:
            hint = "".join(f" Did you mean {nearest}?" for nearest in get_close_matches(name, tools, n=1))
            raise SetupError(f"There is no tool {name!r}.{hint} The tools are: {', '.join(tools)}.")
    names = lane.tools
    if names is None:
        names = [*settings.allow, *(name for name, tool in tools.items() if tool.access == "read")]
    policy = dependencies.policy
    return {name: tool for name, tool in tools.items() if name in names and (not policy or policy.permits(tool))}


@cache
def answer_schema(answer: type[BaseModel]) -> Mapping[str, Any]:
    """The schema in the subset that the API enforces. Raises `SetupError` for a type that it cannot express."""
    from anthropic import transform_schema

    try:
        return transform_schema(answer)
    except ValueError as error:
        raise SetupError(f"{answer.__name__} cannot be a lane's answer. {error}") from error


def _check_policy(policy: Policy, settings: Settings, lanes: Sequence[Lane], tools: Iterable[Tool]) -> None:
    """Raises `SetupError` for anything that the policy does not allow."""
    if policy.tiers is not None:
        _require("tier", [settings.tier], policy.tiers)
    # The tier's cheap judge comes with the tier, so only the roles that read code are checked.
    models = {settings.model_for(role) for role in (Role.PLAN, Role.HUNT, Role.VERIFY)}
    models |= {lane.model for lane in lanes if lane.model} | settings.named_models
    _require("model", models - {OFFLINE}, _allowed_models(policy, settings))
    if settings.price and settings.model and published_pricing(settings.model, settings.provider):
        raise SetupError(f"The policy does not allow another price for {settings.model}.")
    named = [*settings.allow, *(name for lane in lanes for name in lane.tools or ())]
    named += [WEB_SEARCH for lane in lanes if lane.web_searches]
    _require("tool", named, {*(policy.tools or ()), *(tool.name for tool in tools if policy.permits(tool))})
    if policy.max_lanes is not None and len(lanes) > policy.max_lanes:
        raise SetupError(f"The policy allows {policy.max_lanes} lanes, and this audit has {len(lanes)}.")


def _allowed_models(policy: Policy, settings: Settings) -> Collection[str]:
    return {settings.limits.model, settings.limits.cheap_model} if policy.models is None else policy.models


def _require(what: str, asked: Iterable[str], allowed: Collection[str]) -> None:
    if refused := sorted(set(asked) - set(allowed)):
        raise SetupError(
            f"The policy does not allow the {what} {refused[0]!r}. It allows: {', '.join(sorted(allowed)) or 'none'}."
        )
