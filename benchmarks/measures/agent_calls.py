"""A coding agent's calls through the library, MCP and a shell, on a usual and a ten times larger repository."""

import asyncio
import json
import os
import random
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from statistics import median

from mcp import Client, StdioServerParameters

from laneaudit import AgentRun, Budget, Lane, start_agent_audit
from laneaudit.codebase.index import build_index

from ..harness.commands import COMMAND, empty_cache, time_command
from ..harness.inputs import DJANGO, HOME_ASSISTANT, Inputs, Repository, lines_of
from ..harness.result import Result, table

LANE = Lane(name="reader", focus="Look around.", budget=Budget(max_turns=10_000, max_tool_calls=10_000))
Calls = dict[str, list[dict]]


def measure(inputs: Inputs, quick: bool) -> Result:
    chosen = [inputs.find(each) for each in (DJANGO, HOME_ASSISTANT)[: 1 if quick else 2]]
    columns = [asyncio.run(timings(repository, 1 if quick else 30)) for repository in chosen]
    return Result(
        table=table(
            ["", *(f"{each.label}, {lines_of(each.snapshot()):,} lines" for each in chosen)],
            ([label, *(column[label] for column in columns)] for label in columns[0]),
        )
    )


async def timings(repository: Repository, samples: int) -> dict[str, str]:
    with empty_cache() as folder:
        calls = sampled_calls(repository, samples)
        run = await start_agent_audit(repository.path, [LANE], exclude=repository.exclude, out=folder / "run")
        async with AgentRun(run) as library:
            await library.next_lane()
            direct = await medians(calls, lambda tool, arguments: library.call(LANE.name, tool, arguments))
        began = time.monotonic()
        async with server(run) as client:
            await client.list_tools()
            start_s = time.monotonic() - began
            served = await medians(calls, lambda tool, given: client.call_tool(tool, {"lane": LANE.name, **given}))
        shell = [
            time_command("agent", "call", run, LANE.name, tool, json.dumps(each[0])).wall_s
            for tool, each in calls.items()
        ]
    return {
        "The MCP server's start": f"{start_s:.1f} s",
        **{f"`{tool}`: library, MCP": f"{direct[tool]:.0f} ms, {served[tool]:.0f} ms" for tool in calls},
        "One call of each from a shell": f"{min(shell):.2f} to {max(shell):.2f} s",
    }


def sampled_calls(repository: Repository, samples: int) -> Calls:
    snapshot = repository.snapshot()
    index = build_index(snapshot)
    functions = [function for source in snapshot.in_scope for function in index.functions(source.path)]
    drawn = random.Random(0).sample(functions, samples)
    named = [{"name": each.qualified, "path": each.path} for each in drawn]
    return {
        "read_file": [{"path": each.path} for each in drawn],
        "search_code": [{"pattern": each.name} for each in drawn],
        "investigate_method": named,
        "get_callers": named,
        "paths_to": named,
        "get_uses": [{"name": each.name} for each in drawn],
        "list_entry_points": [{}] * samples,
    }


async def medians(calls: Calls, call: Callable[[str, dict], Awaitable[object]]) -> dict[str, float]:
    async def milliseconds(tool: str, arguments: dict) -> float:
        began = time.monotonic()
        if (outcome := await call(tool, arguments)).is_error:
            raise RuntimeError(f"{tool} failed for {arguments}: {outcome}")
        return 1000 * (time.monotonic() - began)

    return {tool: median([await milliseconds(tool, each) for each in given]) for tool, given in calls.items()}


def server(run: Path) -> Client:
    return Client(StdioServerParameters(command=str(COMMAND), args=["mcp", str(run)], env=dict(os.environ)))
