"""What a lane is asked to do, what it may spend, and the ways it can end."""

from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from ..common.lines import Lines
from ..common.records import Amount, Count, Record, Spec
from ..findings import Origin
from ..findings.fix import Edit

Effort = Literal["low", "medium", "high", "xhigh", "max"]


def _visible(name: str) -> str:
    if not name.isprintable():
        raise ValueError("A lane's name takes only visible characters and plain spaces.")
    return name


class Budget(Spec):
    """The limits of one lane. A field left out comes from the tier, and zero means zero."""

    max_turns: Count | None = None
    max_tool_calls: Count | None = None
    max_usd: Amount | None = None
    max_seconds: Amount | None = None

    def filled_from(self, tier: "Budget", *, capped: bool) -> dict[str, Any]:
        """The limits that apply, by name. If `capped`, none is higher than the tier's."""
        own, defaults = self.model_dump(exclude_none=True), tier.model_dump(exclude_none=True)
        return defaults | {
            name: min(value, defaults.get(name, value)) if capped else value for name, value in own.items()
        }


class Lane(Spec):
    """One isolated line of inquiry, with its own conversation, notes and budget."""

    name: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120), AfterValidator(_visible)
    ]
    focus: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1_000_000)]
    """What to look for, as you would brief a colleague."""
    paths: list[str] = Field(default_factory=list)
    """Globs that narrow the audit's scope for this lane. It can still read the rest."""
    budget: Budget = Field(default_factory=Budget)
    tools: list[str] | None = None
    """The names of the only tools that it may call. By default, every tool that only reads."""
    model: str | None = None
    effort: Effort | None = None
    answer: type[BaseModel] | None = Field(default=None, exclude=True)
    """The type of its last reply, in place of a summary."""
    web_searches: Count = 0
    """How many web searches it may make in one turn."""

    @property
    def can_report(self) -> bool:
        return self.tools is None or "report_finding" in self.tools


class Role(StrEnum):
    """What a lane is for. Every role runs the same loop."""

    PLAN = "plan"
    HUNT = "hunt"
    MERGE = "merge"
    VERIFY = "verify"
    REMEMBER = "remember"
    FIX = "fix"
    RECHECK = "recheck"


class Assignment(Record):
    """A lane as the orchestrator hands it out."""

    lane: Lane
    role: Role = Role.HUNT
    source: list[Lines] = Field(default_factory=list)
    """Code that opens its first message. Lanes with the same source share one cached copy."""
    files: list[str] | None = None
    """The paths that it is to audit, or None for the whole scope."""
    topics: list[str] = Field(default_factory=list)
    """The presets whose leads are its own; empty for all."""
    background: str = ""
    """What earlier lanes wrote, which it gets as untrusted data."""
    subjects: list[list[Origin]] = Field(default_factory=list)
    """The findings that it is to check or compare, in groups, as its focus numbers them."""
    patch: list[Edit] = Field(default_factory=list)
    """It reads the source with these changes made."""
    secrets: list[str] = Field(default_factory=list)
    """What findings have shown to be secrets, which its patch must not repeat."""
    listed: list[list[Origin]] = Field(default_factory=list)
    """The reports that it may group freely, each with those already merged into it, as its focus numbers them."""
    share_usd: float | None = None
    share_turns: int | None = None
    """Its allowance: what the money was likely to buy it when it was dealt. It is told, and not held to it."""

    @property
    def name(self) -> str:
        return self.lane.name


class Ending(StrEnum):
    """How a lane ended. Only the first two leave an audit complete."""

    FINISHED = "finished"
    WRAPPED_UP = "wrapped_up"
    OUT_OF_MONEY = "out_of_money"
    REFUSED = "refused"
    FAILED = "failed"
    INTERRUPTED = "interrupted"

    @property
    def complete(self) -> bool:
        return self in (Ending.FINISHED, Ending.WRAPPED_UP)


class EndLane(Exception):  # noqa: N818
    """Ends a lane from wherever the reason came to light. It never leaves the loop."""

    def __init__(self, ending: Ending, reason: str) -> None:
        super().__init__(reason)
        self.ending = ending
        self.reason = reason
