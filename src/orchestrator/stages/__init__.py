"""The stages of an audit, in order. Each is one file, which looks at the run's state and names the lanes now due."""

from pathlib import Path

from ...codebase.workspace import Workspace
from ...lanes.spec import Role
from ..journal import Journal, RunState
from ..journal.entries import Assigned, Entry, Finished
from .fix import FIX, RECHECK
from .hunt import HUNT
from .judge import JUDGE
from .lives import DOUBTS
from .map import MAP
from .remember import REMEMBER
from .rounds import ROUNDS
from .stage import Stage
from .sweep import SWEEP
from .variants import VARIANTS
from .verify import VERIFY

AUDIT_STAGES = DOUBTS, MAP, HUNT, SWEEP, JUDGE, ROUNDS, VERIFY, VARIANTS, REMEMBER
OFFLINE_STAGES = (HUNT,)
FOLLOW_UP_STAGES = FIX, RECHECK
STAGES = *AUDIT_STAGES, *FOLLOW_UP_STAGES


def stage_of(role: Role) -> Stage:
    return next(stage for stage in STAGES if stage.role is role)


def files_of(state: RunState, folder: Path) -> dict[Path, str]:
    return {path: text for stage in STAGES for path, text in stage.files(state, folder).items()}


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
        # Other workers write all the while. Only a lane that is assigned or ends calls for another decision.
        live = sum(len(state.live(role)) for role in Role)
        if decided_at != (len(state.lanes), live):
            decided_at, due = (len(state.lanes), live), _first_due(state, workspace)
        return due or ([] if live else [Finished()])

    # A stage may merge thousands of findings or cut a large scope, and replies must stream in meanwhile.
    while await journal.commit(decide, in_thread=True):
        pass
    return [] if state.halted else state.unended()


def _first_due(state: RunState, workspace: Workspace) -> list[Entry]:
    """The new lanes of the first stage that has any. The later stages are asked once these are in the journal."""
    # Money that was added for a follow-up is not for more hunting.
    auditing = () if state.following_up else OFFLINE_STAGES if state.audit_settings.offline else AUDIT_STAGES
    for stage in (*auditing, *FOLLOW_UP_STAGES):
        lanes = () if state.busy(*stage.after) else stage.due(state, workspace)
        if new := [lane for lane in lanes if lane.name not in state.lanes]:
            return [Assigned(lane) for lane in new]
    return []
