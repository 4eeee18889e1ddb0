"""Rewriting a measure's table in docs/performance.md, where it stands between two comments, and the chart."""

import os
import platform
import re
import subprocess
from pathlib import Path

from pydantic import TypeAdapter

from .chart import chart
from .result import Panel, Result

ROOT = Path(__file__).parents[2]
PAGE, CHART = ROOT / "docs" / "performance.md", ROOT / "docs" / "performance.svg"
PANELS = ROOT / "benchmarks" / "panels.json"
"""The chart's data, so that one measure can be run again alone."""

_PANELS = TypeAdapter(dict[str, Panel])


def publish(name: str, result: Result, *, dry: bool) -> None:
    """A dry run writes nothing, and still fails if the page has no place for the table."""
    before, after = re.split(rf"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", PAGE.read_text(), maxsplit=1)
    panels = _PANELS.validate_json(PANELS.read_bytes()) | ({name: result.panel} if result.panel else {})
    picture = chart(list(panels.values()))
    if not dry:
        PAGE.write_text(f"{before}\n{result.table}\n\n{_provenance()}\n\n{after}")
        PANELS.write_bytes(_PANELS.dump_json(panels, indent=2) + b"\n")
        CHART.write_text(picture)


def _provenance() -> str:
    commit = subprocess.check_output(["git", "rev-parse", "--short", "HEAD"], cwd=ROOT, text=True).strip()
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = f"{len(os.sched_getaffinity(0))} cores ({named[1] if named else platform.machine()})"
    return f"*Commit {commit}, on {cores} with Python {platform.python_version()}.*"
