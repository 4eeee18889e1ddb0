"""A flaw as one audit saw it: whether another audit's is the same one, and what has changed about it."""

import glob
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, StringConstraints

from ...codebase.secrets import MASK, Redactor, is_masked_id, shared_id
from ...common.lines import Lines
from ...common.records import Spec
from ...findings import Finding, Fingerprint, Severity
from ...findings.finding import WITHHELD
from ...findings.merge.weakness import Kinship, kinship
from ...findings.merge.wording import cosine, terms, vectors

SAME_TITLE = 0.5
"""The cosine from which two titles describe one flaw, whatever their CWEs say."""
SAME_CODE = 1 / 3
"""How much of the longer quote must be shared, when neither the CWEs nor the titles speak for a match."""

_ASSIGNED = re.compile(r"^[^=(\n]{0,80}?\b(\w+) ?[+.:]?=(?!=)", re.MULTILINE)
_CHANGES = {
    "code": "Its code has changed.",
    "guards": "Its guards, or the ways to reach it, have changed.",
    "callers": "Code that calls it has changed.",
    "callees": "Code that it calls has changed.",
}


class Sighting(Spec):
    """One that has only an id matches only that id."""

    id: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    title: str = ""
    severity: Severity | None = None
    cwe: str = ""
    path: str = ""
    function: str = ""
    line: int = 0
    """Only to choose among identical lines."""
    quote: str = ""
    fingerprint: Fingerprint | None = None

    # How it stands in the source under audit, as `anchor` finds it.
    anchored: bool = False
    """Its function, or else its file, is still there, so the same code elsewhere is a copy and not a move."""
    added: list[Lines] = Field(default_factory=list)
    """Lines that the audited change added, if its code still stands outside them. A finding there is a copy."""
    gone: bool = False
    """The quoted code is no longer there, and has not moved."""
    touched: bool = False
    """The audited change edits its function. Without a fingerprint, that is all that is known of a change."""
    rewritten: bool = False
    """The audited change may put another secret behind one of its masks."""

    @classmethod
    def of(cls, finding: Finding) -> Self:
        """Its fingerprint covers the reports that were merged into it too."""
        said = cls(id=finding.id or "?", title=finding.title, severity=finding.severity, cwe=finding.cwe or "")
        if not finding.locations:
            return said
        at = finding.locations[0]
        prints = [report.fingerprint for report in (finding, *finding.duplicates) if report.fingerprint]
        place = {"path": at.path, "function": at.function or "", "line": at.start_line}
        quote = "\n".join(line.strip() for line in (at.quote or "").split("\n"))
        fingerprint = Fingerprint.joined(prints) if prints else None
        return said.model_copy(update=place | {"quote": quote, "fingerprint": fingerprint})

    @cached_property
    def code(self) -> list[str]:
        """With its secrets masked, so that a quote that holds a password matches one that does not."""
        return code_of(Redactor.quote(self.quote, self.cwe, self.title).split("\n"))

    @cached_property
    def shared_id(self) -> str:
        """What a report calls it."""
        return shared_id(self.id, self.path, self.function, self.cwe, Redactor.quote(self.quote, self.cwe, self.title))

    @property
    def name(self) -> str:
        """The function's own name, which outlasts a rename of its file or class."""
        return self.function.rpartition(".")[2]

    @property
    def home(self) -> tuple[str, str]:
        return self.path, self.function

    @property
    def position(self) -> tuple[str, int]:
        return self.path, self.line

    def changes(self, now: "Sighting") -> list[str]:
        """A sentence for each way in which this flaw is no longer as it was seen."""
        if self.fingerprint and now.fingerprint:
            changed = now.fingerprint.changes_since(self.fingerprint)
        else:
            changed = ["code"] if self.touched or self.gone else []
        if not changed and self._hides_another_secret_than(now):
            changed = ["code"]
        sentences = [_CHANGES[part] for part in changed]
        if self.severity and now.severity and now.severity.rank < self.severity.rank:
            sentences.append(f"It was {self.severity}, and is now {now.severity}.")
        return sentences

    def fit(self, found: "Sighting") -> float:
        """How well `found` fits as this flaw reported again: 0 if it is another one."""
        if not self.code or not found.code:
            return 1 if self.id in (found.id, found.shared_id) else 0
        masked = MASK in self.quote and self.home == found.home and fits_mask("".join(self.code), "".join(found.code))
        shared = 1 if masked else _shared_code(self.code, found.code)
        if not (self._may_be_at(found) if shared else self._may_be_quoted_as(found)):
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

    def _hides_another_secret_than(self, now: "Sighting") -> bool:
        """What no seal can tell, the audited change may, or an id that release 0.1.0 made of the real lines."""
        if self.fingerprint and now.fingerprint:
            if now.fingerprint.seals_known_to(self.fingerprint):
                return False
            if WITHHELD in self.fingerprint.code and (self.gone or (self.touched and self.function)):
                return True
        if self.rewritten or is_masked_id(self.id) or is_masked_id(now.id):
            return self.rewritten
        alike = (self.home, self.cwe, self.code) == (now.home, now.cwe, now.code)
        return alike and MASK in "".join(self.code) and self.id.partition("-")[0] != now.id.partition("-")[0]

    def _may_be_quoted_as(self, found: "Sighting") -> bool:
        """With no line in common: its lines were rewritten, or one quote builds the value that the other uses."""
        if found.home != self.home:
            return False
        if self.gone:
            return bool(self.function)
        return bool(self.fingerprint) and (_feeds(self.quote, found.quote) or _feeds(found.quote, self.quote))

    def _may_be_at(self, found: "Sighting") -> bool:
        if found.path != self.path:
            return not self.anchored and found.name == self.name
        if found.function == self.function:
            return self.code != found.code or not any(lines.start <= found.line <= lines.end for lines in self.added)
        # A range that starts a little earlier can start outside the function.
        outer, inner = sorted((self.function, found.function), key=len)
        return not self.anchored or (self.code != found.code and (not outer or inner.startswith(f"{outer}.")))


def code_of(lines: Iterable[str]) -> list[str]:
    """The lines that say something, without white space."""
    return ["".join(line.split()) for line in lines if re.search(r"\w", line)]


def fits_mask(masked: str, text: str) -> bool:
    """Whether `text` is `masked` with something in the place of each mask."""
    return fnmatchcase(text, "?*".join(map(glob.escape, masked.split(MASK))))


def _shared_code(a: list[str], b: list[str]) -> float:
    """The share of the longer quote that is common, if the two could be overlapping ranges of one text."""

    def overlaps(first: list[str], second: list[str]) -> list[int]:
        head = "".join(second)
        tails = ("".join(first[start:]) for start in range(len(first)))
        return [min(len(tail), len(head)) for tail in tails if tail.startswith(head) or head.startswith(tail)]

    return max([0, *overlaps(a, b), *overlaps(b, a)]) / max(sum(map(len, a)), sum(map(len, b)))


def _feeds(first: str, second: str) -> bool:
    """Whether `second` uses a name that `first` assigns."""
    return not set(_ASSIGNED.findall(first)).isdisjoint(re.findall(r"\w+", _ASSIGNED.sub("", second)))
