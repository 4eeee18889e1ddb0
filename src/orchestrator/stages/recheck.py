"""The recheck: a fresh lane looks for a known flaw, by any route, in code that has changed since."""

from collections.abc import Sequence
from typing import Self

from pydantic import ValidationInfo, model_validator

from ...common.errors import ToolError
from ...common.records import Record
from ...findings import Finding
from ...findings.fix import Edit, Recheck
from ...lanes.formats import FINDING, numbered
from ...lanes.presets import brief
from ...lanes.spec import Assignment, Lane, Role
from ...tools.evidence import locate
from .briefing import as_data, origins
from .verdicts import Guard


class Rechecked(Record):
    verdict: Recheck
    reason: str
    guard: Guard | None = None

    @model_validator(mode="after")
    def _is_fixed_only_by_a_real_guard(self, info: ValidationInfo) -> Self:
        if self.verdict is Recheck.FIXED and info.context:
            try:
                if not self.guard:
                    raise ToolError("It quotes no guard.")
                locate(info.context.workspace, **self.guard.model_dump())
            except ToolError as error:
                if not info.context.last_try:
                    raise ValueError(f"Quote the code that stops it, or say undecided. {error}") from None
                return self.model_copy(update={"verdict": Recheck.UNDECIDED, "guard": None})
        return self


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
