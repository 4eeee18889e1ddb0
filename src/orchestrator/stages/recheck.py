"""The recheck: a fresh lane looks for a known flaw, by any route, in code that has changed since."""

from collections.abc import Sequence
from typing import Self

from pydantic import ValidationInfo, model_validator
from pydantic.json_schema import SkipJsonSchema

from ...codebase.workspace import Workspace
from ...common.errors import ToolError
from ...common.records import Record
from ...findings import Finding
from ...findings.fix import Edit, Recheck
from ...lanes.formats import FINDING, numbered
from ...lanes.presets import brief
from ...lanes.spec import Assignment, Lane, Role
from ...tools.evidence import locate
from ...tools.toolbelt.intent import is_prose
from .briefing import as_data, origins
from .verdicts import Guard


class Place(Guard):
    function: SkipJsonSchema[str | None] = None


class Rechecked(Record):
    verdict: Recheck
    reason: str
    guard: Place | None = None
    at: Place | None = None

    @model_validator(mode="after")
    def _is_fixed_only_by_a_real_guard(self, info: ValidationInfo) -> Self:
        if self.verdict is Recheck.FIXED and info.context:
            try:
                if not self.guard:
                    raise ToolError("It quotes no guard.")
                guard = _located(self.guard, info.context.workspace)
            except ToolError as error:
                if not info.context.last_try:
                    raise ValueError(f"Quote the code that stops it, or say undecided. {error}") from None
                return self.model_copy(update={"verdict": Recheck.UNDECIDED, "guard": None})
            return self.model_copy(update={"guard": guard})
        return self

    @model_validator(mode="after")
    def _is_placed_only_on_a_real_quote(self, info: ValidationInfo) -> Self:
        """A wrong one costs no turn: the flaw then stays where it was."""
        if not self.at or not info.context:
            return self
        try:
            return self.model_copy(update={"at": _located(self.at, info.context.workspace)})
        except ToolError:
            return self.model_copy(update={"at": None})


def _located(place: Place, workspace: Workspace) -> Place:
    found = locate(workspace, **place.model_dump(exclude={"function"}))
    if is_prose(found.path):
        raise ToolError("That is a document, not code.")
    return Place.model_validate(found, from_attributes=True)


def recheck_lane(name: str, finding: Finding, patch: Sequence[Edit] = (), background: str = "") -> Assignment:
    """A lane that reads the source with `patch` applied. It answers with `Rechecked`."""
    return Assignment(
        lane=Lane(name=name, focus=f"{brief('recheck')}\n\n{numbered(FINDING, [as_data(finding)])}"),
        role=Role.RECHECK,
        files=sorted({place.path for place in finding.locations} | {each.path for each in patch}),
        background=background,
        subjects=[origins(finding)],
        patch=list(patch),
    )
