"""Options that several commands share. A group is a function from its options to what the library takes."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..common.errors import SetupError
from . import options

if TYPE_CHECKING:
    from ..lanes.spec import Lane
    from .foreground import Foreground

Keywords = dict[str, Any]
Command = Callable[..., int | None]


def takes(**groups: Callable[..., object]) -> Callable[[Command], Command]:
    """Give a command the options of each group, in place of its parameter of that name. Typer reads signatures."""

    def decorate(command: Command) -> Command:
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @wraps(command)
        def run(**given: object) -> int | None:
            made = {name: groups[name](**{each: given.pop(each) for each in members[name]}) for name in groups}
            return command(**made, **given)

        parameters = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for parameter in members.get(name, {name: own}).values()
        ]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def subject(
    repo: options.Repo = Path(),
    lane: Annotated[
        list[str] | None,
        Option("--lane", metavar="NAME", help="Run this preset, with no planning. Repeatable; see `laneaudit lanes`."),
    ] = None,
    lanes_file: Annotated[
        Path | None, Option(metavar="TOML", help="Run the [[lanes]] of this file, with no planning.")
    ] = None,
    tier: options.Tier = "standard",
    no_verify: Annotated[
        bool, Option("--no-verify", help="Run no model after the hunt: no verifier, no merge judge.")
    ] = False,
    include: options.Include = None,
    exclude: options.Exclude = None,
    scope: options.Scope = None,
    diff: options.Diff = None,
    context: Annotated[
        Path | None, Option(metavar="FILE", help="Your own trusted notes, which every lane gets.")
    ] = None,
    leads: options.Leads = None,
    baseline: options.Baseline = None,
    since: options.Since = None,
    memory: Annotated[
        Path | None, Option(metavar="FILE", help="Start from the notes in this file, and update it at the end.")
    ] = None,
    allow_commands: options.AllowCommands = False,
    min_coverage: Annotated[
        float, Option(metavar="PERCENT", help="A planned audit that reads less of its scope is incomplete.")
    ] = 100,
    config: Annotated[
        Path | None, Option(metavar="TOML", help="Take defaults for these options from this file, and not your own.")
    ] = None,
) -> Keywords:
    """What is audited, and how thoroughly. By now `Configurable` has read the `config`."""
    return {
        "repo": repo,
        "lanes": _lanes(lane, lanes_file),
        "tier": tier,
        "verify": not no_verify,
        "include": include or (),
        "exclude": exclude or (),
        "scope": scope,
        "diff": diff,
        "context": context,
        "leads": leads,
        "baseline": baseline,
        "since": since,
        "memory": memory,
        "allow": ["run_command"] if allow_commands else (),
        "min_coverage": min_coverage,
    }


def models(
    model: Annotated[
        list[str] | None,
        Option(metavar="[ROLE=]ID", help="A model in place of the tier's, for one role or for all. Repeatable."),
    ] = None,
    max_usd: options.Cap = None,
    offline: Annotated[
        bool, Option("--offline", help="Match rules in place of a model. It is free and needs no key.")
    ] = False,
    provider: options.Provider = "anthropic",
    price: options.Price = None,
    context_tokens: Annotated[
        int | None, Option(metavar="N", help="The model's context window. Lanes stay well under it.")
    ] = None,
    costs_from: Annotated[
        Path | None, Option(metavar="DIR", help="Estimate by what the lanes of this earlier run took.")
    ] = None,
) -> Keywords:
    """Who answers the lanes, and for how much."""
    return {
        **_models(model or [], offline),
        "costs_from": costs_from,
        "max_usd": max_usd,
        "provider": provider,
        "price": options.parse_price(price),
        "context_tokens": context_tokens,
    }


def workers(
    temporal: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the lanes on the workers of the Temporal server at HOST:PORT.")
    ] = None,
    journal: Annotated[str | None, Option(metavar="URL", help="The workers' database, as postgresql://...")] = None,
    patience: Annotated[
        float | None,
        Option(
            metavar="SECONDS", help="How long to wait for a missing worker or server. [default: 15 to start, then 300]"
        ),
    ] = None,
) -> Keywords:
    return {"temporal": temporal, "journal": journal, "patience_s": patience}


def foreground(
    fail_on: options.FailOn = None,
    report_format: options.ReportFormat = "text",
    quiet: Annotated[bool, Option("--quiet", "-q", help="Show no progress.")] = False,
    verbose: options.Verbose = False,
    log_format: options.LogFormat = "text",
) -> "Foreground":
    from .foreground import Foreground

    return Foreground(report_format, fail_on, quiet=quiet, verbose=verbose, log_format=log_format)


def _lanes(presets: list[str] | None, file: Path | None) -> "list[str | Lane] | None":
    from ..orchestrator.config.lanes_file import read_lanes

    return [*(presets or ()), *(read_lanes(file) if file else ())] if presets or file else None


def _models(choices: list[str], offline: bool) -> Keywords:
    from ..lanes.tiers import OFFLINE

    by_role = {}
    for choice in choices:
        role, name = map(str.strip, choice.split("=", 1) if "=" in choice else ("", choice))
        # Other servers' ids may depend on their case.
        ours = name.lower() in (OFFLINE, "none") or name.lower().startswith("claude-")
        by_role[role.lower()] = name.lower() if ours else name
    model, fallback = by_role.pop("", None), by_role.pop("fallback", None)
    if offline and model not in (None, OFFLINE):
        raise SetupError("--offline uses no model. Leave out either it or --model.")
    return {"model": OFFLINE if offline else model, "models": by_role, "fallback": fallback}
