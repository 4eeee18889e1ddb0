"""The sweep: more hunters for the code that is still unread."""

from ...codebase.workspace import Workspace
from ...common.lines import LineSet
from ...lanes.spec import Assignment, Ending, Role
from ...lanes.state import LaneState
from ..gateway.ledger import Ledger
from ..journal import RunState
from ..plan import sweep
from ..plan.estimates import reading_cost
from .briefing import fresh_names, room_for_hunters
from .map import with_map
from .stage import Stage


def _due(state: RunState, workspace: Workspace) -> list[Assignment]:
    """Lanes for as much of the unread scope as the money that is left will buy."""
    hunters = state.of_role(Role.HUNT)
    broke = any(lane.ended and lane.ended.ending is Ending.OUT_OF_MONEY for lane in hunters)
    if not state.settings.planned or broke or state.lines_read == state.manifest.lines:
        return []
    # Code that was put before a lane which then failed or refused is that lane's to resume, not a reason for another.
    dealt = LineSet(state.read)
    dealt.add(lines for lane in hunters if not _skipped_source(lane) for lines in lane.assignment.source)
    unread = [lines for whole in state.manifest.whole() for lines in dealt.missing(whole)]
    money = max(0, Ledger(state).left(Role.HUNT))
    # Once enough has been read, a sweep that the cap might cut short would only spoil a complete audit.
    if state.has_read_enough and money < 2 * reading_cost(state.settings, 0):
        return []
    lanes = sweep(workspace, state.settings, unread, money, fresh_names(state, "sweep"))
    return [with_map(assignment, state) for assignment in lanes[: room_for_hunters(state)]]


def _skipped_source(lane: LaneState) -> bool:
    """A coding agent can finish without fetching its source. If a sweep does so too, another would do no better."""
    return lane.reminded and not lane.assignment.name.startswith("sweep-")


SWEEP = Stage(Role.HUNT, _due, after=[Role.PLAN, Role.HUNT], reports=True)
