"""Asking whether a run's findings are fixed."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .. import groups, options
from ..groups import Keywords, takes
from .agent import attend_or_hand_over

if TYPE_CHECKING:
    from ..foreground import Foreground


@takes(foreground=groups.foreground, workers=groups.workers)
def recheck(
    run: options.Run,
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="By default, every finding in force.")] = None,
    *,
    repo: Annotated[
        Path | None, Option(metavar="DIR", help="Where the code is now. [default: the run's, or this folder]")
    ] = None,
    baseline: options.Baseline = None,
    agent: options.ForAgents = False,
    model: Annotated[str | None, Option(metavar="ID", help="The model that checks. [default: the run's]")] = None,
    max_usd: options.Cap = None,
    provider: options.NewProvider = None,
    price: options.Price = None,
    workers: Keywords,
    out: options.Out = None,
    foreground: "Foreground",
) -> int:
    """Say whether a run's findings are still there in the code as it now stands."""
    from ...api import recheck_findings

    models: Keywords = {"model": model, "max_usd": max_usd, "provider": provider, "price": options.parse_price(price)}
    work = partial(recheck_findings, run, ids or (), repo=repo, baseline=baseline, agent=agent, out=out)
    return attend_or_hand_over(foreground, partial(work, **models, **workers))
