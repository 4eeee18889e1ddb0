"""The evidence that two claims are one flaw. docs/performance.md says how the constants were chosen."""

import math
from collections.abc import Sequence

from ...common.lines import Lines
from .claims import Claim, Pair, meet, neighbours, wordings
from .weakness import Kinship, kinship
from .wording import cosine

SAME_FLAW = 0.266
"""The score from which claims merge. A score is the cosine of their wording, adjusted by what follows."""
SHARED_PLACES = 0.07
SHARED_WEAKNESS = 0.2
OTHER_WEAKNESS = -0.5
MAX_CROWDING = 0.12
CROWD = slice(2, 6)
"""Which of the claims on the same lines, most alike first, are the crowd. The nearest are likely true duplicates."""


class Likeness:
    """Scores pairs of claims, by their position in `claims`."""

    def __init__(self, claims: Sequence[Claim]) -> None:
        self._claims = claims
        self._words = wordings(claims)
        self._cosines: dict[Pair, float] = {}
        self.candidates: list[Pair] = []
        """The pairs that might be one flaw."""
        alike: list[list[float]] = [[] for _ in claims]
        for a, b in neighbours(claims, self._words):
            if shared := _shared_places(claims[a], claims[b]):
                alike[a].append(self._cosine(a, b))
                alike[b].append(self._cosine(a, b))
            if shared != 0:
                self.candidates.append((a, b))
        # Where many claims about the same code sound alike, sounding alike proves less.
        self._crowding = [sum(sorted(each, reverse=True)[CROWD]) / (CROWD.stop - CROWD.start) for each in alike]

    def score(self, a: int, b: int) -> float:
        """Minus infinity for claims that must stay apart, however like a third one they both are."""
        first, second = self._claims[a], self._claims[b]
        # The matches of rules are worded from templates, so their likeness proves nothing.
        if (first.rule and second.rule) or _need_two_fixes(first, second):
            return -math.inf
        shared = _shared_places(first, second)
        if shared == 0:
            return 0
        crowding = min(MAX_CROWDING, (self._crowding[a] + self._crowding[b]) / 2)
        return self._cosine(a, b) + SHARED_PLACES * (shared or 0) + _weakness(first, second) - crowding

    def _cosine(self, a: int, b: int) -> float:
        if (a, b) not in self._cosines:
            self._cosines[a, b] = cosine(self._words[a], self._words[b])
        return self._cosines[a, b]


def _need_two_fixes(a: Claim, b: Claim) -> bool:
    """The same mistake made twice, or mistakes in two functions, even if they name the same related code."""
    if not a.places or not b.places or meet(a.places[0], b.places[0]):
        return False
    return a.title.casefold() == b.title.casefold() or bool(a.function and b.function and a.function != b.function)


def _shared_places(a: Claim, b: Claim) -> float | None:
    """The share of their places that the other names too, or None if one names no place."""
    if not a.places or not b.places:
        return None
    met = [(ours, theirs) for ours in a.places for theirs in b.places if meet(ours, theirs)]
    if not met:
        return 0
    return (len({ours for ours, _ in met}) / len(a.places) + len({theirs for _, theirs in met}) / len(b.places)) / 2


def _weakness(a: Claim, b: Claim) -> float:
    match kinship(a.cwe, b.cwe):
        case Kinship.UNRELATED:
            return OTHER_WEAKNESS
        case Kinship.RELATED if a.places and b.places:
            return SHARED_WEAKNESS * _overlap(a.places[0], b.places[0])
        case _:
            return 0


def _overlap(a: Lines, b: Lines) -> float:
    common = min(a.end, b.end) - max(a.start, b.start) + 1 if meet(a, b) else 0
    return common / (a.size + b.size - common)
