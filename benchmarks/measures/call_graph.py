"""Precision and recall of the call graph against a compiler's or a tracer's.

`call_graph/NAME.json` is the oracle of the checkout `call_graph/NAME`, with paths relative to it:

    defs        [{file, name, line, end_line, optional first_line}]
    edges       [{caller_file, caller_name, caller_line, callee_file, callee_name, callee_line, kind}]
    unresolved  [[file, the caller's line, the name called]], where the oracle itself had no answer

Distinct pairs of functions are counted, and only plain calls: no constructors, modifiers or operators.
"""

import json
from collections import defaultdict

from laneaudit.codebase.index import build_index
from laneaudit.codebase.repository import take_snapshot

from ..harness.inputs import Inputs
from ..harness.result import Result, table

ENDS = {"caller_file": "app.py", "caller_name": "a", "caller_line": 1, "callee_file": "app.py", "callee_name": "b"}
TOY = {
    "call_graph/calls/app.py": "def a(): b()\ndef b(): pass\n",
    "call_graph/calls.json": {
        "defs": [{"file": "app.py", "name": name, "line": n, "end_line": n} for n, name in enumerate("ab", 1)],
        "edges": [ENDS | {"callee_line": 2, "kind": "call"}],
        "unresolved": [],
    },
}


def measure(inputs: Inputs, quick: bool) -> Result:
    if quick:
        inputs.write(TOY)
    rows = []
    for oracle, root in inputs.labelled("call_graph"):
        calls, *rates = compare(json.loads(oracle.read_bytes()), build_index(take_snapshot(root)))
        rows.append([root.name, f"{calls:,}", *(f"{rate:.3f}" for rate in rates)])
    return Result(table=table(["Package and oracle", "Calls", "Precision", "Recall", "Recall with `possible`"], rows))


def pairs_in(oracle, edges):
    """Our edges in the oracle's terms. Those from or to something that it does not list are dropped."""
    spans = defaultdict(list)
    for known in oracle["defs"]:
        spans[known["file"], known["name"]].append(known)

    def translated(ours):
        around = spans[ours.path, ours.name]
        lines = [d["line"] for d in around if d.get("first_line", d["line"]) <= ours.line <= d["end_line"]]
        return lines and (ours.path, ours.name, max(lines))

    ends = ((translated(e.caller), translated(e.callee)) for e in edges if e.callee.kind != "constructor")
    return {(caller, callee) for caller, callee in ends if caller and callee}


def compare(oracle, index):
    calls, others = set(), set()
    for edge in oracle["edges"]:
        pair = tuple((edge[f"{end}_file"], edge[f"{end}_name"], edge[f"{end}_line"]) for end in ("caller", "callee"))
        (calls if edge["kind"] == "call" else others).add(pair)
    unanswered = set(map(tuple, oracle["unresolved"]))
    resolved = pairs_in(oracle, [edge for edge in index.edges if edge.certainty == "resolved"])
    wrong = [(a, b) for a, b in resolved - calls - others if (a[0], a[2], b[1]) not in unanswered]
    right = len(resolved & calls)
    reached = len(pairs_in(oracle, index.edges) & calls)
    return len(calls), right / max(1, right + len(wrong)), right / len(calls), reached / len(calls)
