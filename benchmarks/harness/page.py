"""Rewriting the generated parts of docs/performance.md, each of which stands between two comments."""

import os
import platform
import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

from pydantic import TypeAdapter

from .chart import chart
from .result import Result, table

ROOT = Path(__file__).parents[2]
PAGE, CHART = ROOT / "docs" / "performance.md", ROOT / "docs" / "performance.svg"
KEPT = ROOT / "benchmarks" / "results.json"
"""The latest result of each measure, so that one can be run again alone."""

LIBRARIES = "anthropic", "pydantic-ai-slim", "langgraph", "langchain", "langchain-anthropic"

_RESULTS = TypeAdapter(dict[str, Result])


def publish(fresh: Mapping[str, Result], *, dry: bool) -> None:
    page = PAGE.read_text()
    known = (_RESULTS.validate_json(KEPT.read_bytes()) if KEPT.exists() else {}) | fresh
    results = {name: known[name] for name in sorted(known, key=lambda name: page.index(f"<!-- {name} -->"))}
    parts = {name: result.table for name, result in results.items()}
    for name, part in (parts | {"targets": targets(results), "machine": _machine()}).items():
        before, after = re.split(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", page, maxsplit=1, flags=re.DOTALL)
        page = f"{before}\n{part}\n\n{after}"
    picture = chart([result.panel for result in results.values() if result.panel])
    if not dry:
        KEPT.write_bytes(_RESULTS.dump_json(results, indent=2) + b"\n")
        PAGE.write_text(page)
        CHART.write_text(picture)


def targets(results: Mapping[str, Result]) -> str:
    verdicts = (verdict for result in results.values() for verdict in result.verdicts)
    rows = ([each.measure, each.target, each.measured, "met" if each.met else "**missed**"] for each in verdicts)
    return table(["Measure", "Target", "Measured", ""], rows, words=4)


def _machine() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = f"{len(os.sched_getaffinity(0))} cores ({named[1] if named else platform.machine()})"
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    return f"Measured on {cores} with Python {platform.python_version()}, {libraries}."
