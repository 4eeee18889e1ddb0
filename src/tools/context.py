"""One tool call's view of the repository and of its lane."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field

from ..codebase.workspace import Workspace
from ..common.lines import Lines, LineSet
from ..findings import Finding
from ..findings.fix import Attempt


@dataclass(slots=True)
class Effects:
    """What a tool call did besides returning text. It is kept only if the call succeeds."""

    shown: list[Lines] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)


@dataclass(slots=True)
class ToolContext:
    """What a tool sees of the repository and of its own lane. A tool gets it by taking a parameter of this type."""

    workspace: Workspace
    lane: str
    scope: Set[str]
    """The paths that this lane is to audit."""
    topics: Sequence[str] = ()
    """The presets whose leads belong to this lane; empty for all."""
    in_context: LineSet = field(default_factory=LineSet)
    """Lines that the lane's conversation already holds."""
    notes: Sequence[str] = ()
    findings: Sequence[Finding] = ()
    effects: Effects = field(default_factory=Effects)
    attempts: Sequence[Attempt] = ()
    """The fixes that the lane has submitted."""
    secrets: Sequence[str] = field(default=(), repr=False)
    """For a lane that writes a patch, what findings have shown to be secrets."""
