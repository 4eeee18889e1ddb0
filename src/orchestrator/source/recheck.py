"""A recheck as a run of its own, which carries an earlier one and has no hunters."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from ...lanes.tiers import TIERS
from ..baseline import Baseline, Entry
from ..config.dependencies import dependencies_from
from ..config.follow_up import follow_up_settings
from ..config.options import AuditOptions, FixOptions, RecheckOptions
from ..config.request import AuditRequest, parse_request
from ..config.settings import Settings
from ..runs import LAST, earlier_report, last_run, settings_in


def recheck_request(run: Path, ids: Sequence[str], options: RecheckOptions) -> AuditRequest:
    """Raises `SetupError`."""
    dependencies, named = dependencies_from(options, RecheckOptions), options.get("repo")
    if run == LAST:
        run = last_run(Path(os.path.realpath(named or ".")), offline=True)
    then = settings_in(run) or _settings_by_report(run)
    places = {key: options.get(key) for key in ("out", "baseline", "temporal", "journal", "patience_s")}
    request = parse_request(named or then.repo, None, cast(AuditOptions, places | {"since": run}))
    own = {
        "repo": request.settings.repo,
        "scope": then.scope.model_copy(update={"diff": None}),
        "baseline": request.settings.baseline or then.baseline,
        "input_files": [*then.input_files, *request.settings.input_files],
        "own_tools": [tool.name for tool in dependencies.tools],
        "own_approver": dependencies.approve is not None,
        "own_policy": dependencies.policy is not None,
    }
    kept = then.model_dump(include={"tier", "model", "models", "fallback", "agent", "provider", "price", "context"})
    cap = TIERS[then.tier].max_usd if (asked := options.get("max_usd")) is None else asked
    cap = dependencies.policy.cap(cap) if dependencies.policy else cap
    kept |= {"context_tokens": then.context_tokens, "own_model": then.own_model, "max_usd": then.max_usd}
    settings = Settings.model_validate(kept | own | {"planned": False, "rechecking": True})
    settings = follow_up_settings(settings, cast(FixOptions, options), dependencies, cap)
    return replace(request, settings=settings, dependencies=dependencies, recheck=ids)


def _settings_by_report(run: Path) -> Settings:
    """What a report tells of them. What it had suppressed stays so."""
    report = earlier_report(run)
    baseline = Baseline(entries=[Entry.of(finding) for finding in report.suppressed])
    tier = report.tier if report.tier in TIERS else "standard"
    return Settings.model_validate(
        {"repo": ".", "tier": tier, "agent": report.agent, "baseline": baseline, "max_usd": 0}
    )
