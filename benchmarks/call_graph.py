"""Precision and recall of the call graph against a compiler's or a tracer's.

    python benchmarks/call_graph.py ORACLE ROOT [ORACLE ROOT]...

An oracle is JSON, gzipped or not, with paths relative to its ROOT:

    defs        [{file, name, line, end_line, optional first_line}]
    edges       [{caller_file, caller_name, caller_line, callee_file, callee_name, callee_line, kind}]
    unresolved  [[file, the caller's line, the name called]], where the oracle itself had no answer

Distinct pairs of functions are counted, and only plain calls: no constructors, modifiers or operators.
"""

import argparse
import gzip
import json
from collections import defaultdict
from pathlib import Path

from laneaudit.codebase.index import build_index
from laneaudit.codebase.repository import take_snapshot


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


def measure(oracle, index):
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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, metavar="ORACLE ROOT")
    paths = parser.parse_args().paths
    print(f"{'oracle':45} {'calls':>6} {'precision':>9} {'recall':>7} {'with possible':>14}")
    for file, root in zip(paths[::2], paths[1::2], strict=True):
        oracle = json.loads(gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes())
        calls, precision, recall, reached = measure(oracle, build_index(take_snapshot(root)))
        print(f"{file.name:45} {calls:6} {precision:9.3f} {recall:7.3f} {reached:14.3f}")


if __name__ == "__main__":
    main()
