"""The stages of an audit. Each looks at the journal's state and names the lanes that are now due.

None keeps anything of its own, so a run can be resumed in any stage, or driven from another machine.
"""

from ...lanes.spec import Assignment, Role
from ...tools.workspace import Workspace
from ..journal import Journal, RunState
from ..journal.entries import Assigned, Finished
from .hunt import planned_lanes, sweep_lanes, variant_lanes
from .judge import judge_lanes
from .remember import remember_lanes
from .verify import verifier_lanes


def lanes_due(state: RunState, workspace: Workspace) -> list[Assignment]:
    def busy(*roles: Role) -> bool:
        return any(not lane.ended and lane.assignment.role in roles for lane in state.lanes.values())

    if hunters := planned_lanes(state, workspace):
        return hunters
    if busy(Role.PLAN, Role.HUNT):
        return verifier_lanes(state, workspace, hunt_is_over=False)
    if sweepers := sweep_lanes(state, workspace):
        return [*verifier_lanes(state, workspace, hunt_is_over=False), *sweepers]
    if checkers := [*verifier_lanes(state, workspace, hunt_is_over=True), *judge_lanes(state)]:
        return checkers
    if busy(Role.VERIFY, Role.MERGE):
        return []
    return variant_lanes(state) or remember_lanes(state)


async def advance(journal: Journal, workspace: Workspace) -> list[str]:
    """Assign the lanes that are due, and name all that have yet to end, most urgent first."""
    state = journal.state
    if state.halted or state.finished:
        return []
    due = lanes_due(state, workspace)
    await journal.commit(lambda: [Assigned(assignment) for assignment in due if assignment.name not in state.lanes])
    waiting = [lane.assignment for lane in state.lanes.values() if not lane.ended]
    if not waiting:
        await journal.write(Finished())
    return [assignment.name for assignment in sorted(waiting, key=lambda waiter: waiter.role is Role.HUNT)]
