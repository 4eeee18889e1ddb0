"""Grouping findings by flaw, and putting each group under one of its members."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from .. import Finding
from .claims import Claim
from .likeness import SAME_FLAW, Likeness

SAMPLE = 3
"""How many members speak for a group when it is compared with another."""


def merge_findings(
    findings: Iterable[Finding], same: Iterable[tuple[Finding, Finding]] = (), *, by_wording: bool = True
) -> list[Finding]:
    """Merge the findings that one fix would cure, and return them most severe first.

    The most severe of a group leads it, with the others whole in its `duplicates` and all their `lanes`. Nothing
    is dropped, the order of arrival does not matter, ids need not be unique, and what was merged before stays
    merged. `same` names further pairs that are known to be one flaw. Without `by_wording`, only those and
    reports that say the very same are merged.
    """
    reports: dict[Claim, list[Finding]] = defaultdict(list)
    known = [(Claim.of(a), Claim.of(b)) for a, b in same]
    for finding in findings:
        lead = Claim.of(finding)
        for member in _members(finding):
            claim = Claim.of(member) if finding.duplicates else lead
            reports[claim].append(member)
            known.append((lead, claim))

    claims = sorted(reports)
    groups = _cluster(claims) if by_wording else _Groups(len(claims))
    numbers = {claim: number for number, claim in enumerate(claims)}
    for a, b in known:
        if a in numbers and b in numbers:
            groups.join(numbers[a], numbers[b])
    merged = [_combine([report for number in group for report in reports[claims[number]]]) for group in groups]
    return sorted(merged, key=lambda finding: (finding.severity.rank, Claim.of(finding)))


class _Groups:
    """A partition of the numbers below `size`."""

    def __init__(self, size: int) -> None:
        self.of = [[number] for number in range(size)]

    def join(self, a: int, b: int) -> None:
        larger, smaller = sorted((self.of[a], self.of[b]), key=len, reverse=True)
        if larger is not smaller:
            larger += smaller
            for number in smaller:
                self.of[number] = larger

    def __iter__(self) -> Iterator[list[int]]:
        return (group for number, group in enumerate(self.of) if group[0] == number)


def _cluster(claims: Sequence[Claim]) -> _Groups:
    """Average linkage, best pair first, so that one claim about two flaws cannot chain them together."""
    likeness, groups = Likeness(claims), _Groups(len(claims))

    @cache
    def linkage(ours: tuple[int, ...], theirs: tuple[int, ...]) -> float:
        return sum(likeness.score(a, b) for a in ours for b in theirs) / (len(ours) * len(theirs))

    queue = sorted((-score, a, b) for a, b in likeness.candidates if (score := likeness.score(a, b)) >= SAME_FLAW)
    while queue:
        priority, a, b = heapq.heappop(queue)
        if groups.of[a] is groups.of[b]:
            continue
        # Either group may have grown since this pair was queued.
        score = linkage(tuple(groups.of[a][:SAMPLE]), tuple(groups.of[b][:SAMPLE]))
        if score >= -priority:
            groups.join(a, b)
        elif score >= SAME_FLAW:
            heapq.heappush(queue, (-score, a, b))
    return groups


def _members(finding: Finding) -> Iterator[Finding]:
    yield finding.model_copy(update={"duplicates": []}) if finding.duplicates else finding
    for duplicate in finding.duplicates:
        yield from _members(duplicate)


def _combine(group: list[Finding]) -> Finding:
    if len(group) == 1:
        return group[0]
    lead, *duplicates = sorted(group, key=_precedence)
    lanes = sorted({lane for member in group for lane in member.lanes})
    return lead.model_copy(update={"duplicates": duplicates, "lanes": lanes})


def _precedence(finding: Finding) -> tuple[object, ...]:
    """The most severe first, then the fullest. The rest makes the order total; a verdict never changes the lead."""
    return (
        finding.severity.rank,
        not finding.locations,
        -len(finding.description + finding.attack_path + finding.impact + finding.recommendation),
        Claim.of(finding),
        finding.origin or (),
        repr(finding.model_dump(exclude={"lanes"})),
        -len(finding.lanes),
        finding.lanes,
    )
