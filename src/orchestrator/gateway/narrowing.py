"""Fitting a lane's opening under a rate limit. A request for more than a minute's tokens may never be accepted."""

from ...lanes.config import LaneConfig
from ...lanes.conversation import BYTES_PER_TOKEN
from ...lanes.spec import Role
from ...lanes.state import LaneState
from ..coverage.extent import characters
from ..journal.entries import Narrowed
from ..plan.lanes import SMALLEST_PART_CHARS
from ..plan.parts import cut
from ..plan.risk import risks

TOO_NEAR, AIM = 0.8, 0.7
"""Shares of the limit. Tokens are only estimated, and dense code has a quarter more."""


def narrowed(lane: LaneState, config: LaneConfig, limit: int, planned: bool) -> Narrowed | None:
    """The source that the lane should start with instead, unless it can have no less.

    A planned hunter keeps the riskiest of its part. Any other lane gets the short map, and reads for itself.
    """
    assignment, conversation, workspace = lane.assignment, lane.conversation, config.workspace
    if not assignment.source:
        return None
    besides = conversation.unmeasured_bytes(config.prefix) - conversation.shared_bytes
    per_byte = characters(workspace, assignment.source) / conversation.shared_bytes
    room = max(SMALLEST_PART_CHARS, int((limit * AIM * BYTES_PER_TOKEN - besides) * per_byte))
    keeps_some = planned and assignment.role is Role.HUNT
    source = next(cut(workspace, assignment.source, room, risks(workspace))) if keeps_some else []
    if characters(workspace, source) >= characters(workspace, assignment.source):
        return None
    return Narrowed(assignment.name, source, room)
