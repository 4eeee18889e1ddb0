"""Further rounds: code that has yielded flaws is read again, by a hunter that is told what is found and tested."""

from collections import defaultdict
from collections.abc import Sequence

from ...codebase.workspace import Workspace
from ...common.lines import Lines, LineSet
from ...findings import Finding, Severity
from ...findings.merge import merge_findings
from ...lanes.presets import brief
from ...lanes.spec import Assignment, Lane, Role
from ...lanes.state import LaneState
from ..journal import RunState
from ..plan import affordable
from .briefing import fresh_names, origins, room_for_hunters, told
from .map import with_map
from .outcome import merged_findings
from .stage import HuntSummary, Stage

ROUND = "round"
MOST_ROUNDS = {"quick": 0, "standard": 6, "deep": 12}
"""For one part. As a rule a round that adds nothing comes first, or the end of the money."""
MOST_FOR_AGENTS = {"quick": 0, "standard": 2, "deep": 4}
"""Nothing else would bound what their host spends."""


def _due(state: RunState, workspace: Workspace) -> list[Assignment]:
    settings = state.settings
    if not settings.planned or not state.findings:
        return []
    most = (MOST_FOR_AGENTS if settings.agent else MOST_ROUNDS)[settings.tier]
    found = merged_findings(state)
    # What a round added is counted by wording too: a wrong merge can only end the rounds early.
    alike = merge_findings(found)
    due, names = [], fresh_names(state, ROUND)
    for source, hunters in _parts(state).items():
        rounds = [lane for lane in hunters if lane.assignment.name.startswith(f"{ROUND}-")]
        if len(rounds) < most and (added := sum(_is_added_by(rounds[-1:], each) for each in _within(source, alike))):
            due.append((added, source, hunters, _within(source, found)))
    due.sort(key=lambda part: -part[0])
    lanes = (with_map(_hunter(next(names), *part[1:], found), state) for part in due[: room_for_hunters(state)])
    return affordable(state, lanes)


ROUNDS = Stage(Role.HUNT, _due, after=list(Role), answer=HuntSummary, reports=True)


def _parts(state: RunState) -> dict[tuple[Lines, ...], list[LaneState]]:
    """The hunters of each part that is done with. The planner's narrow lanes have no part of their own."""
    parts = defaultdict(list)
    for lane in state.of_role(Role.HUNT):
        if lane.assignment.source:
            parts[tuple(lane.assignment.source)].append(lane)
    return {
        source: hunters
        for source, hunters in parts.items()
        if any(lane.assignment.topics for lane in hunters) and all(not lane.can_go_on for lane in hunters)
    }


def _within(source: Sequence[Lines], findings: Sequence[Finding]) -> list[Finding]:
    lines = LineSet(source)
    return [
        each
        for each in findings
        for at in each.locations[:1]
        if lines.count(Lines(at.path, at.start_line, at.end_line))
    ]


def _is_added_by(rounds: Sequence[LaneState], finding: Finding) -> bool:
    """Whether it is a flaw that matters, and no lane but these has reported it. With none, the first hunters did."""
    names = {lane.assignment.name for lane in rounds}
    is_theirs = not rounds or all(origin.lane in names for origin in origins(finding))
    return is_theirs and finding.severity.rank <= Severity.MEDIUM.rank


def _hunter(
    name: str, source: Sequence[Lines], hunters: Sequence[LaneState], here: Sequence[Finding], found: Sequence[Finding]
) -> Assignment:
    tested = {
        "Examined": [f"{lane.assignment.name}: {lane.summary[:700]}" for lane in hunters],
        "Open questions": [question[:500] for lane in hunters for question in lane.open_questions],
    }
    return Assignment(
        lane=Lane(name=name, focus=brief("round")),
        source=list(source),
        files=sorted({lines.path for lines in source}),
        background=told(here, found, tested),
    )
