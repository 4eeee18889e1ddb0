"""One accepted finding, and whether another is the same flaw."""

import re
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, StringConstraints

from ...codebase.workspace import Workspace
from ...common.lines import Lines
from ...common.records import Spec
from ...findings import Finding
from ...findings.merge.weakness import Kinship, kinship
from ...findings.merge.wording import cosine, terms, vectors

SAME_TITLE = 0.5
"""The cosine from which two titles describe one flaw, whatever their CWEs say."""
SAME_CODE = 1 / 3
"""How much of the longer quote must be shared, when neither the CWEs nor the titles speak for a match."""


class Entry(Spec):
    """An accepted finding. One that has only an id matches only that id."""

    id: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    reason: str = ""
    title: str = ""
    cwe: str = ""
    path: str = ""
    function: str = ""
    line: int = 0
    """Only to choose among identical lines."""
    quote: str = ""
    anchored: bool = False
    """Its function, or else its file, is still there, so the same code elsewhere is a copy and not a move."""
    added: list[Lines] = Field(default_factory=list)
    """Lines that the audited change added, if its code still stands outside them. A finding there is a copy."""

    @classmethod
    def of(cls, finding: Finding) -> Self:
        entry = cls(id=finding.id or "?", title=finding.title, cwe=finding.cwe or "")
        if not finding.locations:
            return entry
        at = finding.locations[0]
        quote = "\n".join(line.strip() for line in (at.quote or "").split("\n"))
        return entry.model_copy(
            update={"path": at.path, "function": at.function or "", "line": at.start_line, "quote": quote}
        )

    @cached_property
    def code(self) -> list[str]:
        """The quoted lines that say something, without white space."""
        return _code(self.quote.split("\n"))

    @property
    def name(self) -> str:
        """The function's own name, which outlasts a rename of its file or class."""
        return self.function.rpartition(".")[2]

    def anchor(self, workspace: Workspace) -> Self:
        source = workspace.snapshot.get(self.path)
        if not source:
            return self
        functions = {"", *(definition.qualified for definition in workspace.index.definitions(self.path))}
        added = []
        if change := workspace.snapshot.changes.get(self.path):
            new = {number for lines in change.added for number in range(lines.start, lines.end + 1)}
            unchanged = _code([line for number, line in enumerate(source.lines, 1) if number not in new])
            added = change.added if "".join(self.code) in "".join(unchanged) else []
        return self.model_copy(update={"anchored": self.function in functions, "added": added})

    def fit(self, found: Self) -> float:
        """How well `found` fits as this flaw reported again: 0 if it is another one."""
        if not self.code or not found.code:
            return 1 if self.id == found.id else 0
        shared = _shared_code(self.code, found.code)
        if not shared or not self._may_be_at(found):
            return 0
        # Titles name the function whatever they say about it.
        place = terms(f"{self.function} {found.function}")
        titles = [terms(self.title), terms(found.title)]
        for title in titles:
            for term in place:
                del title[term]
        wording, kin = cosine(*vectors(titles)), kinship(self.cwe, found.cwe)
        same = kin is Kinship.RELATED or wording >= SAME_TITLE or (kin is Kinship.UNKNOWN and shared >= SAME_CODE)
        return shared + wording + (kin is Kinship.RELATED) if same else 0

    def _may_be_at(self, found: Self) -> bool:
        if found.path != self.path:
            return not self.anchored and found.name == self.name
        if found.function == self.function:
            return self.code != found.code or not any(lines.start <= found.line <= lines.end for lines in self.added)
        # A range that starts a little earlier can start outside the function.
        outer, inner = sorted((self.function, found.function), key=len)
        return not self.anchored or (self.code != found.code and (not outer or inner.startswith(f"{outer}.")))


def _code(lines: list[str]) -> list[str]:
    return ["".join(line.split()) for line in lines if re.search(r"\w", line)]


def _shared_code(a: list[str], b: list[str]) -> float:
    """The share of the longer quote that is common, if the two could be overlapping ranges of one text."""

    def overlaps(first: list[str], second: list[str]) -> list[int]:
        head = "".join(second)
        tails = ("".join(first[start:]) for start in range(len(first)))
        return [min(len(tail), len(head)) for tail in tails if tail.startswith(head) or head.startswith(tail)]

    return max([0, *overlaps(a, b), *overlaps(b, a)]) / max(sum(map(len, a)), sum(map(len, b)))
