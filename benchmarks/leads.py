"""How many leads the rules find, and the CPU time that it takes with an empty cache and with a full one.

python benchmarks/leads.py REPO [REPO ...]
"""

import argparse
import os
import tempfile
from pathlib import Path

from laneaudit.codebase.index import build_index
from laneaudit.codebase.leads import find_leads
from laneaudit.codebase.repository import take_snapshot


def timed(snapshot, index):
    """The leads, and the CPU seconds of this process and its parsers."""
    began = sum(os.times()[:4])
    return find_leads(snapshot, index), sum(os.times()[:4]) - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repos", type=Path, nargs="+")
    for repo in parser.parse_args().repos:
        with tempfile.TemporaryDirectory() as cache:
            os.environ["XDG_CACHE_HOME"] = cache
            snapshot = take_snapshot(repo)
            index = build_index(snapshot)
            leads, cold_s = timed(snapshot, index)
            _, warm_s = timed(snapshot, index)
        lines = sum(source.line_count for source in snapshot.in_scope)
        print(f"{snapshot.name}: {lines:,} lines, {len(leads)} leads, {cold_s:.2f} s cold, {warm_s:.2f} s warm")


if __name__ == "__main__":
    main()
