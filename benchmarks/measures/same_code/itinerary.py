"""What each focus is to see. It is worked out from the code alone, the same for both sides."""

import random
import re
from typing import NamedTuple

from laneaudit.codebase.index import Definition
from laneaudit.codebase.workspace import Workspace
from laneaudit.common.lines import Lines

SUSPECTS_PER_SEARCH = 3
CALLEES_PER_SUSPECT = 3

APPLICATION = {
    "injection": [r"subprocess|\bsystem\(", r"\b(eval|exec|execute)\(", r"re\.compile\("],
    "access-control": [r"(?i)authenticat", r"(?i)permission|forbidden", r"(?i)\ballow"],
    "data-exposure": [r"(?i)password", r"(?i)secret", r"traceback"],
    "cryptography": [r"md5|sha1", r"random", r"(?i)verify"],
    "files-and-requests": [r"\bopen\(", r"path\.join|expanduser", r"urlparse|urlsplit"],
    "business-logic": [r"(?i)expire", r"(?i)\blimit", r"(?i)retry|replay"],
    "memory-safety": [r"unpack", r"decompress", r"\.read\("],
    "configuration": [r"environ", r"(?i)insecure", r"(?i)cookie"],
}
CONTRACTS = {
    "reentrancy": [r"\.call\{|[tT]ransfer\(", r"nonReentrant"],
    "contract-access": [r"onlyOwner", r"msg\.sender"],
    "arithmetic": [r"\) / |mulDiv", r"unchecked|uint\d+\("],
    "oracles": [r"(?i)price", r"block\.(timestamp|number)"],
    "signatures": [r"keccak256", r"(?i)approv"],
    "business-logic": [r"(?i)fee", r"(?i)withdraw|claim"],
    "tokens": [r"(?i)mint", r"(?i)burn"],
    "denial-of-service": [r"for \(", r"(?i)pause"],
}


class Leg(NamedTuple):
    """One search, and what it leads to."""

    pattern: str
    suspects: list[Definition]
    """Functions with a match. The lane sees each one's source, and searches for its callers."""
    callees: list[Definition]
    """Functions that those call. The lane sees each one's source."""


class Itinerary(NamedTuple):
    first: list[Lines]
    """What the lane sees before any search."""
    legs: list[Leg]

    @property
    def sights(self) -> list[Lines]:
        return [*self.first, *(extent(each) for leg in self.legs for each in (*leg.suspects, *leg.callees))]


def extent(function: Definition) -> Lines:
    return Lines(function.path, function.start_line, function.end_line)


def itineraries(workspace: Workspace, *, contest: bool) -> dict[str, Itinerary]:
    """In a contest, each focus begins by reading the whole scope."""
    scope = workspace.snapshot.in_scope
    first = [Lines(file.path, 1, file.line_count) for file in scope if file.line_count] if contest else []
    return {
        focus: Itinerary(first, [_leg(workspace, pattern) for pattern in patterns])
        for focus, patterns in (CONTRACTS if contest else APPLICATION).items()
    }


def _leg(workspace: Workspace, pattern: str) -> Leg:
    index, scope = workspace.index, {source.path: source for source in workspace.snapshot.in_scope}
    around = (
        index.enclosing(path, number)
        for path, source in scope.items()
        for number, line in enumerate(source.lines, 1)
        if re.search(pattern, line)
    )
    matching = [each for each in dict.fromkeys(around) if each and each.is_function]
    suspects = random.Random(pattern).sample(matching, min(SUSPECTS_PER_SEARCH, len(matching)))

    def called_by(suspect: Definition) -> list[Definition]:
        resolved = dict.fromkeys(edge.callee for edge in index.callees(suspect) if edge.certainty == "resolved")
        return [callee for callee in resolved if callee.is_function and callee.path in scope][:CALLEES_PER_SUSPECT]

    return Leg(pattern, suspects, list(dict.fromkeys(callee for each in suspects for callee in called_by(each))))
