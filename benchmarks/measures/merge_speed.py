"""The CPU time to merge very many findings, and to pick the pairs for the judge."""

import random
import time

from laneaudit import Finding, Location, merge_findings
from laneaudit.findings.merge import doubtful_pairs

from ..harness.inputs import Inputs
from ..harness.result import Result, table


def measure(inputs: Inputs, quick: bool) -> Result:
    count = 60 if quick else 10_000
    shapes = {
        "many files, 3 reports a flaw": (count // 3, lambda flaw: [(f"{flaw % 500}.py", 1 + flaw)]),
        "one file, 3 reports a flaw": (count // 3, lambda flaw: [("a.py", 1 + flaw)]),
        "4 locations each": (count // 3, lambda flaw: [(f"{file}.py", 1 + flaw) for file in range(4)]),
        "no locations": (count // 3, lambda flaw: []),
        "one line, all different": (count, lambda flaw: [("a.py", 1)]),
        "one flaw, no CWE": (1, lambda flaw: [("a.py", 1)]),
    }
    sets = {name: synthetic(count, flaws, place) for name, (flaws, place) in shapes.items()}
    reworded = sets["one flaw, no CWE"]
    sets["one flaw, one CWE"] = [finding.model_copy(update={"cwe": "CWE-89"}) for finding in reworded]
    sets["identical"] = reworded[:1] * count
    rows = ([name, *timed(findings)] for name, findings in sets.items())
    return Result(table=table([f"{count:,} findings", "Merge", "Pairs for the judge", "Findings left"], rows))


def timed(findings: list[Finding]) -> list[str]:
    start = time.process_time()
    merged = merge_findings(findings)
    middle = time.process_time()
    doubtful_pairs(merged)
    return [f"{middle - start:.2f} s", f"{time.process_time() - middle:.2f} s", f"{len(merged):,}"]


def synthetic(count, flaws, place):
    """Reports of 110 words, with word frequencies as in prose. Those of one flaw have half their words in common."""
    draw = random.Random(0)
    vocabulary = ["".join(draw.choices("abcdefghijklmnop", k=draw.randint(3, 9))) for _ in range(20_000)]
    words = draw.choices(vocabulary, [1 / rank for rank in range(1, 20_001)], k=55 * (count + flaws))
    texts = [" ".join(words[start : start + 55]) for start in range(0, len(words), 55)]
    return [
        Finding(
            id=str(number),
            title=texts[number % flaws][:50],
            description=f"{texts[number % flaws]} {texts[flaws + number]}",
            severity="high",
            locations=[Location(path=path, start_line=line, end_line=line + 4) for path, line in place(number % flaws)],
        )
        for number in range(count)
    ]
