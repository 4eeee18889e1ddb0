"""What the tools cost a lane: time for each call, search beside ripgrep, and the size of investigate_method.

python benchmarks/navigation.py REPO [REPO ...] [--functions 200]
"""

import argparse
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import anyio

from laneaudit.codebase.index import build_index
from laneaudit.codebase.repository import take_snapshot
from laneaudit.codebase.workspace import Workspace
from laneaudit.tools.context import ToolContext
from laneaudit.tools.toolbelt import TOOLBELT
from laneaudit.tools.toolbelt.corpus import compile_pattern, corpora

TOOLS = {tool.name: tool for tool in TOOLBELT}
PATTERNS = [
    "delegatecall",
    "mark_safe",
    r"\.execute\(",
    r"\b(eval|exec|system|popen)\(",
    "(?i)password|secret|token",
    r"\w+_id\s*==",
    r"^\s*(def|function) \w*(auth|owner)",
    "return",
]
REPEATS = 9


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


def table(*columns):
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


async def time_calls(lane, functions):
    calls = {
        "list_modules": lambda function: {},
        "get_module_skeletons": lambda function: {"module": function.path.rpartition("/")[0]},
        "get_skeleton": lambda function: {"path": function.path},
        "read_file": lambda function: {"path": function.path},
        **dict.fromkeys(["read_method", "get_callers", "get_callees", "investigate_method"], naming),
    }
    table("Tool", "Median ms", "95th percentile ms", "Median characters")
    for tool, arguments in calls.items():
        texts, times = zip(*[await lane.call(tool, arguments(function)) for function in functions], strict=True)
        slow, size = statistics.quantiles(times, n=20)[-1], statistics.median(map(len, texts))
        print(f"| `{tool}` | {statistics.median(times):.2f} | {slow:.2f} | {size:.0f} |")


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


async def race_ripgrep(lane, folder):
    """Ours stops at a full page, as it does for a lane; ripgrep prints every match. The matches are compared whole."""
    _, first = await lane.call("search_code", {"pattern": "warm up"})
    table("Pattern", "Matching lines", "Same as ripgrep's", "`search_code` ms", "ripgrep ms", "Ratio")
    for pattern in PATTERNS:
        ours = statistics.median([(await lane.call("search_code", {"pattern": pattern}))[1] for _ in range(REPEATS)])
        theirs = statistics.median(ripgrep(folder, "-e", pattern)[1] for _ in range(REPEATS))
        found = await anyio.to_thread.run_sync(every_match, lane.workspace.snapshot, compile_pattern(pattern))
        same = "yes" if found == places(ripgrep(folder, "-e", pattern)[0]) else "NO"
        shown = pattern.replace("|", r"\|")
        print(f"| `{shown}` | {len(found)} | {same} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |")
    print(f"\nThe first search of an audit also joins the files: {first:.0f} ms.")
    print(f"The event loop's longest stall during these searches: {await longest_stall(lane):.1f} ms.")


async def longest_stall(lane):
    ticks = []

    async def tick():
        while True:
            ticks.append(time.perf_counter())
            await anyio.sleep(0.001)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(tick)
        for pattern in PATTERNS:
            await lane.call("search_code", {"pattern": pattern})
        tasks.cancel_scope.cancel()
    return 1000 * max((later - earlier for earlier, later in pairwise(ticks)), default=0)


async def compare_sizes(lane, folder, functions):
    """Both baselines read the function's file and its guards' files, and search for its name (50 lines at most).

    The frugal one then searches for each callee's first line, at no cost for wrong hits. The thorough one also reads
    the files of the callees and call sites, but only those that investigate_method showed.
    """
    snapshot, index = lane.workspace.snapshot, lane.workspace.index

    def whole(paths):
        return sum(len(f"{n}\t{line}\n") for path in paths for n, line in enumerate(snapshot.source(path).lines, 1))

    sizes = []
    for function in functions:
        text, _ = await lane.call("investigate_method", naming(function))
        callees = [edge for edge in index.callees(function) if edge.certainty == "resolved"]
        files = {function.path, *(edge.callee.path for edge in callees if edge.kind == "modifier")}
        found, _ = ripgrep(folder, "--max-columns=240", "--sort=path", "-F", "-w", "-e", function.name)
        search = sum(map(len, found.splitlines(keepends=True)[:50]))
        headers = sum(len(f"{d.path}:{d.line}:{d.signature}\n") for d in {edge.callee for edge in callees})
        related = {edge.callee.path for edge in callees} | {edge.caller.path for edge in index.callers(function)}
        shown = {path for path in related if path in text}
        sizes.append((len(text), whole(files) + search + headers, whole(files | shown) + search))
    ours, frugal, thorough = zip(*sizes, strict=True)
    table(f"Facts about {len(functions)} functions", "Characters", "`investigate_method`'s share", "Median share")
    print(f"| `investigate_method` | {sum(ours)} | | |")
    for label, theirs in (("its own file", frugal), ("its callers' and callees' files too", thorough)):
        median = statistics.median(a / b for a, b in zip(ours, theirs, strict=True))
        print(f"| Search, and reading {label} | {sum(theirs)} | {sum(ours) / sum(theirs):.0%} | {median:.0%} |")


def write_out(snapshot, folder):
    for path, source in snapshot.sources.items():
        (file := Path(folder, path)).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(source.text.encode())


async def measure(repo, count):
    snapshot = take_snapshot(repo)
    lane = Lane(Workspace(snapshot, build_index(snapshot), tuple))
    functions = [function for source in snapshot.in_scope for function in lane.workspace.index.functions(source.path)]
    functions = random.Random(0).sample(functions, min(count, len(functions)))
    lines = sum(source.line_count for source in snapshot.sources.values())
    print(f"\n## {snapshot.name}: {len(snapshot.sources)} readable files, {lines} lines")
    await time_calls(lane, functions)
    # ripgrep gets exactly the text that we search, and no other file to walk past.
    with tempfile.TemporaryDirectory() as folder:
        write_out(snapshot, folder)
        await race_ripgrep(lane, folder)
        await compare_sizes(lane, folder, functions)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repos", nargs="+", type=Path)
    parser.add_argument("--functions", type=int, default=200, help="how many functions to sample")
    options = parser.parse_args()
    if not shutil.which("rg"):
        parser.error("ripgrep (rg) must be installed.")
    for repo in options.repos:
        anyio.run(measure, repo, options.functions)
