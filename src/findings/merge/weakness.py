"""Whether two CWE ids could name the same flaw. Reviewers often pick a parent, a child or a sibling."""

import re
from enum import Enum, auto
from functools import lru_cache

_FAMILIES = {
    "command injection": (77, 78, 88),
    "query injection": (89, 564, 943),
    "code injection": (94, 95, 96, 917, 1336),
    "cross-site scripting": (79, 80, 83, 116),
    "header injection": (93, 113),
    "path traversal": (22, 23, 35, 36, 73),
    "XML entities": (611, 776, 827),
    "authentication": (287, 288, 290, 306, 1390),
    "authorisation": (266, 269, 284, 285, 306, 425, 639, 862, 863),
    "hard-coded secrets": (259, 321, 547, 798, 1392),
    "exposure": (200, 201, 209, 213, 215, 359, 497, 532),
    "debug features": (11, 215, 489),
    "unprotected storage": (256, 257, 311, 312, 522),
    "weak algorithms": (326, 327, 328, 759, 760, 916),
    "randomness": (330, 331, 335, 337, 338, 340),
    "certificates": (295, 297),
    "authenticity": (294, 345, 347),
    "races": (362, 366, 367),
    "unbounded work": (400, 405, 407, 409, 770, 789, 834, 1333),
    "buffer bounds": (119, 120, 121, 122, 125, 131, 787, 788, 805),
    "lifetimes": (415, 416, 672, 825),
    "integer range": (190, 191, 197, 680, 681),
    "unchecked results": (252, 253, 391, 754),
    "file permissions": (276, 732),
}
_BROAD = {16, 20, 74, 664, 670, 682, 691, 693, 697, 703, 707, 710, 840, 841}
"""Classes so wide that sharing one, or not, says little."""


class Kinship(Enum):
    RELATED = auto()
    UNKNOWN = auto()
    UNRELATED = auto()


@lru_cache(maxsize=1 << 12)
def kinship(a: str | None, b: str | None) -> Kinship:
    first, second = _number(a), _number(b)
    if not first or not second or {first, second} & _BROAD:
        return Kinship.UNKNOWN
    if first == second or any(first in family and second in family for family in _FAMILIES.values()):
        return Kinship.RELATED
    return Kinship.UNRELATED


def _number(cwe: str | None) -> int | None:
    return int(found[0]) if (found := re.search(r"\d{1,6}", cwe or "")) else None
