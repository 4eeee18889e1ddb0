"""Merge findings that one fix would cure."""

from collections.abc import Iterable, Sequence

from ...tools.findings import Finding


def merge_findings(findings: Iterable[Finding], same: Iterable[tuple[Finding, Finding]] = ()) -> list[Finding]:
    groups: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda f: (f.severity.rank, f.model_dump_json())):
        groups.setdefault(finding.id, []).append(finding)
    return [
        lead.model_copy(update={"duplicates": rest, "lanes": sorted({n for f in (lead, *rest) for n in f.lanes})})
        for lead, *rest in groups.values()
    ]


def doubtful_pairs(merged: Sequence[Finding]) -> list[tuple[Finding, Finding]]:
    return []
