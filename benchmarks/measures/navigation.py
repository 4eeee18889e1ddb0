"""What the tools cost a lane: time for each call, search beside ripgrep, and the size of investigate_method."""

import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import anyio

from laneaudit.codebase.index import build_index
from laneaudit.codebase.repository import take_snapshot
from laneaudit.codebase.workspace import Workspace
from laneaudit.tools.context import ToolContext
from laneaudit.tools.toolbelt import TOOLBELT
from laneaudit.tools.toolbelt.corpus import compile_pattern, corpora

from ..harness.inputs import Inputs, require
from ..harness.result import Result, table, uphold

TOOLS = {tool.name: tool for tool in TOOLBELT}
PATTERNS = {
    "`search_code`'s time as a share of ripgrep's: five patterns with a leading literal or many matches": [
        "delegatecall",
        "mark_safe",
        r"\.execute\(",
        "(?i)password|secret|token",
        "return",
    ],
    "The same, for three rare patterns with no leading literal": [
        r"\b(eval|exec|system|popen)\(",
        r"\w+_id\s*==",
        r"^\s*(def|function) \w*(auth|owner)",
    ],
}


def measure(inputs: Inputs, quick: bool) -> Result:
    require("rg")
    sample, repeats = (5, 1) if quick else (200, 9)
    columns = {repo.name: anyio.run(column, repo, sample, repeats) for repo in inputs.repositories("navigation")}
    rows = ([name, *(each[name] for each in columns.values())] for name in next(iter(columns.values())))
    return Result(table=table(["Measure", *columns], rows))


async def column(repo: Path, sample: int, repeats: int) -> dict[str, str]:
    snapshot = take_snapshot(repo)
    lane = Lane(Workspace(snapshot, build_index(snapshot), tuple))
    functions = [function for source in snapshot.in_scope for function in lane.workspace.index.functions(source.path)]
    functions = random.Random(0).sample(functions, min(sample, len(functions)))
    slow_ms = await time_calls(lane, functions)
    cells = {
        "`list_modules`, 95th percentile": f"{slow_ms.pop('list_modules'):.1f} ms",
        "The slowest other navigation tool, 95th percentile": f"{max(slow_ms.values()):.1f} ms",
    }
    # ripgrep gets exactly the text that we search, and no other file to walk past.
    with tempfile.TemporaryDirectory() as folder:
        write_out(snapshot, folder)
        for name, patterns in PATTERNS.items():
            shares = [await race_ripgrep(lane, folder, pattern, repeats) for pattern in patterns]
            cells[name] = f"{100 * min(shares):.0f} to {max(shares):.0%}"
        share = await share_of_characters(lane, folder, functions)
    return cells | {"`investigate_method`'s characters as a share of a search plus reading the file": f"{share:.0%}"}


class Lane:
    """Calls tools with nothing in its context, so that no result is shortened by a pointer."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.scope = {source.path for source in workspace.snapshot.in_scope}

    async def call(self, tool, arguments):
        """The result, and the milliseconds that it took."""
        began = time.perf_counter()
        text = await TOOLS[tool].run(arguments, ToolContext(self.workspace, "benchmark", self.scope))
        return text, 1000 * (time.perf_counter() - began)


def naming(function):
    return {"name": function.qualified, "path": f"{function.path}:{function.line}"}


async def time_calls(lane, functions):
    """The 95th percentile of each tool, in milliseconds."""
    calls = {
        "list_modules": lambda function: {},
        "get_module_skeletons": lambda function: {"module": function.path.rpartition("/")[0]},
        "get_skeleton": lambda function: {"path": function.path},
        "read_file": lambda function: {"path": function.path},
        **dict.fromkeys(["read_method", "get_callers", "get_callees", "investigate_method"], naming),
    }
    times = {tool: [(await lane.call(tool, arguments(f)))[1] for f in functions] for tool, arguments in calls.items()}
    return {tool: statistics.quantiles(its, n=20)[-1] for tool, its in times.items()}


def ripgrep(folder, *arguments):
    began = time.perf_counter()
    command = ["rg", "--no-config", "--no-ignore", "--hidden", "--text", "--line-number", "--null", *arguments]
    output = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True).stdout
    elapsed = 1000 * (time.perf_counter() - began)
    return output.decode(), elapsed


def places(output):
    rows = (row.partition("\0") for row in output.split("\n") if row)
    return {(path, int(rest.partition(":")[0])) for path, _, rest in rows}


def every_match(snapshot, pattern):
    return {(hit.source.path, hit.line) for part in corpora(snapshot) for hit in part.hits(pattern, bool)}


async def race_ripgrep(lane, folder, pattern, repeats):
    """Ours stops at a full page, as it does for a lane; ripgrep prints every match. The matches are compared whole."""
    ours = statistics.median([(await lane.call("search_code", {"pattern": pattern}))[1] for _ in range(repeats)])
    theirs = statistics.median(ripgrep(folder, "-e", pattern)[1] for _ in range(repeats))
    found = await anyio.to_thread.run_sync(every_match, lane.workspace.snapshot, compile_pattern(pattern))
    uphold({"the matches are ripgrep's": found == places(ripgrep(folder, "-e", pattern)[0])}, f"For {pattern}")
    return ours / theirs


async def share_of_characters(lane, folder, functions):
    """The baseline reads the function's file and its guards' files, and searches for its name (50 lines at most).

    It then searches for each callee's first line, at no cost for wrong hits.
    """
    snapshot, index = lane.workspace.snapshot, lane.workspace.index

    def whole(paths):
        return sum(len(f"{n}\t{line}\n") for path in paths for n, line in enumerate(snapshot.source(path).lines, 1))

    ours = theirs = 0
    for function in functions:
        text, _ = await lane.call("investigate_method", naming(function))
        callees = [edge for edge in index.callees(function) if edge.certainty == "resolved"]
        files = {function.path, *(edge.callee.path for edge in callees if edge.kind == "modifier")}
        found, _ = ripgrep(folder, "--max-columns=240", "--sort=path", "-F", "-w", "-e", function.name)
        search = sum(map(len, found.splitlines(keepends=True)[:50]))
        headers = sum(len(f"{d.path}:{d.line}:{d.signature}\n") for d in {edge.callee for edge in callees})
        ours += len(text)
        theirs += whole(files) + search + headers
    return ours / theirs


def write_out(snapshot, folder):
    for path, source in snapshot.sources.items():
        (file := Path(folder, path)).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(source.text.encode())
