"""The settings that a finished run goes on with, once more is asked about its findings."""

import posixpath

from pydantic import ValidationError

from ...common.errors import SetupError
from ...common.records import explain
from ...lanes.tiers import OFFLINE, SONNET
from ...tools.fixing import Proving
from ...tools.sandbox import run_command
from .dependencies import Dependencies
from .options import FixOptions
from .settings import Settings
from .validation import check_lanes, check_resumption

_FOR_MODELS = ("model", "client", "max_usd", "provider", "price", "context_tokens")


def follow_up_settings(settings: Settings, options: FixOptions, dependencies: Dependencies, cap: float) -> Settings:
    """Those of the run, with who answers the lanes and whether code may run asked anew. Raises `SetupError`."""
    check_resumption(settings, {"policy": dependencies.policy})
    commands = options.get("allow_commands", False)
    if not commands and (options.get("tests") or options.get("sandbox")):
        raise SetupError("No test is run without --allow-commands. Add it, or leave out the options about tests.")
    allow = [name for name in settings.allow if name != run_command.name] + [run_command.name] * commands
    changes = {"max_usd": cap, "allow": allow, "proving": _proving(options) if commands else None}
    try:
        asked = Settings.model_validate(dict(settings) | changes | _who_answers(settings, options, dependencies))
    except ValidationError as error:
        raise SetupError(f"Invalid settings. {explain(error)}") from None
    if asked.offline:
        raise SetupError("Rules alone cannot do this. Name a model with --model, or use --agent for a coding agent.")
    dependencies.check_against(asked)
    check_lanes([], asked, dependencies)
    return asked


def _who_answers(settings: Settings, options: FixOptions, dependencies: Dependencies) -> dict[str, object]:
    given = {name: value for name, value in options.items() if name in _FOR_MODELS and value is not None}
    model = getattr(dependencies.model, "name", SONNET) if dependencies.model else options.get("model")
    if options.get("agent") or (settings.agent and not model and not dependencies.client):
        if given:
            raise SetupError(f"Coding agents bring their own model and money. Leave out {min(given)}.")
        return {"agent": True, "model": None, "price": None, "own_model": False}
    changes: dict[str, object] = {
        name: given[name] for name in ("provider", "price", "context_tokens") if name in given
    }
    if dependencies.client:
        from ...lanes.models.clients import provider_of

        changes["provider"] = provider_of(dependencies.client)
    if model or (dependencies.client and settings.model == OFFLINE):
        # A price was given for one model, and the cap would not hold if it were taken for another's.
        price = settings.price if model == settings.model else None
        changes = {"model": model, "price": price, "own_model": dependencies.model is not None} | changes
    return changes | {"agent": False}


def _proving(options: FixOptions) -> Proving:
    named = options.get("tests") or ()
    tests = [posixpath.normpath(path) for path in ([named] if isinstance(named, str) else named)]
    sandbox = options.get("sandbox") or Proving().sandbox
    if not sandbox.timeout_s > 0:
        raise SetupError("The timeout must be more than 0 seconds.")
    return Proving(sandbox=sandbox.anchored(), tests=[] if "." in tests else tests)
