"""Agent mode as an MCP server. Subagents share their parent's connection, so every call names its lane."""

import os
from collections.abc import Mapping
from contextlib import AsyncExitStack
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import BaseModel

from ..api import start_agent_audit
from ..common.errors import LaneauditError, SetupError, ToolError
from ..common.records import Spec
from ..lanes.spec import Budget, Lane
from ..orchestrator.backends.agent.lane import PAGING_TOOLS, Outcome
from ..orchestrator.backends.agent.run import AgentRun, AgentStatus, Claim
from ..orchestrator.config.settings import Settings
from ..orchestrator.stages import STAGES
from ..tools.sandbox import run_command
from ..tools.tool import Tool, tool
from ..tools.toolbelt import TOOLBELT

INSTRUCTIONS = (
    "Audits a repository for security flaws, in isolated lanes that you or your subagents run. Call start_audit. Then "
    "give each due lane to a fresh agent, several at once: it calls next_lane, does what the text says and calls "
    "finish_lane. Go on until audit_status says done. The reports are then in the run's folder."
)


class OwnLane(Spec):
    name: str
    focus: str
    paths: list[str] = []  # noqa: RUF012
    budget: Budget = Budget()


def lane_tools(*, allow_commands: bool) -> list[Tool]:
    """Every tool that a lane of any stage can have."""
    of_stages = (each for stage in STAGES for each in stage.tools(Settings(repo=Path(), max_usd=0)))
    return list(dict.fromkeys([*PAGING_TOOLS, *TOOLBELT, *of_stages, *[run_command] * allow_commands]))


class Audits:
    """The runs that one server has open. A call that names none means the last."""

    def __init__(self, stack: AsyncExitStack, *, allow_commands: bool) -> None:
        self._stack, self._allow = stack, [run_command.name] * allow_commands
        self._runs: dict[Path, AgentRun] = {}
        self._last: AgentRun | None = None
        self._opening = anyio.Lock()

    async def start_audit(
        self,
        repo: str | None = None,
        lanes: list[str | OwnLane] | None = None,
        tier: Literal["quick", "standard", "deep"] = "standard",
        diff: str | None = None,
        verify: bool = True,
        include: list[str] | None = None,
        exclude: list[str] | None = None,
        scope: str | None = None,
        context: str | None = None,
        leads: str | None = None,
        baseline: str | None = None,
        memory: str | None = None,
        since: str | None = None,
        min_coverage: float | None = None,
        out: str | None = None,
    ) -> AgentStatus:
        """Plan a security audit of `repo`, by default the working folder. Leave out `lanes` (presets, or lanes of your
        own) to have them planned. `diff` audits only what changed since that git ref. `include` and `exclude` are
        globs. `scope` (a list of paths), `context` (trusted notes), `leads` (SARIF), `baseline` and `memory` are files
        that the user has named, and `out` is the run's folder. `since` (a run folder, its report.json, or `last`)
        carries what still holds of an earlier audit. Then give each due lane to a fresh agent.
        """
        options: Any = {"tier": tier, "diff": diff, "verify": verify, "include": include, "exclude": exclude}
        options |= {"scope": scope, "context": context, "leads": leads, "baseline": baseline, "memory": memory}
        options |= {"min_coverage": min_coverage, "out": out, "since": since, "allow": self._allow}
        given = [Lane.model_validate(lane.model_dump()) if isinstance(lane, OwnLane) else lane for lane in lanes or ()]
        root = repo or os.environ.get("CLAUDE_PROJECT_DIR", ".")
        return await self.audit_status(await start_agent_audit(root, given or None, **options))

    async def audit_status(self, run: Path | None = None) -> AgentStatus:
        """Say which lanes are due, running and ended, and whether the audit is done. With `run`, the folder of
        another audit, go on with that one from now on.
        """
        return await (await self.run(run)).status()

    async def next_lane(self, agent: str = "", lane: str | None = None) -> Claim:
        """Claim one lane that is due. `text` is its brief: follow it, and end with finish_lane. An agent takes one lane
        only. `agent` is any name of your own, which lets the report tell who checked whom. Give `lane` only to take
        over a lane whose agent has died.
        """
        return await (await self.run()).next_lane(agent, lane)

    async def finish_lane(self, lane: str, answer: dict[str, Any] | str) -> Outcome:
        """End your lane with the answer that its brief asks for. An error says what to correct."""
        return await (await self.run()).finish(lane, answer)

    async def call(self, name: str, arguments: Mapping[str, Any]) -> Outcome:
        if not isinstance(lane := arguments.get("lane"), str):
            raise ToolError("Give `lane`, the name that next_lane gave you.")
        return await (await self.run()).call(lane, name, {key: arguments[key] for key in arguments if key != "lane"})

    async def run(self, folder: Path | None = None) -> AgentRun:
        if folder:
            run = AgentRun(folder)
            async with self._opening:
                if run.folder not in self._runs:
                    self._runs[run.folder] = await self._stack.enter_async_context(run)
            self._last = self._runs[run.folder]
        if not self._last:
            raise SetupError("No audit is open. Call start_audit, or audit_status with the folder of a run.")
        return self._last


async def serve(folder: Path | None, allow_commands: bool) -> None:
    async with AsyncExitStack() as stack:
        audits = Audits(stack, allow_commands=allow_commands)
        if folder:
            await audits.run(folder)
        server = _server(audits, lane_tools(allow_commands=allow_commands))
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())


def _server(audits: Audits, of_lanes: list[Tool]) -> Server[Any]:
    handlers = audits.start_audit, audits.audit_status, audits.next_lane, audits.finish_lane
    own = {handler.__name__: tool(handler) for handler in handlers}
    listed = [*(types.Tool(**each.declaration) for each in own.values()), *map(_with_lane, of_lanes)]

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        name, arguments = params.name, params.arguments or {}
        try:
            if name in own:
                return _result(await own[name].handler(**own[name].parse(arguments)))
            return _result(await audits.call(name, arguments))
        except (LaneauditError, ValueError) as error:
            return _result(Outcome(str(error), is_error=True))

    version = metadata.version("laneaudit")
    return Server(
        "laneaudit", version=version, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )


def _with_lane(lane_tool: Tool) -> types.Tool:
    declared = lane_tool.declaration
    schema = declared["input_schema"]
    schema = schema | {
        "properties": {"lane": {"type": "string"}, **schema["properties"]},
        "required": ["lane", *schema.get("required", ())],
    }
    hints = types.ToolAnnotations(read_only_hint=lane_tool.access == "read" and not lane_tool.keeps)
    return types.Tool(**declared | {"input_schema": schema}, annotations=hints)


def _result(result: Any) -> types.CallToolResult:
    """Source stays plain text: given structured content, a host shows its model only that, with every tab escaped."""
    if isinstance(result, BaseModel):
        content = types.TextContent(text=result.model_dump_json())
        return types.CallToolResult(content=[content], structured_content=result.model_dump(mode="json"))
    return types.CallToolResult(content=[types.TextContent(text=result.text)], is_error=result.is_error)
