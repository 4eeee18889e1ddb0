"""The sweep: more hunters for the code that is still unread."""

from itertools import islice

from ...codebase.workspace import Workspace
from ...common.lines import Lines, LineSet
from ...lanes.spec import Assignment, Role
from ...lanes.state import LaneState
from ..journal import RunState
from ..plan import affordable, sweep
from ..plan.dealing import money_left
from ..plan.estimates import learned
from .briefing import fresh_names, room_for_hunters
from .hunt import waiting
from .map import with_map
from .stage import HuntSummary, Stage


def _due(state: RunState, workspace: Workspace) -> list[Assignment]:
    """Lanes for as much as the money can finish of the code that the plan did not reach.

    Code that was put before a lane which then failed or refused is that lane's to resume, not a reason for another.
    """
    settings = state.settings
    # Cutting a large scope is slow, so it waits until there is a free place for a lane.
    if not settings.planned or len(state.live(Role.HUNT)) >= settings.concurrency:
        return []
    skipped = _skipped(state) if settings.agent else []
    if not state.dealt.characters_left and not skipped:
        return []
    if any(state.dealt.characters_missing(hunter.source) for hunter in waiting(state)):
        return []
    money = max(0, money_left(state, Role.HUNT))
    if settings.calls_api and state.of_role(Role.HUNT) and money < learned(state).lane(0):
        return []
    unread = [*state.dealt.left(), *skipped]
    lanes = sweep(workspace, settings, unread, money, fresh_names(state, "sweep"), state.carried)
    return [with_map(hunter, state) for hunter in affordable(state, islice(lanes, room_for_hunters(state)))]


def _skipped(state: RunState) -> list[Lines]:
    """Source that coding agents finished without fetching, and that no other hunter has."""
    hunters, covered = state.of_role(Role.HUNT), LineSet(state.read)
    covered.add(lines for lane in hunters if not _skipped_source(lane) for lines in lane.assignment.source)
    skipped = LineSet(lines for lane in filter(_skipped_source, hunters) for lines in lane.assignment.source)
    return [stretch for lines in skipped for stretch in covered.missing(lines)]


def _skipped_source(lane: LaneState) -> bool:
    """If a sweep does so too, another would do no better."""
    return lane.reminded and lane.ended is not None and not lane.assignment.name.startswith("sweep-")


SWEEP = Stage(Role.HUNT, _due, after=[Role.RECHECK, Role.PLAN], answer=HuntSummary, reports=True)
