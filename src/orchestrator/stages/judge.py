"""The merge judge: a cheap lane decides the near neighbours that the merge could not."""

from ...findings.merge import doubtful_pairs, merge_findings
from ...lanes.presets import brief
from ...lanes.spec import Assignment, Budget, Lane, Role
from ..journal import RunState
from .briefing import as_data, batches, fresh_names

PAIRS_PER_LANE = 12


def judge_lanes(state: RunState) -> list[Assignment]:
    if not state.settings.verify or len(state.findings) < 2:
        return []
    judged = {frozenset(pair) for lane in state.of_role(Role.MERGE) for pair in lane.assignment.subjects}
    # Without the judges' own merges, so that an answer raises no new question.
    merged = merge_findings([state.findings[origin] for origin in sorted(state.findings)])
    pairs = [(a, b) for a, b in doubtful_pairs(merged) if frozenset((a.origin, b.origin)) not in judged]
    assignments = []
    for batch, name in zip(batches(pairs, PAIRS_PER_LANE), fresh_names(state, "judge"), strict=False):
        listed = "\n".join(f"Pair {number}: [{as_data(a)}, {as_data(b)}]" for number, (a, b) in enumerate(batch, 1))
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
