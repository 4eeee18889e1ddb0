"""Turning a caller's arguments into settings. Whatever is wrong with them is a `SetupError` here, before any spend."""

import inspect
import os
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..codebase.repository import Scope, read_scope_file, read_user_file
from ..common.errors import SetupError
from ..common.records import Spec, explain
from ..lanes.presets import PRESETS, preset_lane
from ..lanes.spec import Assignment, Lane, Role
from ..lanes.tiers import OFFLINE, SONNET, TIERS
from .baseline import read_baseline
from .folder import refuse_planted_link
from .journal.entries import Placement
from .kits import all_tools, answer_schema, offered_tools
from .options import AuditOptions, PathName, RunOptions
from .settings import Hooks, Servers, Settings

MAX_LANES = 10_000
MAX_NOTES_CHARS = 200_000

_PLAIN = ("tier", "verify", "concurrency", "min_coverage", "provider", "price", "context_tokens")


@dataclass(frozen=True)
class Order:
    """An audit as it was asked for."""

    settings: Settings
    hooks: Hooks
    lanes: list[Lane] | None
    sarif: Path | None
    out: Path | None
    servers: Servers | None


def take_order(repo: PathName, lanes: Sequence[str | Lane] | None, options: AuditOptions) -> Order:
    hooks, given = hooks_from(options, AuditOptions), _given_lanes(lanes)
    root = Path(os.path.realpath(repo))
    if not root.is_dir():
        raise SetupError(
            f"There is no folder {os.fspath(repo)!r}. Give a folder to audit, and pick files with --include."
        )
    named: Mapping[str, Any] = options
    files = {
        name: refuse_planted_link(Path(named[name]), root)
        for name in ("scope", "context", "leads", "baseline", "memory", "out")
        if named.get(name) is not None
    }
    try:
        settings = _settings(root, given, hooks, named, files)
    except ValidationError as error:
        raise SetupError(f"Invalid settings. {explain(error)}") from None
    check_lanes(given or [], settings, hooks)
    return Order(settings, hooks, given, files.get("leads"), files.get("out"), _servers(options))


def check_resumption(settings: Settings, options: RunOptions) -> None:
    """Raises `SetupError` where going on would spend in a way that the caller does not expect."""
    model = options.get("model")
    if isinstance(model, str) and model != settings.model:
        raise SetupError(f"A run keeps the models that it began with. Leave out model={model!r}, or start a new audit.")
    if settings.own_policy and not options.get("policy"):
        raise SetupError("This run cannot go on without its policy (policy=). Pass the same one again.")


def servers_to_resume(placement: Placement | None, options: RunOptions) -> Servers | None:
    """Those that the run began with, unless others are given. The stored URL has no password."""
    temporal, journal = options.get("temporal"), options.get("journal")
    if placement:
        return _servers(
            {**options, "temporal": temporal or placement.temporal, "journal": journal or placement.journal}
        )
    if temporal or journal:
        raise SetupError("This run began without workers, so it goes on without. Leave out --temporal and --journal.")
    return None


def hooks_from(options: Mapping[str, Any], known: type) -> Hooks:
    if unknown := options.keys() - known.__annotations__:
        raise TypeError(f"Unexpected keyword argument {min(unknown)!r}. Known: {', '.join(known.__annotations__)}.")
    if inspect.iscoroutinefunction(options.get("on_event")):
        raise SetupError("on_event must be a plain function. To await something, hand the event to a queue.")
    given = {field.name: options.get(field.name) for field in fields(Hooks)}
    return Hooks(**{name: hook for name, hook in given.items() if hook is not None and not isinstance(hook, str)})


def check_lanes(lanes: Sequence[Lane], settings: Settings, hooks: Hooks) -> None:
    """Raises `SetupError` for a tool, price or answer type that would fail later, or that the policy forbids."""
    tools = all_tools(hooks)
    for lane in (*lanes, preset_lane("injection")):
        offered_tools(lane, settings, hooks)
        settings.tariff(settings.model_of(Assignment(lane=lane)))
        if settings.offline and (lane.answer or lane.web_searches):
            raise SetupError(f"The lane {lane.name!r} needs a model, so it cannot run offline.")
        if lane.answer:
            answer_schema(lane.answer)
    for role in Role:
        settings.tariff(settings.model_for(role))
    if hooks.policy:
        hooks.policy.check(settings, lanes, tools.values())


