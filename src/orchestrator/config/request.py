"""Turning a caller's arguments into settings. Whatever is wrong with them is a `SetupError` here, before any spend."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...codebase.repository import Scope, read_scope_file, read_user_file
from ...common.errors import SetupError
from ...common.records import explain
from ...lanes.presets import preset_lane
from ...lanes.spec import Lane, Role
from ...lanes.tiers import OFFLINE, SONNET, TIERS
from ..baseline import read_baseline
from .dependencies import Dependencies, dependencies_from
from .options import AuditOptions, PathName, RunOptions
from .settings import NO_FALLBACK, Servers, Settings
from .validation import all_tools, check_lanes

MAX_LANES = 10_000
MAX_NOTES_CHARS = 200_000

_NOT_FOR_AGENTS = "model", "max_usd", "price", "client", "temporal", "journal"


@dataclass(frozen=True)
class AuditRequest:
    """An audit as it was asked for."""

    settings: Settings
    dependencies: Dependencies
    lanes: list[Lane] | None
    sarif: list[Path]
    out: Path | None
    servers: Servers | None
    costs_from: Path | None = None
    since: Path | None = None
    recheck: Sequence[str] = ()
    """The ids that a recheck is of. With none, it is of all in force."""


def parse_request(
    repo: PathName, lanes: Sequence[str | Lane] | None, options: AuditOptions, *, agent: bool = False
) -> AuditRequest:
    if agent and (given_anyway := [name for name in _NOT_FOR_AGENTS if options.get(name) is not None]):
        raise SetupError(f"Coding agents bring their own model, money and machines. Leave out {given_anyway[0]}.")
    dependencies, given = dependencies_from(options, AuditOptions), _given_lanes(lanes)
    root = Path(os.path.realpath(repo))
    if not root.is_dir():
        raise SetupError(
            f"There is no folder {os.fspath(repo)!r}. Give a folder to audit, and pick files with --include."
        )
    named: Mapping[str, Any] = {**options, "agent": agent}
    files = {
        name: refuse_planted_link(Path(named[name]), root)
        for name in ("scope", "context", "baseline", "memory", "out", "costs_from", "since")
        if named.get(name) is not None
    }
    if "since" in files and named.get("diff") is not None:
        raise SetupError("--diff audits one change, and --since all that has not been audited. Give only one of them.")
    leads = named.get("leads") or ()
    sarif = [refuse_planted_link(Path(f), root) for f in ([leads] if isinstance(leads, str | os.PathLike) else leads)]
    try:
        settings = _settings(root, given, dependencies, named, files, sarif)
    except ValidationError as error:
        raise SetupError(f"Invalid settings. {explain(error)}") from None
    check_lanes(given or [], settings, dependencies)
    out, costs_from = files.get("out"), files.get("costs_from")
    return AuditRequest(
        settings, dependencies, given, sarif, out, servers_from(options), costs_from, files.get("since")
    )


def servers_from(options: RunOptions) -> Servers | None:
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
    root: Path,
    lanes: list[Lane] | None,
    dependencies: Dependencies,
    options: Mapping[str, Any],
    files: Mapping[str, Path],
    sarif: list[Path],
) -> Settings:
    # An option is the setting of the same name as it stands, unless it is read or worked out below.
    plain = {name: options[name] for name in Settings.model_fields if options.get(name) is not None}
    if dependencies.client:
        from ...lanes.models.clients import provider_of

        plain["provider"] = provider_of(dependencies.client)
    model = getattr(dependencies.model, "name", SONNET) if dependencies.model else options.get("model")
    if model == OFFLINE:
        plain["verify"] = False
    routed = _routed_models(options, offline=model == OFFLINE)
    if plain.get("price") and not model and not routed and not any(lane.model for lane in lanes or ()):
        raise SetupError("A price needs a model to apply to. Name one with --model.")
    if memory := files.get("memory"):
        if model == OFFLINE or not memory.parent.is_dir():
            raise SetupError(f"The memory file {memory} needs a folder that exists, and a model to write it.")
        plain |= {"memory_file": memory.absolute(), "memory": _notes(memory, "memory file") if memory.exists() else ""}
    tier = TIERS.get(str(plain.get("tier", "standard")).strip().lower())
    worked_out = {
        "repo": root,
        "scope": Scope(
            include=_listed(options.get("include")),
            exclude=_listed(options.get("exclude")),
            paths=read_scope_file(files["scope"]) if "scope" in files else None,
            diff=options.get("diff"),
        ),
        "planned": lanes is None,
        "model": model,
        "max_usd": (tier.max_usd if tier else 0) if options.get("max_usd") is None else options["max_usd"],
        "leads": [],
        "allow": _listed(options.get("allow")),
        "context": _notes(files["context"], "context file") if "context" in files else "",
        "baseline": read_baseline(files["baseline"]) if "baseline" in files else None,
        "input_files": [
            file.absolute() for file in (*map(files.get, ("baseline", "memory")), *sarif, *_run(files)) if file
        ],
        "own_tools": [name for name, tool in all_tools(dependencies).items() if tool in dependencies.tools],
        "own_answers": {lane.name: lane.answer.__name__ for lane in lanes or () if lane.answer},
        "own_model": dependencies.model is not None,
        "own_approver": dependencies.approve is not None,
        "own_policy": dependencies.policy is not None,
    }
    settings = Settings.model_validate(plain | worked_out)
    if policy := dependencies.policy:
        return settings.model_copy(update={"max_usd": policy.cap(settings.max_usd), "max_lanes": policy.max_lanes})
    return settings


def _routed_models(options: Mapping[str, Any], *, offline: bool) -> list[str]:
    by_role = options.get("models") or {}
    if not isinstance(by_role, Mapping):
        raise SetupError('models= takes a model id for each role, as in {"verify": "claude-opus-5-6"}.')
    if unknown := [role for role in by_role if role not in list(Role)]:
        raise SetupError(f"There is no role {unknown[0]!r} to give a model to. The roles are: {', '.join(Role)}.")
    routed = [model for model in (*by_role.values(), options.get("fallback")) if model not in (None, NO_FALLBACK)]
    if routed and (offline or OFFLINE in routed):
        raise SetupError("An audit is offline in every role or in none. Leave out either that or the models.")
    return routed


def _run(files: Mapping[str, Path]) -> list[Path]:
    """A snapshot knows a run's folder by itself, but not a report under another name."""
    return [files["since"]] if "since" in files and files["since"].is_file() else []


def _listed(names: Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _notes(path: Path, what: str) -> str:
    text = read_user_file(path, what).strip()
    if len(text) > MAX_NOTES_CHARS:
        raise SetupError(
            f"The {what} {path} is over {MAX_NOTES_CHARS:,} characters. Every lane carries it: shorten it."
        )
    return text


def refuse_planted_link(path: Path, repo: Path) -> Path:
    """A path that the user named, unless the audited repository could make it lead to some other file."""
    for step in (path.absolute(), *path.absolute().parents):
        if step.is_symlink() and step.parent.resolve().is_relative_to(repo):
            raise SetupError(f"{step} is a link inside the audited repository. Name the file that it leads to instead.")
    return path
