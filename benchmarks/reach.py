"""How early the plan reads published flaws, and whether the index has a path to them from an entry point.

    python benchmarks/reach.py LABELS RELEASES

Each LABELS/NAME.json describes the release that is unpacked in RELEASES/NAME, with paths relative to it:

    findings  [{id, places: [{path, start_line, end_line}]}]

A flaw stands at the first of its places, so a random order reads a quarter of the flaws in the first quarter of the
lines. It has a path if resolved calls lead from an entry point to any of its places. Only flaws in a function that no
browser runs are counted for that. None of the releases' code is run.
"""

import argparse
import json
import re
from pathlib import Path
from statistics import median

import anyio

from laneaudit import build_index, plan_audit, take_snapshot
from laneaudit.tools.toolbelt.lookup import is_product

BROWSER = re.compile(r"\.([jt]sx|vue|svelte)$|(^|/)(static|assets|public)/")


def share_before(place, order):
    """Of the lines, the share that is read up to this place. A place that is never read stands last."""
    before = 0
    for lines in order:
        if lines.path == place["path"] and lines.start_line <= place["start_line"] <= lines.end_line:
            total = sum(lines.end_line - lines.start_line + 1 for lines in order)
            return (before + place["start_line"] - lines.start_line) / total
        before += lines.end_line - lines.start_line + 1
    return 1.0


def path_to(places, snapshot, index):
    functions = [
        function
        for place in places
        if not BROWSER.search(place["path"])
        for function in index.functions(place["path"])
        if function.start_line <= place["end_line"] and place["start_line"] <= function.end_line
    ]
    chains = index.chains_to(functions, lambda path: is_product(snapshot, path)).entered
    if not functions:
        return ""
    return "resolved" if any(chain.is_resolved for chain in chains) else "possible" if chains else "none"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("releases", type=Path)
    arguments = parser.parse_args()
    shares, paths = [], []
    for file in sorted(arguments.labels.glob("*.json")) or parser.error(f"{arguments.labels} holds no NAME.json"):
        root = arguments.releases / file.stem
        order = anyio.run(plan_audit, root).reading_order
        index = build_index(snapshot := take_snapshot(root))
        for flaw in json.loads(file.read_bytes())["findings"]:
            shares.append(share_before(flaw["places"][0], order))
            paths.append(path_to(flaw["places"], snapshot, index))
            print(f"{file.stem:26} {shares[-1]:4.0%} {paths[-1]:9} {flaw['places'][0]['path']}", flush=True)
    print(f"\n{len(shares)} flaws, at a median of {median(shares):.0%} of the lines")
    for limit in 0.1, 0.25, 0.5:
        print(f"in the first {limit:.0%}: {sum(share <= limit for share in shares)}")
    print(f"of {sum(map(bool, paths))} server-side, {paths.count('resolved')} have a resolved path", end="")
    print(f" and {paths.count('possible')} more a possible one")


if __name__ == "__main__":
    main()
