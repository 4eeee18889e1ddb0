"""Variants: a deep audit looks for more of each flaw that it has confirmed."""

from ...codebase.workspace import Workspace
from ...findings import Verdict
from ...lanes.presets import brief
from ...lanes.spec import Assignment, Lane, Role
from ..journal import RunState
from .briefing import as_data, batches, fresh_names, origins, room_for_hunters
from .outcome import merged_findings
from .stage import HuntSummary, Stage

FLAWS_PER_VARIANT_LANE = 4


def _due(state: RunState, workspace: Workspace) -> list[Assignment]:
    """Each confirmed flaw is the subject of one variant lane, so the rounds end when one confirms nothing new."""
    if not state.settings.planned or state.settings.tier != "deep":
        return []
    done = {origin for lane in state.of_role(Role.HUNT) for group in lane.assignment.subjects for origin in group}
    flaws = [f for f in merged_findings(state) if f.verdict is Verdict.CONFIRMED and done.isdisjoint(origins(f))]
    return [
        Assignment(
            lane=Lane(name=name, focus=brief("variants")),
            background="\n".join(map(as_data, batch)),
            subjects=[origins(flaw) for flaw in batch],
        )
        for batch, name in zip(batches(flaws, FLAWS_PER_VARIANT_LANE), fresh_names(state, "variants"), strict=False)
    ][: room_for_hunters(state)]


VARIANTS = Stage(Role.HUNT, _due, after=list(Role), answer=HuntSummary, reports=True)
