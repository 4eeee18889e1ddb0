"""The cost of indexing a folder, with an empty cache and with a full one. Linux only.

    python benchmarks/index_speed.py FOLDER... [--peer "trailmark analyze --summary"] [--runs 3]

CPU counts every process. Memory is the peak of their resident sizes added up. Each row is the run with the least CPU.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from laneaudit.codebase.index import build_index
from laneaudit.codebase.parsing import language_of
from laneaudit.codebase.repository import take_snapshot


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
    return sum(after[2:4]) - sum(before[2:4]), after.elapsed - before.elapsed, peak


def time_build(folder):
    snapshot = take_snapshot(folder)
    before = os.times()
    build_index(snapshot)
    after = os.times()
    return sum(after[:4]) - sum(before[:4]), after.elapsed - before.elapsed, None


def cold_and_warm(timer, argument):
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        return timer(argument), timer(argument)


def show(label, runs):
    cpu, wall, peak = min(runs, key=lambda run: run[0])
    print(f"  {label:22} {cpu:6.2f} s CPU {wall:6.2f} s wall" + (f" {peak:6.0f} MB" if peak else ""), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--peer", help="a command to compare with; the folder is appended")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    for folder in options.folders:
        lines = sum(source.line_count for source in take_snapshot(folder).sources.values() if language_of(source.path))
        print(f"{folder.name}: {lines:,} lines")
        command = [Path(sys.executable).with_name("laneaudit"), "index", folder, "--format", "json"]
        for label, timer, argument in ("laneaudit index", time_command, command), ("build_index", time_build, folder):
            cold, warm = zip(*(cold_and_warm(timer, argument) for _ in range(options.runs)), strict=True)
            show(f"{label}, cold", cold)
            show(f"{label}, warm", warm)
        if options.peer:
            show("peer", [time_command([*shlex.split(options.peer), folder]) for _ in range(options.runs)])


if __name__ == "__main__":
    main()
