"""How well the merge groups labelled findings.

A set is a folder in `merge/`, with one JSON Lines file for each audit. A row has `id`, `title`, `description`,
`severity`, `locations` and `group`; rows of one group are one issue.
"""

import json
import random
from collections import Counter, defaultdict
from math import comb
from statistics import mean

from laneaudit import Finding, Location, merge_findings
from laneaudit.findings.merge import doubtful_pairs

from ..harness.inputs import Inputs
from ..harness.result import Result, table


def measure(inputs: Inputs, quick: bool) -> Result:
    if quick:
        inputs.write({"merge/toy/audit.jsonl": "\n".join(json.dumps(toy_report(number)) for number in range(4))})
    rows = [row(folder, most, 1 if quick else 30) for folder in inputs.matching("merge/*/") for most in (3, 8)]
    headings = ["Findings", "Precision", "F1", "Lost", "F1 after a simulated judge that is never wrong"]
    return Result(table=table(headings, rows))


def toy_report(number: int) -> dict[str, object]:
    group = ("query", "refund")[number % 2]
    words = {"title": f"Unchecked {group}", "description": f"The {group} is trusted.", "severity": "high"}
    return words | {"id": str(number), "group": group, "locations": [{"path": group, "start_line": 1, "end_line": 2}]}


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


def row(folder, per_issue, draws):
    alone, judged = [], []
    for file in sorted(folder.glob("*.jsonl")):
        issues = read_issues(file)
        issue_of = {finding.id: name for name, issue in issues.items() for finding in issue}
        for draw in map(random.Random, range(draws)):
            findings = [one for issue in issues.values() for one in draw.sample(issue, min(per_issue, len(issue)))]
            merged = merge_findings(findings)
            same = [(a, b) for a, b in doubtful_pairs(merged) if issue_of[a.id] == issue_of[b.id]]
            alone.append(score(merged, issue_of))
            judged.append(score(merge_findings(findings, same), issue_of))
    precision, _, f1, lost = map(mean, zip(*alone, strict=True))
    judged_f1 = mean(f1 for _, _, f1, _ in judged)
    return [
        f"{folder.name}, up to {per_issue} an issue",
        f"{precision:.2f}",
        f"{f1:.2f}",
        f"{lost:.1%}",
        f"{judged_f1:.2f}",
    ]
