"""A finding, and the places in the source that it points at."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from pydantic import Field

from ..common.records import Record, Word
from .fix import Fix, Replacement


class Severity(Word):
    """How much harm a flaw can do."""

    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"
    INFO = "info"

    @property
    def rank(self) -> int:
        """0 for the most severe, so that sorting by it puts the worst first."""
        return list(Severity).index(self)


class Verdict(Word):
    """What a verifier made of a finding. Only a rejected one is out of force."""

    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    UNDECIDED = "undecided"
    UNVERIFIED = "unverified"


class Life(Word):
    """How a finding stands since an earlier audit."""

    NEW = "new"
    STILL_THERE = "still_there"
    REOPENED = "reopened"
    """It had been fixed or rejected."""
    FIXED = "fixed"
    UNKNOWN = "unknown"
    """Its code has changed, and no lane has settled whether the flaw is left."""


class Location(Record):
    """Lines of one file, counted from 1, both ends included."""

    path: str
    start_line: int = Field(ge=1)
    end_line: int = Field(ge=1)
    quote: str | None = None
    """Those lines whole, as they stand in the snapshot."""
    function: str | None = None
    """The qualified name of the enclosing definition."""


class Excerpt(Record):
    """The source around a location. Only the page shows it, since the other formats are shared more widely."""

    path: str
    start_line: int
    lines: list[str]


WITHHELD = "withheld"
"""In place of a digest from which a secret could be guessed."""


class Fingerprint(Record):
    """Digests of what a flaw depends on, by which a later audit can tell whether that has changed."""

    code: list[str] = Field(default_factory=list)
    """Its function, with the values that it takes from the rest of the file."""
    guards: list[str] = Field(default_factory=list)
    """The checks on each way to it."""
    callers: list[str] = Field(default_factory=list)
    """Each caller, as far as the call."""
    callees: list[str] = Field(default_factory=list)
    """The project's functions that it calls, since one may be what made the value safe."""
    seals: list[str] = Field(default_factory=list)
    """Its code and its secrets once more, under a key that never leaves the machine."""
    outline: list[str] = Field(default_factory=list)
    """Its code without what could be a secret. On another machine, it stands in for a withheld `code`."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(**{name: sorted({d for part in parts for d in getattr(part, name)}) for name in cls.model_fields})

    def changes_since(self, earlier: Self) -> list[str]:
        """The names of the fields that hold something new. A caller or a way in that is gone is no change."""
        known = earlier.model_copy(update={"code": self.code}) if WITHHELD in earlier.code else earlier
        parts = "code", "guards", "callers", "callees"
        changed = {name for name in parts if not set(getattr(self, name)) <= {*getattr(known, name), WITHHELD}}
        seals = self.seals_known_to(earlier)
        by_outline = not seals and WITHHELD in earlier.code and earlier.outline
        if set(self.outline).difference(earlier.outline) if by_outline else seals.difference(earlier.seals):
            changed.add("code")
        return [name for name in parts if name in changed]

    def seals_known_to(self, earlier: Self) -> set[str]:
        """Those that `earlier` can be compared with, which on another machine is none."""
        subjects = {each.partition(":")[0] for each in earlier.seals}
        return {each for each in self.seals if each.partition(":")[0] in subjects}


class Reopening(Record):
    """An acceptance in the baseline that no longer covers its finding."""

    id: str
    reason: str = ""
    """Why it was accepted."""
    why: str
    """What has changed since."""


class Origin(NamedTuple):
    """The tool call that reported a finding: the `call`-th, from 0, of that lane's turn."""

    lane: str
    turn: int
    call: int


class Finding(Record):
    """One flaw. The first location is where it is; any others are related."""

    id: str
    title: str
    description: str
    severity: Severity
    locations: list[Location]
    cwe: str | None = None
    rule: str = ""
    """The rule that matched, ours or another analyzer's, for a finding that no model made."""
    attack_path: str = ""
    impact: str = ""
    recommendation: str = ""
    replacements: list[Replacement] = Field(default_factory=list)
    """A patch that fixes it, if there is one. The parts do not overlap."""
    lanes: list[str] = Field(default_factory=list)
    origin: Origin | None = None
    verdict: Verdict = Verdict.UNVERIFIED
    verdict_reason: str = ""
    reported_severity: Severity | None = None
    """The hunter's rating, if a verifier has set `severity`."""
    condition: str = ""
    """What must be so outside the code, as in its deployment, for the harm to follow."""
    known: Location | None = None
    """Where the repository's own documentation admits it. That takes nothing out of force."""
    guard: Location | None = None
    """The code that stops the attack, for a rejected finding."""
    suppression: str | None = None
    """For a suppressed finding, the baseline's reason or the user's note that accepts it."""
    reopened: Reopening | None = None
    upheld: bool = False
    """A verifier was shown the reason of the lapsed acceptance, and found that it still holds."""
    fingerprint: Fingerprint | None = None
    life: Life | None = None
    """None for a rejected finding, and without an earlier audit to compare with."""
    life_reason: str = ""
    was_closed: bool = False
    """It was fixed or rejected before it became unknown, so it is reopened if it proves open."""
    fix: Fix | None = None
    """What `laneaudit fix` made of it."""
    duplicates: list["Finding"] = Field(default_factory=list)
    """The other findings that were merged into this one, whole."""
