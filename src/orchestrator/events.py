"""What `on_event` is told while an audit runs."""

from dataclasses import dataclass
from pathlib import Path

from ..findings import Finding
from ..lanes.spec import Ending, Role


@dataclass(frozen=True, slots=True)
class AuditStarted:
    """The scope is known and the run folder exists. After a resume, the figures include the earlier work."""

    folder: Path
    files: int
    lines: int
    lines_read: int
    cost_usd: float
    max_usd: float | None
    """None in agent mode."""
    warnings: tuple[str, ...]
    offline: bool = False
    """Rules stand in for a model, so nothing will be spent."""


@dataclass(frozen=True, slots=True)
class LaneQueued:
    """A lane has been assigned, and starts when there is room for it."""

    lane: str
    role: Role


@dataclass(frozen=True, slots=True)
class TurnStarted:
    """A request is on its way."""

    lane: str
    turn: int


@dataclass(frozen=True, slots=True)
class TurnEnded:
    """A reply has arrived, and its `tools` are about to run."""

    lane: str
    turn: int
    tools: tuple[str, ...]
    lane_usd: float
    audit_usd: float
    lines_read: int
    """Of the whole audit's scope."""


@dataclass(frozen=True, slots=True)
class LaneWaiting:
    """A lane is held up, for a `reason` such as "rate limited". `seconds` is None when it depends on other lanes."""

    lane: str
    reason: str
    seconds: float | None


@dataclass(frozen=True, slots=True)
class FindingReported:
    """As the lane reported it: not yet merged or verified."""

    lane: str
    finding: Finding


@dataclass(frozen=True, slots=True)
class LaneEnded:
    """`reason` is the limit that it reached, or why it did not complete."""

    lane: str
    ending: Ending
    reason: str


Event = AuditStarted | LaneQueued | TurnStarted | TurnEnded | LaneWaiting | FindingReported | LaneEnded
