"""Time each report format on scripted audits of generated code, at three sizes."""

import io
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rich.console import Console

from laneaudit import Lane, Report, load_turns, run_audit_sync
from laneaudit.reports.formats import render, write_reports
from laneaudit.reports.terminal.trace import print_trace
from laneaudit.testing import ScriptedModel, calls, reports, together

from ..harness.inputs import Inputs
from ..harness.result import Result, table

FINDINGS_PER_LANE = 10
READING_TURNS = 46


def audit(folder: Path, lane_count: int) -> Report:
    """Each lane reads two files and reports ten flaws, in about 250 spans."""
    repo = folder / "repo"
    repo.mkdir()
    scripts = {}
    for lane in range(lane_count):
        for path in (f"part{lane}.py", f"more{lane}.py"):
            lines = (
                f"def step_{n}(order):\n    return eval(order.rule_{lane}_{n})\n" for n in range(READING_TURNS * 5)
            )
            (repo / path).write_text("".join(lines))
        pages = [{"start_line": turn * 10 + 1, "end_line": turn * 10 + 10} for turn in range(READING_TURNS)]
        reads = [
            together(
                calls("read_file", path=f"part{lane}.py", **page),
                calls("read_file", path=f"more{lane}.py", **page),
                calls("read_notes"),
            )
            for page in pages
        ]
        flaws = [
            reports(
                f"part{lane}.py", 2 * n + 2, quote=f"return eval(order.rule_{lane}_{n})", description=_story(lane, n)
            )
            for n in range(0, FINDINGS_PER_LANE * 20, 20)
        ]
        scripts[f"lane-{lane}"] = [*reads, together(*flaws)]
    lanes = [Lane(name=name, focus="Anything.", budget={"max_tool_calls": 200}) for name in scripts]
    model = ScriptedModel(lanes=scripts)
    return run_audit_sync(repo, lanes, model=model, verify=False, max_usd=10_000, out=folder / "run")


def _story(lane: int, number: int) -> str:
    return " ".join(f"`step_{number}` evaluates rule{lane}x{number}y{n} of the order." for n in range(8))


def cpu_ms(work: Callable[[], object]) -> str:
    began = time.process_time()
    work()
    return f"{(time.process_time() - began) * 1000:,.0f} ms"


def row(lane_count: int) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        report = audit(Path(name), lane_count)
        folder = Path(name) / "run"
        turns = load_turns(folder)
        spans = (folder / "trace.jsonl").read_bytes().count(b'"spanId"')
        return [
            f"{len(report.findings):,}",
            f"{spans:,}",
            *(cpu_ms(partial(render, report, each)) for each in ("text", "json", "markdown", "sarif")),
            cpu_ms(partial(write_reports, report, folder, turns)),
            cpu_ms(partial(print_trace, folder, Console(file=io.StringIO()), None, turns)),
            f"{(folder / 'report.html').stat().st_size / 1e6:.1f} MB",
        ]


def measure(inputs: Inputs, quick: bool) -> Result:
    headings = ["Findings", "Spans", "Text", "JSON", "Markdown", "SARIF", "All four files", "Trace tree", "HTML size"]
    return Result(table=table(headings, map(row, [1] if quick else [2, 20, 200]), words=0))
