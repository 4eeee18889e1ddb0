"""The cost of indexing a folder, with an empty cache and with a full one.

CPU counts every process. Memory is the peak of their resident sizes added up. Of several runs, the least counts.
"""

import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from laneaudit.codebase.index import build_index
from laneaudit.codebase.parsing import language_of
from laneaudit.codebase.repository import take_snapshot

from ..harness.commands import COMMAND, empty_cache
from ..harness.inputs import Inputs
from ..harness.result import Result, table

PEER = "trailmark", "analyze", "--summary"
"""It gets a column if it is installed."""


def measure(inputs: Inputs, quick: bool) -> Result:
    rows = [row(folder, 1 if quick else 3) for folder in inputs.repositories("index_speed")]
    return Result(table=table(list(rows[0]), (each.values() for each in rows)))


def row(folder: Path, runs: int) -> dict[str, str]:
    lines = sum(source.line_count for source in take_snapshot(folder).sources.values() if language_of(source.path))
    (cold_s, peak_mb), (warm_s, _) = cold_and_warm(time_command, [COMMAND, "index", folder, "--format", "json"], runs)
    build_cold_s, build_warm_s = cold_and_warm(time_build, folder, runs)
    cells = {
        "Source": folder.name,
        "Lines": f"{lines:,}",
        "Command, cold": f"{cold_s:.2f}",
        "Command, warm": f"{warm_s:.2f}",
        "Memory": f"{peak_mb:,.0f} MB",
        "`build_index`, cold": f"{build_cold_s:.2f}",
        "`build_index`, warm": f"{build_warm_s:.2f}",
    }
    if shutil.which(PEER[0]):
        cells[PEER[0]] = "{:.2f}, {:,.0f} MB".format(*min(time_command([*PEER, folder]) for _ in range(runs)))
    return cells


def resident_mb(pid):
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = [
            child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
        ]
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(map(resident_mb, children))
    return 0


def time_command(command):
    before, peak = os.times(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, resident_mb(process.pid))
            time.sleep(0.01)
    if process.returncode:
        sys.exit(f"{shlex.join(map(str, command))} failed")
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4]), peak


def time_build(folder):
    snapshot = take_snapshot(folder)
    before = os.times()
    build_index(snapshot)
    after = os.times()
    return sum(after[:4]) - sum(before[:4])


def cold_and_warm(timer, argument, runs):
    def pair():
        with empty_cache():
            return timer(argument), timer(argument)

    return map(min, zip(*(pair() for _ in range(runs)), strict=True))
