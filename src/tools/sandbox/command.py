"""The sandbox, and its `run_command` tool."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, Self

import anyio
from anyio.lowlevel import RunVar
from pydantic import Field

from ...codebase.repository import Snapshot
from ...common.errors import ToolError
from ...common.visible import visible
from ..context import ToolContext
from ..tool import Tool, tool
from .copy import pack
from .environment import environment_of
from .jail import READY, Limits, command_line
from .process import Outcome, supervise

AT_ONCE = 4
HEAD_CHARS = 4_000
TAIL_CHARS = 8_000

_running: RunVar[anyio.Semaphore] = RunVar("running")


@dataclass(frozen=True, kw_only=True)
class Sandbox(Limits):
    """The limits and toolchains of `run_command`. To change them, pass `Sandbox(...).tool` in its place."""

    def anchored(self) -> Self:
        """With absolute paths, for another process to use."""
        return replace(self, toolchains=tuple(Path(folder).expanduser().absolute() for folder in self.toolchains))

    async def run(self, snapshot: Snapshot, command: str) -> Outcome:
        """Run a bash command on a fresh copy of `snapshot`. Raises `ToolError` if it cannot be confined."""
        environment = await anyio.to_thread.run_sync(environment_of, snapshot)
        line = command_line(command, self, snapshot.root, environment)
        async with _turns():
            with TemporaryFile() as archive:
                await anyio.to_thread.run_sync(pack, snapshot, archive)
                outcome = await supervise(line, archive, self)
        if not outcome.output.startswith(READY):
            raise ToolError(
                "Not run: the sandbox could not be set up. It needs bubblewrap 0.8 or newer, user namespaces, "
                f"and room for the copy. {outcome.ending}.\n{quoted(outcome.output)}"
            )
        return replace(outcome, output=outcome.output.removeprefix(READY))

    @cached_property
    def tool(self) -> Tool:
        # The call's own limit leaves time to wait for a turn.
        @tool(timeout_s=4 * self.timeout_s + 60, access="execute")
        async def run_command(context: ToolContext, command: Annotated[str, Field(max_length=30_000)]) -> str:
            """Run a bash command in a fresh, throwaway copy of the repository, with its installed dependencies and no
            network. Use it to run the project's tests or an installed analyzer, or to check a finding with a small
            test. Nothing lasts from one call to the next, so write any file that you need in the same `command`.
            Returns how it ended and the start and end of its output.
            """
            if "\0" in command:
                raise ToolError("`command` must not hold a NUL character.")
            outcome = await self.run(context.workspace.snapshot, command)
            return f"{outcome.ending}.\n{quoted(outcome.output)}".rstrip()

        return run_command


def _turns() -> anyio.Semaphore:
    """Shared by all lanes of an event loop, since each command may take its full share of memory."""
    if (turns := _running.get(None)) is None:
        _running.set(turns := anyio.Semaphore(AT_ONCE))
    return turns


def quoted(output: bytes) -> str:
    """Output behind an indent, so that it cannot pass for our own words, with the middle of a long one left out."""

    def indented(part: bytes) -> str:
        return " " + visible(part.decode(errors="replace").replace("\r\n", "\n")).replace("\n", "\n ")

    kept = HEAD_CHARS + TAIL_CHARS
    if len(output) <= kept and len(whole := indented(output)) <= 2 * kept:
        return whole
    head, tail = indented(output[:HEAD_CHARS])[:HEAD_CHARS], indented(output[-TAIL_CHARS:])[-TAIL_CHARS:]
    return f"{head}\n[Cut from {len(output)} bytes: filter the output with grep, head or tail]\n {tail}"


run_command = Sandbox().tool
"""Runs a lane's commands under bubblewrap, with the default limits. A lane gets it only by naming it."""
