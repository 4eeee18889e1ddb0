"""What findings claim, in a form that can be compared, and which of them are worth comparing."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from ...common.lines import Lines
from .. import Finding
from .wording import Vector, terms, vectors

Pair = tuple[int, int]

MAX_TEXT_CHARS = 1_500
MAX_PLACES = 12
KEY_TERMS = 6
PAIR_BUDGET = 30_000
"""Roughly how many pairs each way of finding neighbours may propose. It binds only above some hundred findings."""


class Claim(NamedTuple):
    """What a finding says, without who said it or how it was rated. Equal claims are one flaw."""

    places: tuple[Lines, ...]
    function: str
    title: str
    description: str
    cwe: str
    rule: str

    @classmethod
    def of(cls, finding: Finding) -> Self:
        places = tuple(Lines(at.path, *sorted((at.start_line, at.end_line))) for at in finding.locations[:MAX_PLACES])
        function = finding.locations[0].function if places else None
        return cls(places, function or "", finding.title, finding.description, finding.cwe or "", finding.rule)


def wordings(claims: Sequence[Claim]) -> list[Vector]:
    """The words of each claim. Its title counts twice, and the name of its function only restates its place."""
    texts = [terms(f"{claim.title} {claim.title} {claim.description}"[:MAX_TEXT_CHARS]) for claim in claims]
    for claim, text in zip(claims, texts, strict=True):
        for term in terms(claim.function):
            del text[term]
    return vectors(texts)


def meet(a: Lines, b: Lines, slack: int = 0) -> bool:
    return a.path == b.path and a.start <= b.end + slack and b.start <= a.end + slack


def neighbours(claims: Sequence[Claim], words: Sequence[Vector], slack: int = 0) -> set[Pair]:
    """Pairs of claims that lie within `slack` lines or share a telling word: a bounded number, however many do."""
    return {(a, b) if a < b else (b, a) for a, b in (*_by_place(claims, slack), *_by_word(words)) if a != b}


def _by_place(claims: Sequence[Claim], slack: int) -> Iterator[Pair]:
    places = sorted((place, number) for number, claim in enumerate(claims) for place in claim.places)
    reach = _reach(len(places))
    for position, (place, number) in enumerate(places, 1):
        for other_place, other in places[position : position + reach]:
            if not meet(place, other_place, slack):
                break
            yield number, other


def _by_word(words: Sequence[Vector]) -> Iterator[Pair]:
    users = defaultdict(list)
    for number, vector in enumerate(words):
        for term in heapq.nlargest(KEY_TERMS, vector, key=vector.__getitem__):
            users[term].append(number)
    reach = _reach(len(words) * KEY_TERMS)
    for numbers in users.values():
        for position, number in enumerate(numbers, 1):
            yield from ((number, other) for other in numbers[position : position + reach])


def _reach(entries: int) -> int:
    return max(1, PAIR_BUDGET // max(1, entries))
