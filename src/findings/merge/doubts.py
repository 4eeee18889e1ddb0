"""The pairs that the merge left apart but that a judge might join."""

from collections import Counter
from collections.abc import Sequence

from .. import Finding
from .claims import Claim, meet, neighbours, wordings
from .wording import cosine

MAX_PAIRS = 200
PAIRS_PER_FINDING = 3
NEARBY_LINES = 10
NEARBY = 0.2
"""What being near each other adds to the cosine of two findings' wording."""
DOUBTFUL = 0.25


def doubtful_pairs(merged: Sequence[Finding]) -> list[tuple[Finding, Finding]]:
    """Near neighbours among merged findings, most likely to be one flaw first. Pass those that are back as `same`."""
    findings = sorted(merged, key=Claim.of)
    claims = [Claim.of(finding) for finding in findings]
    words = wordings(claims)
    doubts = [
        (-doubt, a, b)
        for a, b in neighbours(claims, words, NEARBY_LINES)
        if (doubt := _doubt(claims[a], claims[b], cosine(words[a], words[b]))) >= DOUBTFUL
    ]
    pairs = []
    asked: Counter[int] = Counter()
    for _, a, b in sorted(doubts):
        if max(asked[a], asked[b]) < PAIRS_PER_FINDING:
            asked.update((a, b))
            pairs.append((findings[a], findings[b]))
    return pairs[:MAX_PAIRS]


def _doubt(a: Claim, b: Claim, wording: float) -> float:
    if any(meet(ours, theirs, NEARBY_LINES) for ours in a.places for theirs in b.places):
        return wording + NEARBY
    if a.places and b.places:
        return min(wording, DOUBTFUL + wording / 10)
    return wording
