"""What the journal stores about a run, beside the steps of its lanes.

Class and field names are the stored format: changing one needs a migration.
"""

from dataclasses import dataclass

from ...lanes.entries import LaneEntry
from ...lanes.models.pricing import Nanos
from ...lanes.spec import Assignment
from ..coverage import Inventory
from ..settings import Settings

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Started:
    """Always the first entry."""

    settings: Settings
    inventory: Inventory
    plan: list[Assignment]
    traceparent: str
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True, slots=True)
class Resumed:
    max_usd: float


@dataclass(frozen=True, slots=True)
class Assigned:
    assignment: Assignment


@dataclass(frozen=True, slots=True)
class Claimed:
    """From here on only `owner` may write or spend for the lane."""

    lane: str
    owner: str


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


@dataclass(frozen=True, slots=True)
class Finished:
    """Every lane has ended and no stage has more to do. Without this entry a run is never complete."""


@dataclass(frozen=True, slots=True)
class Remembered:
    """The memory file has been rewritten, which happens once."""


Entry = Started | Resumed | Assigned | Claimed | Held | Released | Waiting | Halted | Finished | Remembered | LaneEntry
