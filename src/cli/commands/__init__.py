"""The commands, in the order that `--help` lists them. Each returns its exit code, or None for 0."""

from typing import Annotated

import typer

from ..config import Configurable
from ..exits import Exit
from .agent import agent, mcp
from .audits import audit, plan, resume
from .code import index, lanes, tool
from .fix import fix
from .recheck import recheck
from .review import review
from .runs import baseline, report, runs, trace
from .worker import worker

# Rich's help panels would double the time that `--help` takes.
app = typer.Typer(add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]})

for command in (
    audit,
    plan,
    resume,
    recheck,
    fix,
    report,
    trace,
    runs,
    baseline,
    review,
    lanes,
    index,
    tool,
    worker,
    mcp,
):
    app.command(cls=Configurable if command in (audit, plan) else None)(command)
app.add_typer(agent, name="agent")


@app.callback(invoke_without_command=True)
def laneaudit(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """Audit a repository for security flaws with Claude, in isolated, budgeted and traced lanes.

    Exit codes: 0 complete, 1 findings at or above --fail-on, 2 could not start, 3 incomplete, 130 interrupted.
    """
    if version:
        from importlib import metadata

        print("laneaudit", metadata.version("laneaudit"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help(), err=True)
        raise typer.Exit(Exit.NOT_STARTED)
