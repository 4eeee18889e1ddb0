"""What a run takes over, as its journal stores it."""

from pydantic import Field

from ...common.lines import Lines, LineSet
from ...common.records import Record
from ...findings import Finding, Location, Origin
from ...reports.report import Reading, Since
from ..baseline import Sighting

CARRIED = "carried"
"""The lane in the origin of a finding that no lane of this run reported. Its turn is 0, which no real one is."""


class Earlier(Record):
    """A finding of an earlier audit."""

    number: int
    finding: Finding
    """As it is reported if nothing more is learnt of it."""
    sighting: Sighting
    placed: bool
    """Its locations are lines of today's source, in scope. Otherwise they are where it was last seen."""
    last_seen: Location
    doubt: str = ""
    """Why its verdict may no longer hold."""
    recheck: bool = False
    """A lane is to settle that doubt."""
    adopted: bool = False
    """It is among the run's own findings, to which it only lends its id and its life."""

    @property
    def origin(self) -> Origin:
        return Origin(CARRIED, 0, self.number)

    @property
    def lane(self) -> str:
        return f"recheck-{self.number}"


class Carried(Record):
    since: Since | None = None
    readings: list[Reading] = Field(default_factory=list)
    changed: list[Lines] = Field(default_factory=list)
    """New and edited code, and what it unsettles. It is read before any that merely never was."""
    findings: list[Earlier] = Field(default_factory=list)
    long_fixed: list[str] = Field(default_factory=list)
    """The ids that an earlier report has already given as fixed."""
    threat_map: str = ""

    @property
    def lines(self) -> LineSet:
        return LineSet(lines for reading in self.readings for lines in reading.stretches())
