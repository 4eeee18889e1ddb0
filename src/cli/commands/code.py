"""Seeing what lanes are given: their presets, the code index and the tools."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ...common.errors import SetupError, ToolError
from .. import options
from ..exits import Exit
from ..logs import log
from ..streams import print_document


def lanes() -> None:
    """List the preset lanes."""
    from ...lanes.presets import PRESETS

    width = max(map(len, PRESETS))
    for preset in PRESETS.values():
        print(f"{preset.name:{width}}  {preset.summary}")


def index(repo: options.Repo = Path(), output: options.TextOrJson = "text") -> None:
    """Print a repository's call graph."""
    from ...codebase.index import build_index
    from ...codebase.repository import take_snapshot
    from ...reports.escapes import one_line, plain, plain_json

    built = build_index(take_snapshot(repo))
    for path, reason in built.unparsed.items():
        log.warning("Not parsed whole: %s (%s)", one_line(path), reason)
    if output == "json":
        print_document(plain_json(built.to_json()) + "\n")
        return
    calls = (
        f"{edge.caller.path}:{edge.line}: {edge.caller.qualified} -> {edge.callee.qualified}"
        f" ({edge.callee.path}:{edge.callee.line}, {edge.certainty})"
        for edge in built.edges
    )
    print(plain("".join(f"{one_line(call)}\n" for call in calls)), end="")


def tool(
    repo: options.Repo,
    name: Annotated[str, Argument(metavar="NAME", help="The tool, such as read_file.")],
    arguments: Annotated[str, Argument(metavar="JSON", help='Its arguments, such as \'{"path": "app.py"}\'.')] = "{}",
    include: options.Include = None,
    exclude: options.Exclude = None,
    scope: options.Scope = None,
    diff: options.Diff = None,
    leads: options.Leads = None,
) -> int:
    """Call a tool, and print what a model would be shown."""
    import anyio

    from ...codebase.repository import Scope, read_scope_file
    from ...codebase.workspace import open_workspace
    from ...reports.escapes import plain
    from ...tools.context import ToolContext
    from ...tools.toolbelt import TOOLBELT

    tools = {each.name: each for each in TOOLBELT}
    if name.lower() not in tools:
        raise SetupError(f"There is no tool {name!r}. The tools are: {', '.join(tools)}.")
    given = options.parse_arguments(arguments)
    paths = read_scope_file(scope) if scope else None
    chosen = Scope(include=include or [], exclude=exclude or [], paths=paths, diff=diff)
    workspace = open_workspace(repo, chosen, leads or ())
    context = ToolContext(workspace, "tool", {source.path for source in workspace.snapshot.in_scope})
    try:
        result, code = anyio.run(tools[name.lower()].run, given, context), Exit.COMPLETE
    except ToolError as error:
        result, code = str(error), Exit.NOT_STARTED
    print(plain(result))
    return code
