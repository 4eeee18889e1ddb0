"""What a run has read well enough that a later one need not."""

from collections import defaultdict

from ...common.lines import LineSet
from ...lanes.spec import Ending, Role
from ...lanes.state import LaneState
from ...reports.report import Reading
from ..carry import method_of
from ..journal import RunState


def readings_of(state: RunState) -> list[Reading]:
    """Those that it carried, and what its hunters were shown. Code that a hunter did not finish was not audited."""
    settings, hunters = state.audit_settings, state.of_role(Role.HUNT)
    if settings.offline:
        return []
    unfinished = (lane for lane in hunters if settings.planned and lane.can_go_on and _is_needed(lane, state))
    owed = LineSet(lines for lane in unfinished for lines in lane.assignment.source)
    read = defaultdict[tuple[str, str], LineSet](LineSet)
    planned = method_of(settings)
    for lane in (lane for lane in hunters if not lane.can_go_on):
        method = planned if settings.planned else method_of(settings, lane.assignment.lane)
        files = None if settings.planned or lane.assignment.files is None else set(lane.assignment.files)
        shown = (lines for lines in state.manifest.within(lane.read) if files is None or lines.path in files)
        read[lane.fallback or method.model, method.prompts].add(owed.missing_from(shown))
    commit, dirty = (state.revision.commit, state.revision.dirty) if state.revision else (None, False)
    own = (
        Reading(model=model, tier=settings.tier, prompts=prompts, commit=commit, dirty=dirty).of(lines)
        for (model, prompts), lines in sorted(read.items(), key=lambda item: item[0])
    )
    return [*(reading for reading in own if reading.lines), *state.carried.readings]


def _is_needed(lane: LaneState, state: RunState) -> bool:
    """One with no preset of its own, such as a round, only reads again what others have finished."""
    return not is_spare(lane, state) if lane.assignment.topics else not state.dealt.is_audited(lane.assignment.source)


def is_spare(lane: LaneState, state: RunState) -> bool:
    """Whether it is a planned hunter that the cap cut short, on code that another has finished."""
    cut_short = lane.ended is not None and lane.ended.ending is Ending.OUT_OF_MONEY
    planned = state.settings.planned and lane.assignment.role is Role.HUNT
    return cut_short and planned and state.dealt.is_audited(lane.assignment.source)
