"""How alike two texts are in their words."""

import math
import re
import sys
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

Vector = dict[str, float]

STEM_LETTERS = 6
"""Words are cut to this length, so that "validate" meets "validation" without a dictionary."""
RAREST = 50
"""No word counts as rarer than one in this many texts, or in a large audit one odd word would outweigh the rest."""

_WORD = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")


def terms(text: str) -> Counter[str]:
    """Count the stems of `text`. An identifier counts whole and by its parts, so `maxDebt` meets "max debt"."""
    return Counter(chain.from_iterable(map(_terms_of, _WORD.findall(text))))


def vectors(texts: Sequence[Counter[str]]) -> list[Vector]:
    """TF-IDF vectors, with rarity judged among `texts`. Each is scaled to unit length, then keeps only shared terms."""
    spread = Counter(chain.from_iterable(texts))
    # A handful of texts cannot show which words are common, but short words usually are.
    weights = {
        term: math.log(1 + min(len(texts) / count, RAREST)) * min(len(term), STEM_LETTERS)
        for term, count in spread.items()
    }

    def vector(text: Counter[str]) -> Vector:
        values = [weights[term] * (1 + math.log(count)) if count > 1 else weights[term] for term, count in text.items()]
        length = math.hypot(*values)
        return {term: value / length for term, value in zip(text, values, strict=True) if spread[term] > 1}

    return [vector(text) for text in texts]


def cosine(a: Vector, b: Vector) -> float:
    # An exact sum, because a set's order differs between processes and a resumed run must merge alike.
    return math.fsum([a[term] * b[term] for term in a.keys() & b.keys()])


@lru_cache(maxsize=1 << 15)
def _terms_of(word: str) -> tuple[str, ...]:
    parts = [part.lower() for part in _PART.findall(word)]
    stems = tuple(sys.intern(part[:STEM_LETTERS]) for part in parts)  # Interned keys compare faster.
    return (*stems, "".join(parts)) if len(parts) > 1 else stems
