"""The hunt: the plan's lanes and the planner's, then sweeps of what is unread, then variants of what was confirmed."""

import re

from ...codebase.workspace import Workspace
from ...common.lines import LineSet
from ...findings import Verdict
from ...lanes.presets import brief
from ...lanes.spec import Assignment, Ending, Lane, Role
from ..gateway.ledger import Ledger
from ..journal import RunState
from ..plan import BLIND, given_lane, sweep
from ..plan.estimates import reading_cost
from .answers import ThreatMap, answer_of
from .briefing import as_data, batches, fresh_names, origins
from .outcome import merged_findings

MAX_NARROW_LANES = 8
FLAWS_PER_VARIANT_LANE = 4


def planned_lanes(state: RunState, workspace: Workspace) -> list[Assignment]:
    """Hunters wait for the planner's map. The blind lane, which never sees it, starts at once."""
    waiting = [assignment for assignment in state.plan if assignment.name not in state.lanes]
    if not any(assignment.role is Role.PLAN for assignment in state.plan):
        return [_informed(assignment, state) for assignment in waiting]
    if not any(planner.ended for planner in state.of_role(Role.PLAN)):
        return [assignment for assignment in waiting if assignment.role is Role.PLAN or assignment.name == BLIND]
    return [_informed(assignment, state) for assignment in (*waiting, *_narrow_lanes(state, workspace))]


def sweep_lanes(state: RunState, workspace: Workspace) -> list[Assignment]:
    """Lanes for as much of the unread scope as the money that is left will buy."""
    hunters = state.of_role(Role.HUNT)
    broke = any(lane.ended and lane.ended.ending is Ending.OUT_OF_MONEY for lane in hunters)
    if not state.settings.planned or state.settings.offline or broke or state.lines_read == state.inventory.lines:
        return []
    # Code that was put before a lane which then failed or refused is that lane's to resume, not a reason for another.
    dealt = LineSet(state.read)
    dealt.add(lines for lane in hunters for lines in lane.assignment.source)
    unread = [lines for whole in state.inventory.whole() for lines in dealt.missing(whole)]
    money = max(0, Ledger(state).left(Role.HUNT))
    # Once enough has been read, a sweep that the cap might cut short would only spoil a complete audit.
    if state.has_read_enough and money < 2 * reading_cost(state.settings, 0):
        return []
    lanes = sweep(workspace, state.settings, unread, money, fresh_names(state, "sweep"))
    return [_informed(assignment, state) for assignment in lanes[: _room(state)]]


def variant_lanes(state: RunState) -> list[Assignment]:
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
    ][: _room(state)]


def _threat_map(state: RunState) -> ThreatMap | None:
    return next((answer_of(planner, ThreatMap) for planner in state.of_role(Role.PLAN)), None)


def _narrow_lanes(state: RunState, workspace: Workspace) -> list[Assignment]:
    """The planner has read untrusted code, so it chooses a lane's words and files and nothing else."""
    threat_map = _threat_map(state)
    lanes = []
    for number, proposed in enumerate(threat_map.lanes[:MAX_NARROW_LANES] if threat_map else (), 1):
        name = "-".join([f"narrow-{number}", *re.findall(r"\w+", proposed.name.lower())])[:60]
        if name not in state.lanes and proposed.focus.strip():
            paths = proposed.paths if workspace.snapshot.select(proposed.paths) else []
            lanes.append(
                given_lane(
                    Lane(name=name, focus=proposed.focus.strip()[:5_000], paths=paths), workspace, state.settings
                )
            )
    return lanes[: _room(state)]


def _informed(assignment: Assignment, state: RunState) -> Assignment:
    threat_map = _threat_map(state) if state.settings.planned else None
    if not threat_map:
        return assignment
    background = f"{assignment.background}\n\nThe planner's map:\n{threat_map.summary}".strip()
    return assignment.model_copy(update={"background": background})


def _room(state: RunState) -> int | None:
    """How many more hunters the operator's policy allows."""
    if state.settings.max_lanes is None:
        return None
    assignments = [*state.plan, *(lane.assignment for lane in state.lanes.values())]
    return max(0, state.settings.max_lanes - len({each.name for each in assignments if each.role is Role.HUNT}))
