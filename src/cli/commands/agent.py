"""Agent mode: the commands through which coding agents run an audit's lanes."""

import shlex
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from typer import Argument, Option

from ...common.collector import collector_paused
from ...common.errors import SetupError
from .. import groups, options
from ..config import Configurable
from ..exits import Exit
from ..groups import Keywords, takes
from ..logs import log
from ..streams import print_document

if TYPE_CHECKING:
    from ...orchestrator.backends.agent.lane import Outcome
    from ...orchestrator.backends.agent.run import AgentRun, AgentStatus, Claim
    from ..foreground import Foreground, Work

Result = TypeVar("Result")
LaneName = Annotated[str, Argument(metavar="LANE", help="The lane that you claimed.")]
Json = Annotated[str | None, Argument(metavar="JSON", help="Left out, or as -, it is read from standard input.")]

SKILL = Path(__file__).parents[2] / "plugin/skills/laneaudit/SKILL.md"

_WHAT_TO_DO = """\
Run folder: {folder}

Give each lane to a fresh agent, several at once, and tell it:

    Run `laneaudit agent next {quoted} --agent NAME`, with a name of your own, and do what it prints.

`laneaudit agent status {quoted}` says how many lanes are due. More fall due as those end.
Once it says that the audit is done: laneaudit report {quoted}"""

agent = typer.Typer(rich_markup_mode=None, no_args_is_help=True, help="Let coding agents run the lanes. Needs no key.")


@agent.command(cls=Configurable)
@takes(subject=groups.subject)
def start(subject: Keywords, out: options.Out = None, output: options.TextOrJson = "text") -> None:
    """Plan an audit, and say what to do next."""
    import anyio

    from ...api import start_agent_audit
    from ...orchestrator.events import AuditStarted
    from ...reports.escapes import one_line

    def warn(event: object) -> None:
        for warning in event.warnings if isinstance(event, AuditStarted) else ():
            log.warning("warning: %s", one_line(warning))

    folder = anyio.run(partial(start_agent_audit, **subject, out=out, on_event=warn))
    if output == "json":
        status(folder, output)
    else:
        say_what_to_do(folder)


def attend_or_hand_over(foreground: "Foreground", work: "Work") -> int:
    """For a command whose lanes a model runs at once, or coding agents later."""
    from ...reports.advice import awaits_agents

    report = foreground.attend(work)
    if report and report.folder and awaits_agents(report):
        say_what_to_do(report.folder)
        return Exit.COMPLETE
    return foreground.conclude(report)


def say_what_to_do(folder: Path) -> None:
    _print(_WHAT_TO_DO.format(folder=folder, quoted=shlex.quote(str(folder))))


@agent.command("next")
def next_lane(
    folder: options.Folder,
    name: Annotated[
        str, Option("--agent", metavar="NAME", help="Your own name, so that the report can tell who checked whom.")
    ] = "",
    lane: Annotated[str | None, Option(metavar="NAME", help="Take over this lane, whose agent has died.")] = None,
    output: options.TextOrJson = "text",
) -> None:
    """Claim one lane that is due, and print its brief."""
    _show(_with_run(folder, lambda run: run.next_lane(name, lane)), output)


@agent.command()
def call(
    folder: options.Folder,
    lane: LaneName,
    tool: Annotated[str, Argument(metavar="TOOL", help="One of the tools in its brief.")],
    arguments: Json = None,
) -> int:
    """Call one of a lane's tools. Exits 2 if the result is an error."""
    text = _given(arguments) or "{}"
    given = options.parse_arguments(text, list[Keywords] if text.startswith("[") else Keywords)
    return _conclude(_with_run(folder, lambda run: run.call(lane, tool, given)))


@agent.command()
def finish(folder: options.Folder, lane: LaneName, answer: Json = None) -> int:
    """End a lane with its answer. Exits 2, and says what to correct, if it is not accepted."""
    if not (given := _given(answer)):
        raise SetupError("Give the lane's answer as JSON, in the last argument or on standard input.")
    return _conclude(_with_run(folder, lambda run: run.finish(lane, given)))


@agent.command()
def status(folder: options.Folder, output: options.TextOrJson = "text") -> None:
    """Say how many lanes are due, running and ended."""
    _show(_with_run(folder, lambda run: run.status()), output)


@agent.command()
def skill() -> None:
    """Print the skill that teaches a coding agent all this."""
    print_document(SKILL.read_text(encoding="utf-8"))


def mcp(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="A run to go on with.")] = None,
    allow_commands: options.AllowCommands = False,
) -> None:
    """Serve agent mode to a coding agent, over MCP on standard input and output."""
    import anyio

    try:
        from ..mcp import serve
    except ModuleNotFoundError as error:
        raise SetupError(f"The server needs {error.name}. Install laneaudit with its `mcp` extra.") from error
    anyio.run(serve, folder, allow_commands)


def _with_run(folder: Path, step: Callable[["AgentRun"], Awaitable[Result]]) -> Result:
    async def take() -> Result:
        async with AgentRun(folder, shell=True) as run:
            return await step(run)

    # Most of a call is importing and loading, which make no garbage.
    with collector_paused():
        import anyio

        from ...orchestrator.backends.agent.run import AgentRun

        return anyio.run(take)


def _given(argument: str | None) -> str:
    if argument == "-" or (argument is None and not sys.stdin.isatty()):
        return sys.stdin.read().strip()
    return (argument or "").strip()


def _show(result: "Claim | AgentStatus", output: str) -> None:
    from ...reports.escapes import plain_json

    if output == "json":
        print_document(plain_json(result.model_dump_json(ensure_ascii=True)) + "\n")
    else:
        _print(result.text)


def _conclude(outcome: "Outcome") -> Exit:
    _print(outcome.text)
    return Exit.NOT_STARTED if outcome.is_error else Exit.COMPLETE


def _print(text: str) -> None:
    from ...reports.escapes import plain

    print_document(plain(text) + "\n")
