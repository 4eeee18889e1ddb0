"""Showing a rule's repeated matches as one finding. A baseline still takes each by itself, so a new one shows."""

import tomllib
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache
from pathlib import Path

from ...findings import Finding


def with_repeats_joined(findings: Iterable[Finding]) -> list[Finding]:
    """In the same order. The first of each group leads it, with the others as its `duplicates`."""
    groups: defaultdict[Hashable, list[Finding]] = defaultdict(list)
    for number, finding in enumerate(findings):
        groups[_group(finding) or number].append(finding)
    return [lead.model_copy(update={"duplicates": rest}) if rest else lead for lead, *rest in groups.values()]


def with_repeats_apart(findings: Iterable[Finding]) -> list[Finding]:
    return [
        each
        for finding in findings
        for each in (
            [finding.model_copy(update={"duplicates": []}), *finding.duplicates] if finding.rule else [finding]
        )
    ]


def _group(finding: Finding) -> Hashable:
    if not finding.rule or finding.duplicates or finding.reopened or finding.fix:
        return None
    at = finding.locations[0]
    extents = {"function": at.function and (at.path, at.function), "file": at.path, "repository": "/"}
    extent = extents.get(_extents().get(finding.rule.partition("/")[2], ""))
    return extent and (finding.rule, finding.title, extent)


@cache
def _extents() -> dict[str, str]:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {rule: extent for extent, rules in listed.items() for rule in rules}