def read_lanes(path: PathName) -> list[Lane]:
    """The `[[lanes]]` tables of a TOML file. One that names a preset may leave out its focus. Raises `SetupError`."""
    try:
        document = tomllib.loads(read_user_file(Path(path), "lanes file"))
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"The lanes file {os.fspath(path)} is not valid TOML: {error}.") from None
    tables = document.get("lanes")
    for table in tables if isinstance(tables, list) else ():
        if isinstance(table, dict) and (preset := PRESETS.get(str(table.get("name")).strip().lower())):
            table.setdefault("focus", preset.focus)
    try:
        return _LanesFile.model_validate(document).lanes
    except ValidationError as error:
        known = ", ".join(name for name in Lane.model_fields if name != "answer")
        raise SetupError(
            f"The lanes file {os.fspath(path)} is wrong. {explain(error)} It takes [[lanes]] tables with: {known}."
        ) from None


class _LanesFile(Spec):
    lanes: list[Lane]


def _servers(options: RunOptions) -> Servers | None:
    temporal, journal, patience_s = options.get("temporal"), options.get("journal"), options.get("patience_s")
    if temporal is None and journal is None:
        return None
    if not temporal or not journal:
        raise SetupError("To run lanes on workers, give both --temporal HOST:PORT and --journal postgresql://...")
    if patience_s is not None and not patience_s > 0:
        raise SetupError("The patience must be more than 0 seconds.")
    return Servers(temporal, journal, patience_s)


def _given_lanes(lanes: Sequence[str | Lane] | None) -> list[Lane] | None:
    if lanes is None:
        return None
    listed = [lanes] if isinstance(lanes, str | Lane) else list(lanes)
    if not 0 < len(listed) <= MAX_LANES:
        raise SetupError(f"Give from 1 to {MAX_LANES} lanes, or leave them out to have the audit planned.")
    if not all(isinstance(lane, str | Lane) for lane in listed):
        raise SetupError("Each lane must be a Lane or the name of a preset.")
    given = [preset_lane(lane) if isinstance(lane, str) else lane for lane in listed]
    if repeated := [name for name, count in Counter(lane.name for lane in given).items() if count > 1]:
        raise SetupError(f"Two lanes are named {repeated[0]!r}. Give each a name of its own.")
    return given


def _settings(
    root: Path, lanes: list[Lane] | None, hooks: Hooks, options: Mapping[str, Any], files: Mapping[str, Path]
) -> Settings:
    plain = {name: options[name] for name in _PLAIN if options.get(name) is not None}
    if hooks.client:
        from ..lanes.models.clients import provider_of

        plain["provider"] = provider_of(hooks.client)
    model = getattr(hooks.model, "name", SONNET) if hooks.model else options.get("model")
    if model == OFFLINE:
        plain["verify"] = False
    if plain.get("price") and not model and not any(lane.model for lane in lanes or ()):
        raise SetupError("A price needs a model to apply to. Name one with --model.")
    if memory := files.get("memory"):
        if model == OFFLINE or not memory.parent.is_dir():
            raise SetupError(f"The memory file {memory} needs a folder that exists, and a model to write it.")
        plain |= {"memory_file": memory.absolute(), "memory": _notes(memory, "memory file") if memory.exists() else ""}
    tier = TIERS.get(str(plain.get("tier", "standard")).strip().lower())
    settings = Settings(
        repo=root,
        scope=Scope(
            include=_listed(options.get("include")),
            exclude=_listed(options.get("exclude")),
            paths=read_scope_file(files["scope"]) if "scope" in files else None,
            diff=options.get("diff"),
        ),
        planned=lanes is None,
        model=model,
        max_usd=(tier.max_usd if tier else 0) if options.get("max_usd") is None else options["max_usd"],
        allow=_listed(options.get("allow")),
        context=_notes(files["context"], "context file") if "context" in files else "",
        baseline=read_baseline(files["baseline"]) if "baseline" in files else None,
        input_files=[files[name].absolute() for name in ("baseline", "leads", "memory") if name in files],
        own_tools=[name for name, tool in all_tools(hooks).items() if tool in hooks.tools],
        own_answers={lane.name: lane.answer.__name__ for lane in lanes or () if lane.answer},
        own_model=hooks.model is not None,
        own_approver=hooks.approve is not None,
        own_policy=hooks.policy is not None,
        **plain,
    )
    if policy := hooks.policy:
        return settings.model_copy(update={"max_usd": policy.cap(settings.max_usd), "max_lanes": policy.max_lanes})
    return settings


def _listed(names: Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _notes(path: Path, what: str) -> str:
    text = read_user_file(path, what).strip()
    if len(text) > MAX_NOTES_CHARS:
        raise SetupError(
            f"The {what} {path} is over {MAX_NOTES_CHARS:,} characters. Every lane carries it: shorten it."
        )
    return text
