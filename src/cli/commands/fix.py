"""Turning a run's findings into patches."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .. import groups, options
from ..groups import takes
from .agent import attend_or_hand_over

if TYPE_CHECKING:
    from ...tools.sandbox import Sandbox
    from ..foreground import Foreground


@takes(foreground=groups.foreground)
def fix(
    folder: options.Folder,
    ids: Annotated[
        list[str] | None, Argument(metavar="[ID]...", help="By default, every finding in force that lacks a patch.")
    ] = None,
    *,
    allow_commands: Annotated[
        bool, Option("--allow-commands", help="Prove each patch by running tests, confined by bubblewrap.")
    ] = False,
    tests: Annotated[
        list[str] | None, Option(metavar="PATH", help="Only these of the project's tests must still pass. Repeatable.")
    ] = None,
    toolchain: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="Show this folder to tests, with its bin on the PATH. Repeatable."),
    ] = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="The limit on one run of the tests. [default: 600]")
    ] = None,
    agent: options.ForAgents = False,
    model: Annotated[str | None, Option(metavar="ID", help="The model that writes them. [default: the run's]")] = None,
    max_usd: options.NewCap = None,
    provider: options.NewProvider = None,
    price: options.Price = None,
    foreground: "Foreground",
) -> int:
    """Write a patch and a regression test for findings, to fixes/ID.patch in the run's folder."""
    from ...api import fix_findings

    work = partial(
        fix_findings,
        folder,
        ids or (),
        allow_commands=allow_commands,
        tests=tests or (),
        sandbox=_sandbox(toolchain, timeout),
        agent=agent,
        model=model,
        max_usd=max_usd,
        provider=provider,
        price=options.parse_price(price),
    )
    return attend_or_hand_over(foreground, work)


def _sandbox(toolchains: list[Path] | None, timeout_s: float | None) -> "Sandbox | None":
    from ...tools.fixing import Proving

    if not toolchains and timeout_s is None:
        return None
    usual = Proving().sandbox
    return replace(usual, toolchains=toolchains or (), timeout_s=usual.timeout_s if timeout_s is None else timeout_s)
