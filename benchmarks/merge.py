"""How well the merge groups labelled findings, and how quickly it copes with very many.

python benchmarks/merge.py [FOLDER ...] [--per-issue 3] [--draws 5] [--findings 10000]

A folder holds one JSON Lines file for each audit. A row has `id`, `title`, `description`, `severity`, `locations`
and `group`; rows of one group are one issue.
"""

import argparse
import json
import random
import time
from collections import Counter, defaultdict
from math import comb
from pathlib import Path
from statistics import mean

from laneaudit import Finding, Location, merge_findings
from laneaudit.findings.merge import doubtful_pairs


def read_issues(file):
    issues = defaultdict(list)
    for row in map(json.loads, file.read_bytes().splitlines()):
        locations = [
            Location(path=at["path"], start_line=max(1, at["start_line"]), end_line=max(1, at["end_line"]))
            for at in row["locations"]
            if at["start_line"] is not None
        ]
        text = {name: row[name] for name in ("id", "title", "description")}
        severity = row["severity"] if row["severity"] in ("high", "medium", "low") else "medium"
        issues[row["group"]].append(Finding(**text, severity=severity, locations=locations))
    return issues


def score(merged, issue_of):
    """Pairwise precision, recall and F1, and the share of issues that are the majority of no merged finding."""
    groups = [Counter(issue_of[member.id] for member in (one, *one.duplicates)) for one in merged]
    issues = sum(groups, Counter())
    right = sum(comb(count, 2) for group in groups for count in group.values())
    joined = sum(comb(group.total(), 2) for group in groups)
    true = sum(comb(count, 2) for count in issues.values())
    kept = {group.most_common(1)[0][0] for group in groups}
    return (
        right / joined if joined else 1,
        right / max(1, true),
        2 * right / max(1, joined + true),
        1 - len(kept) / len(issues),
    )


def quality(folder, per_issue, draws):
    alone, judged, asked = [], [], []
    for file in sorted(folder.glob("*.jsonl")):
        issues = read_issues(file)
        issue_of = {finding.id: name for name, issue in issues.items() for finding in issue}
        for draw in map(random.Random, range(draws)):
            findings = [one for issue in issues.values() for one in draw.sample(issue, min(per_issue, len(issue)))]
            merged = merge_findings(findings)
            pairs = doubtful_pairs(merged)
            same = [(a, b) for a, b in pairs if issue_of[a.id] == issue_of[b.id]]
            alone.append(score(merged, issue_of))
            judged.append(score(merge_findings(findings, same), issue_of))
            asked.append(len(pairs) / len(findings))
    print(f"{folder.name}, at most {per_issue} findings an issue")
    for name, scores in (("no model", alone), ("a simulated judge that is never wrong", judged)):
        precision, recall, f1, lost = map(mean, zip(*scores, strict=True))
        print(f"  precision {precision:.3f}  recall {recall:.3f}  F1 {f1:.3f}  lost {lost:.1%}  with {name}")
    print(f"  {mean(asked):.2f} pairs judged for each finding")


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


def speed(count):
    shapes = {
        "many files, 3 reports a flaw": (count // 3, lambda flaw: [(f"{flaw % 500}.py", 1 + flaw)]),
        "one file, 3 reports a flaw": (count // 3, lambda flaw: [("a.py", 1 + flaw)]),
        "4 locations each": (count // 3, lambda flaw: [(f"{file}.py", 1 + flaw) for file in range(4)]),
        "no locations": (count // 3, lambda flaw: []),
        "one line, all different": (count, lambda flaw: [("a.py", 1)]),
        "one flaw, no CWE": (1, lambda flaw: [("a.py", 1)]),
    }
    inputs = {name: synthetic(count, flaws, place) for name, (flaws, place) in shapes.items()}
    reworded = inputs["one flaw, no CWE"]
    inputs["one flaw, one CWE"] = [finding.model_copy(update={"cwe": "CWE-89"}) for finding in reworded]
    inputs["identical"] = reworded[:1] * count
    print(f"{count:,} synthetic findings, CPU seconds")
    for name, findings in inputs.items():
        start = time.process_time()
        merged = merge_findings(findings)
        middle = time.process_time()
        doubtful_pairs(merged)
        print(
            f"  {name:30} merge {middle - start:5.2f}  doubts {time.process_time() - middle:5.2f}  {len(merged):,} left"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--per-issue", type=int, default=3)
    parser.add_argument("--draws", type=int, default=5, help="how many random samples of each audit")
    parser.add_argument("--findings", type=int, default=10_000, help="how many to time; 0 for none")
    options = parser.parse_args()
    for folder in options.folders:
        quality(folder, options.per_issue, options.draws)
    if options.findings:
        speed(options.findings)


if __name__ == "__main__":
    main()
