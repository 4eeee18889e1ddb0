"""How long replies have been. A broken stream forfeits all the room that it was given, so none is given needlessly."""

from collections import Counter
from collections.abc import Hashable

from ...lanes.entries import Replied
from ...lanes.state import LaneState
from ..journal import RunState
from ..journal.entries import Entry

ENOUGH_REPLIES = 4


class ReplyLengths:
    def __init__(self, state: RunState) -> None:
        self._state = state
        self._replies, self._longest = Counter[Hashable](), Counter[Hashable]()
        for lane in state.lanes.values():
            self._count(lane, lane.turns)

    def notice(self, entry: Entry) -> None:
        if isinstance(entry, Replied):
            self._count(self._state.lanes[entry.lane], 1)

    def longest(self, lane: LaneState) -> int | None:
        """In tokens, among the lanes like this one, once there have been enough to go by."""
        return self._longest[_kind(lane)] if self._replies[_kind(lane)] >= ENOUGH_REPLIES else None

    def _count(self, lane: LaneState, replies: int) -> None:
        kind = _kind(lane)
        self._replies[kind] += replies
        self._longest[kind] = max(self._longest[kind], lane.longest_reply)


def _kind(lane: LaneState) -> Hashable:
    assignment = lane.assignment
    return assignment.role, assignment.lane.model, assignment.lane.effort
