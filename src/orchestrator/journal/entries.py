"""What the journal stores about a run, beside the steps of its lanes.

Field names are the stored format: changing one needs a migration.
"""

from dataclasses import dataclass, field

from ...codebase.repository import Revision
from ...common.lines import Lines
from ...findings import Finding, Origin
from ...lanes.entries import LaneEntry
from ...lanes.models.pricing import Nanos
from ...lanes.spec import Assignment, Role
from ..carry import Carried
from ..config.settings import Settings
from ..coverage.manifest import ScopeManifest

FORMAT_VERSION = 2
"""Format 2 only adds to format 1, so both are read alike."""


@dataclass(frozen=True, slots=True)
class RemoteRun:
    """Where a run on workers is to be found."""

    run: str
    snapshot: str
    """The hash that its source is stored under."""
    temporal: str
    journal: str
    """Without its password."""


@dataclass(frozen=True, slots=True)
class Started:
    """Always the first entry."""

    settings: Settings
    inventory: ScopeManifest
    plan: list[Assignment]
    traceparent: str = ""
    preparation_s: float = 0
    """Spent on reading the repository, before there was a journal."""
    placement: RemoteRun | None = None
    revision: Revision | None = None
    carried: Carried = field(default_factory=Carried)
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True, slots=True)
class Revised:
    """The source was edited while the run stood still. All that its finished hunters read is now among the carried."""

    settings: Settings
    inventory: ScopeManifest
    plan: list[Assignment]
    revision: Revision | None
    carried: Carried
    withdrawn: list[Origin]
    """Reports whose lines or verdicts may no longer be true. They are among the carried too."""
    adopted: list[int]
    """The numbers of the carried findings that join the run's own, to be verified."""
    assignments: list[Assignment]
    """Those of lanes that had lines of edited files."""
    restarted: list[str]
    """The lanes that have seen text which is no longer there. They go on from their notes."""


@dataclass(frozen=True, slots=True)
class Resumed:
    max_usd: float


@dataclass(frozen=True, slots=True)
class FollowUp:
    """Each of these findings is to get a lane in this role. It reopens a finished run for those lanes alone."""

    role: Role
    findings: list[Finding]
    """As the report had them, so with the ids that the user knows."""
    settings: Settings
    """Those of the run from here on."""


@dataclass(frozen=True, slots=True)
class Limited:
    """A worker's policy allows less than the run had asked for."""

    max_usd: float
    max_lanes: int | None


@dataclass(frozen=True, slots=True)
class Assigned:
    assignment: Assignment


@dataclass(frozen=True, slots=True)
class Narrowed:
    """A lane's opening was more than its model's rate limit takes in a minute, so it starts with less source."""

    lane: str
    source: list[Lines]
    most_characters: int
    """Of source, in any later opening for that model."""


@dataclass(frozen=True, slots=True)
class Claimed:
    """Only a lane's owner may write or spend for it. The first claim stands until the lane is lost or resumed."""

    lane: str
    owner: str
    agent: str = ""
    """The name that a coding agent gave, if any."""


@dataclass(frozen=True, slots=True)
class Lost:
    """The lane's worker is presumed dead. It owns the lane no longer, and another may claim it."""

    lane: str


@dataclass(frozen=True, slots=True)
class Held:
    """The worst case of a request that is about to be sent."""

    lane: str
    amount: Nanos


@dataclass(frozen=True, slots=True)
class Released:
    """A request brought no reply. Unless it was surely `unbilled`, its hold stays charged."""

    lane: str
    unbilled: bool
    at_most: Nanos | None = None
    """Stays charged in place of the hold, where the start of the reply gave a closer bound."""


@dataclass(frozen=True, slots=True)
class Waiting:
    lane: str
    reason: str
    seconds: float | None = None


@dataclass(frozen=True, slots=True)
class Halted:
    """No further request may be sent until the run is resumed."""

    reason: str
    by_user: bool = False


INTERRUPTED = Halted("The audit was interrupted.", by_user=True)


@dataclass(frozen=True, slots=True)
class Finished:
    """Every lane has ended and no stage has more to do. Without this entry a run is never complete."""


@dataclass(frozen=True, slots=True)
class Remembered:
    """The memory file has been rewritten, which happens once."""


RunEntry = Started | Revised | Resumed | FollowUp | Limited | Assigned | Halted | Finished | Remembered
Entry = RunEntry | Narrowed | Claimed | Lost | Held | Released | Waiting | LaneEntry
