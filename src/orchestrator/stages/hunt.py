"""The hunt: the plan's lanes, and the planner's narrow ones."""

import re

from ...codebase.workspace import Workspace
from ...lanes.spec import Assignment, Lane, Role
from ..journal import RunState
from ..plan import given_lane
from .briefing import room_for_hunters
from .map import threat_map, with_map
from .stage import Stage

MAX_NARROW_LANES = 8


def _due(state: RunState, workspace: Workspace) -> list[Assignment]:
    waiting = [assignment for assignment in state.plan if assignment.name not in state.lanes]
    return [with_map(assignment, state) for assignment in (*waiting, *_narrow_lanes(state, workspace))]


HUNT = Stage(Role.HUNT, _due, after=[Role.PLAN], reports=True)


def _narrow_lanes(state: RunState, workspace: Workspace) -> list[Assignment]:
    """The planner has read untrusted code, so it chooses a lane's words and files and nothing else."""
    mapped = threat_map(state)
    lanes = []
    for number, proposed in enumerate(mapped.lanes[:MAX_NARROW_LANES] if mapped else (), 1):
        name = "-".join([f"narrow-{number}", *re.findall(r"\w+", proposed.name.lower())])[:60]
        if name not in state.lanes and proposed.focus.strip():
            paths = proposed.paths if workspace.snapshot.select(proposed.paths) else []
            lanes.append(
                given_lane(
                    Lane(name=name, focus=proposed.focus.strip()[:5_000], paths=paths), workspace, state.settings
                )
            )
    return lanes[: room_for_hunters(state)]
