"""The map: a planner works out what the system is for, and which questions only this code raises."""

from ...codebase.workspace import Workspace
from ...common.records import Record
from ...lanes.spec import Assignment, Role
from ..journal import RunState
from ..plan import BLIND
from .stage import Stage, answer_of


class ProposedLane(Record):
    name: str
    focus: str
    paths: list[str]


class ThreatMap(Record):
    summary: str
    lanes: list[ProposedLane]


def _due(state: RunState, workspace: Workspace) -> list[Assignment]:
    """The blind lane never sees the map, so it starts with the planner."""
    first = (each for each in state.plan if each.role is Role.PLAN or each.name == BLIND)
    return list(first) if state.settings.planned else []


MAP = Stage(Role.PLAN, _due, after=[Role.RECHECK], answer=ThreatMap)


def threat_map(state: RunState) -> ThreatMap | None:
    carried = ThreatMap(summary=summary, lanes=[]) if (summary := state.carried.threat_map) else None
    return next((answer_of(planner, ThreatMap) for planner in state.of_role(Role.PLAN)), carried)


def with_map(assignment: Assignment, state: RunState) -> Assignment:
    if not (mapped := threat_map(state)):
        return assignment
    background = f"{assignment.background}\n\nThe planner's map:\n{mapped.summary}".strip()
    return assignment.model_copy(update={"background": background})
