"""The merge judge: a cheap lane decides the near neighbours that the merge could not."""

from ...codebase.workspace import Workspace
from ...common.records import Record
from ...findings import Origin
from ...findings.merge import doubtful_pairs, merge_findings
from ...lanes.formats import PAIR, numbered
from ...lanes.presets import brief
from ...lanes.spec import Assignment, Budget, Lane, Role
from ..journal import RunState
from .briefing import as_data, batches, fresh_names
from .stage import Stage, answer_of

PAIRS_PER_LANE = 12


class SamePairs(Record):
    same: list[int]


def _due(state: RunState, workspace: Workspace) -> list[Assignment]:
    if not state.settings.verify or len(state.findings) < 2:
        return []
    judged = {frozenset(pair) for lane in state.of_role(Role.MERGE) for pair in lane.assignment.subjects}
    # Without the judges' own merges, so that an answer raises no new question.
    merged = merge_findings([state.findings[origin] for origin in sorted(state.findings)])
    pairs = [(a, b) for a, b in doubtful_pairs(merged) if frozenset((a.origin, b.origin)) not in judged]
    assignments = []
    for batch, name in zip(batches(pairs, PAIRS_PER_LANE), fresh_names(state, "judge"), strict=False):
        listed = numbered(PAIR, (f"[{as_data(a)}, {as_data(b)}]" for a, b in batch))
        lane = Lane(name=name, focus=f"{brief('judge')}\n\n{listed}", effort="low", budget=Budget(max_turns=4))
        assignments.append(
            Assignment(
                lane=lane,
                role=Role.MERGE,
                files=sorted({finding.locations[0].path for pair in batch for finding in pair}),
                subjects=[[finding.origin for finding in pair if finding.origin] for pair in batch],
            )
        )
    return assignments


JUDGE = Stage(Role.MERGE, _due, after=[Role.PLAN, Role.HUNT], answer=SamePairs)


def judged_the_same(state: RunState) -> list[list[Origin]]:
    return [
        pair
        for lane in state.of_role(Role.MERGE)
        if (answer := answer_of(lane, SamePairs))
        for number, pair in enumerate(lane.assignment.subjects, 1)
        if number in answer.same
    ]
