"""How the engine's CPU time grows with lanes that report, and the longest that it holds up the event loop."""

import tempfile
import time
from pathlib import Path

import anyio
from pydantic_core import from_json

from laneaudit import Lane, run_audit
from laneaudit.testing import Prompt, ScriptedModel, reports, together
from laneaudit.testing.steps import resolve

from ..harness.inputs import Inputs
from ..harness.result import Result, table

FINDINGS_A_LANE = 5
USAGE = {"input_tokens": 100, "cache_read_input_tokens": 10_000, "output_tokens": 100}


class Reporter(ScriptedModel):
    """It checks and counts nothing, so that the time is the engine's."""

    async def send(self, request, on_start):
        prompt = Prompt(from_json(request.body))
        reply = await resolve(await self.reply_to(prompt), prompt)
        on_start({})
        await anyio.sleep(0.001)
        ids = ({"id": f"call_{n}"} if block["type"] == "tool_use" else {} for n, block in enumerate(reply.content))
        content = [block | its for block, its in zip(reply.content, ids, strict=True)]
        return {"content": content, "stop_reason": reply.stop_reason, "usage": USAGE}


def report_all(prompt):
    path = f"{prompt.lane}.py"
    return together(*(reports(path, 3 * n + 2, quote=f"eval(field_{n})") for n in range(FINDINGS_A_LANE)))


async def trial(count: int, folder: Path) -> tuple[float, float]:
    """CPU seconds in all, and the most that the loop's thread spent between two ticks."""
    lanes = [Lane(name=f"m{n}", focus="Look.", paths=[f"m{n}.py"]) for n in range(count)]
    for lane in lanes:
        functions = (f"def {lane.name}_{n}(field_{n}):\n    return eval(field_{n})\n\n" for n in range(FINDINGS_A_LANE))
        (folder / lane.paths[0]).write_text("".join(functions))
    stall = 0.0

    async def tick() -> None:
        nonlocal stall
        while True:
            before = time.thread_time()
            await anyio.sleep(0.001)
            stall = max(stall, time.thread_time() - before)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(tick)
        began = time.process_time()
        report = await run_audit(folder, lanes, model=Reporter(report_all), max_usd=10_000, out=folder / ".run")
        tasks.cancel_scope.cancel()
    assert (report.complete, len(report.findings)) == (True, count * FINDINGS_A_LANE)
    return time.process_time() - began, stall


def measure(inputs: Inputs, quick: bool) -> Result:
    results = {}
    # The first run pays for imports, and is dropped.
    for count in (1, 4, 12) if quick else (1, 100, 300, 900):
        with tempfile.TemporaryDirectory() as folder:
            results[count] = anyio.run(trial, count, Path(folder))
    del results[1]
    rows = (
        [count, f"{cpu:.1f} s", f"{cpu / count * 1000:.0f} ms", f"{held * 1000:.0f} ms"]
        for count, (cpu, held) in results.items()
    )
    return Result(
        table=table(["Lanes", "CPU", "A lane", "Longest stall"], rows, words=0),
    )
