"""The stages of an audit. Each looks at the journal's state and names the lanes that are now due.

None keeps anything of its own, so a run can be resumed in any stage, or driven from another machine.
"""

from ...codebase.workspace import Workspace
from ...lanes.spec import Assignment, Role
from ..journal import Journal, RunState
from ..journal.entries import Assigned, Entry, Finished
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
    """Assign the lanes that are due, and name all that have yet to end, most urgent first.

    Any number of processes may do this at once.
    """
    state = journal.state
    due: list[Entry] = []
    decided_at: tuple[int, int] | None = None

    def decide() -> list[Entry]:
        nonlocal due, decided_at
        if state.halted or state.finished:
            return []
        # A merge is slow, and other lanes write all the while. Only one that is assigned or ends calls for another.
        ended = sum(lane.ended is not None for lane in state.lanes.values())
        if decided_at != (len(state.lanes), ended):
            decided_at = len(state.lanes), ended
            due = [Assigned(each) for each in lanes_due(state, workspace) if each.name not in state.lanes]
        return due or ([Finished()] if ended == len(state.lanes) else [])

    await journal.commit(decide)
    waiting = [] if state.halted else [lane.assignment for lane in state.lanes.values() if not lane.ended]
    return [assignment.name for assignment in sorted(waiting, key=lambda waiter: waiter.role is Role.HUNT)]
