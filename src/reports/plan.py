"""What `laneaudit plan` shows."""

from ..common.records import Record
from ..lanes.spec import Role


class PlannedLane(Record):
    name: str
    role: Role
    model: str
    paths: list[str]
    """The riskiest first."""
    lines: int
    max_turns: int
    max_tool_calls: int
    likely_usd: float
    worst_usd: float
    """If it used every turn and call, with the longest results and replies, and the cache never hit."""


class PlannedLines(Record):
    path: str
    start_line: int
    end_line: int
    part: int
    """Those with one number are read together."""


class Plan(Record):
    """The lanes that an audit would start with, what it leaves out, and its cost. The likely figures are estimates."""

    repository: str
    tier: str
    offline: bool
    files: int
    lines: int
    lines_carried: int = 0
    """Those that an earlier audit's reading holds for. The lanes and costs are for the rest."""
    folders: dict[str, int]
    """Lines in scope by folder, two levels deep, the largest first."""
    lanes: list[PlannedLane]
    reading_order: list[PlannedLines] = []  # noqa: RUF012
    """The whole scope as it is dealt to hunters, the riskiest first. Empty if the lanes are given."""
    max_usd: float
    likely_usd: float
    low_usd: float = 0
    high_usd: float = 0
    """With `low_usd`, the range of the bill: from a model that answers in two turns to one that thinks at length."""
    from_earlier_run: bool = False
    """The estimates rest on what an earlier run took, which narrows the range."""
    worst_usd: float
    """What the lanes' own limits allow. The bill never passes `max_usd`, whatever this is."""
    percent_covered: float | None
    """How much of the scope the cap is likely to buy. None when given lanes choose for themselves what to read."""
    usd_for_all: float
    """The cap at which a lane is likely to finish each part of the scope."""
    high_usd_for_all: float = 0
    """The same at the top of the range."""
    out_of_scope: dict[str, list[str]]
    ignored: dict[str, list[str]]
    unparsed: dict[str, str]
    unresolved_imports: list[str]
    warnings: list[str]
