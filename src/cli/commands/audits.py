"""Planning an audit, running it, and going on with it."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ...common.errors import SetupError
from .. import options
from ..streams import console, print_document

if TYPE_CHECKING:
    from ...lanes.spec import Lane


def audit(
    repo: options.Repo = Path(),
    lane: options.Lanes = None,
    lanes_file: options.LanesFile = None,
    tier: options.Tier = "standard",
    model: options.Model = None,
    max_usd: options.MaxUsd = None,
    offline: options.Offline = False,
    no_verify: options.NoVerify = False,
    include: options.Include = None,
    exclude: options.Exclude = None,
    scope: options.Scope = None,
    diff: options.Diff = None,
    context: options.Context = None,
    leads: options.Leads = None,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Suppress the findings in this baseline or report.json.")
    ] = None,
    memory: Annotated[
        Path | None, Option(metavar="FILE", help="Start from the notes in this file, and update it at the end.")
    ] = None,
    allow_commands: Annotated[
        bool, Option("--allow-commands", help="Let lanes run commands on a throwaway copy, confined by bubblewrap.")
    ] = False,
    provider: options.Provider = "anthropic",
    price: options.Price = None,
    context_tokens: Annotated[
        int | None, Option(metavar="N", help="The model's context window. Lanes stay well under it.")
    ] = None,
    concurrency: Annotated[int, Option(metavar="N", help="How many lanes run at once.")] = 16,
    min_coverage: Annotated[
        float, Option(metavar="PERCENT", help="A planned audit that reads less of its scope is incomplete.")
    ] = 100,
    temporal: options.Temporal = None,
    journal: options.Journal = None,
    patience: options.Patience = None,
    fail_on: options.FailOn = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run's folder. [default: a new one in your state directory]")
    ] = None,
    report_format: options.ReportFormat = "text",
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
    log_format: options.LogFormat = "text",
) -> int:
    """Audit a repository."""
    from ...api import run_audit
    from ..session import Session

    session = Session(report_format, fail_on, quiet=quiet, verbose=verbose, log_format=log_format)
    return session.run(
        partial(
            run_audit,
            repo,
            _lanes(lane, lanes_file),
            tier=tier,
            model=_model(model, offline),
            max_usd=max_usd,
            verify=not no_verify,
            include=include or (),
            exclude=exclude or (),
            scope=scope,
            diff=diff,
            context=context,
            leads=leads,
            baseline=baseline,
            memory=memory,
            provider=provider,
            price=options.parse_price(price),
            context_tokens=context_tokens,
            concurrency=concurrency,
            min_coverage=min_coverage,
            out=out,
            allow=["run_command"] if allow_commands else (),
            temporal=temporal,
            journal=journal,
            patience_s=patience,
        )
    )


def plan(
    repo: options.Repo = Path(),
    lane: options.Lanes = None,
    lanes_file: options.LanesFile = None,
    tier: options.Tier = "standard",
    model: options.Model = None,
    max_usd: options.MaxUsd = None,
    offline: options.Offline = False,
    no_verify: options.NoVerify = False,
    include: options.Include = None,
    exclude: options.Exclude = None,
    scope: options.Scope = None,
    diff: options.Diff = None,
    context: options.Context = None,
    leads: options.Leads = None,
    price: options.Price = None,
    output: options.TextOrJson = "text",
) -> None:
    """Show an audit's lanes, scope and cost. Needs no key."""
    import anyio

    from ...api import plan_audit
    from ...reports.escapes import plain_json
    from ...reports.terminal.plan import print_plan

    planned = anyio.run(
        partial(
            plan_audit,
            repo,
            _lanes(lane, lanes_file),
            tier=tier,
            model=_model(model, offline),
            max_usd=max_usd,
            verify=not no_verify,
            include=include or (),
            exclude=exclude or (),
            scope=scope,
            diff=diff,
            context=context,
            leads=leads,
            price=options.parse_price(price),
        )
    )
    if output == "json":
        print_document(plain_json(planned.model_dump_json(indent=2, ensure_ascii=True)) + "\n")
    else:
        print_plan(planned, console())


def resume(
    folder: options.Folder,
    max_usd: Annotated[
        float | None, Option(metavar="USD", help="The new cap for the whole run, earlier spending included.")
    ] = None,
    temporal: options.Temporal = None,
    journal: options.Journal = None,
    patience: options.Patience = None,
    fail_on: options.FailOn = None,
    report_format: options.ReportFormat = "text",
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
    log_format: options.LogFormat = "text",
) -> int:
    """Go on with a run, or attach to one on workers. No finished reply is bought again."""
    from ...api import resume_audit
    from ..session import Session

    session = Session(report_format, fail_on, quiet=quiet, verbose=verbose, log_format=log_format)
    return session.run(
        partial(resume_audit, folder, max_usd=max_usd, temporal=temporal, journal=journal, patience_s=patience)
    )


def _lanes(presets: list[str] | None, file: Path | None) -> "list[str | Lane] | None":
    from ...api import read_lanes

    return [*(presets or ()), *(read_lanes(file) if file else ())] if presets or file else None


def _model(model: str | None, offline: bool) -> str | None:
    from ...lanes.tiers import OFFLINE

    # Other servers' ids may depend on their case.
    if model and (model.lower() == OFFLINE or model.lower().startswith("claude-")):
        model = model.lower()
    if offline and model not in (None, OFFLINE):
        raise SetupError("--offline uses no model. Leave out either it or --model.")
    return OFFLINE if offline else model
