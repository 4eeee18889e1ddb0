"""How early the plan reads published flaws, and whether the index has a path to them from an entry point.

`reach/NAME.json` describes the release that is unpacked in `reach/NAME`, with paths relative to it:

    findings  [{id, places: [{path, start_line, end_line}]}]

A flaw stands at the first of its places, so a random order reads a quarter of the flaws in the first quarter of the
lines. It has a path if resolved calls lead from an entry point to any of its places. Only flaws in a function that no
browser runs are counted for that. None of the releases' code is run.
"""

import json
import re

import anyio

from laneaudit import build_index, plan_audit, take_snapshot
from laneaudit.tools.toolbelt.lookup import is_product

from ..harness.inputs import Inputs
from ..harness.result import Result, table

BROWSER = re.compile(r"\.([jt]sx|vue|svelte)$|(^|/)(static|assets|public)/")
SHARES = {"Read in the first tenth of the plan's lines": 0.1, "In the first quarter": 0.25, "In the first half": 0.5}
TOY = {
    "reach/sums/app.py": "def total(x): return eval(x)\n@app.route('/')\ndef home(): return total(request.data)\n",
    "reach/sums.json": {"findings": [{"places": [{"path": "app.py", "start_line": 1, "end_line": 1}]}]},
}


def measure(inputs: Inputs, quick: bool) -> Result:
    if quick:
        inputs.write(TOY)
    shares, paths = [], []
    for file, root in inputs.labelled("reach"):
        order = anyio.run(plan_audit, root).reading_order
        index = build_index(snapshot := take_snapshot(root))
        for flaw in json.loads(file.read_bytes())["findings"]:
            shares.append(share_before(flaw["places"][0], order))
            paths.append(path_to(flaw["places"], snapshot, index))
    rows = {name: [share <= limit for share in shares] for name, limit in SHARES.items()} | {
        "Server-side, with a resolved path from an entry point": [path == "resolved" for path in paths if path],
        "With a resolved or a possible path": [path != "none" for path in paths if path],
    }
    return Result(
        table=table(["Measure", "Flaws"], ([name, f"{sum(its)} of {len(its)}"] for name, its in rows.items()))
    )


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
