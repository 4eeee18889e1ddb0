"""The merge judge: a cheap lane groups the reports that share a root cause, before any is verified."""

from collections.abc import Iterator, Sequence
from itertools import chain

from pydantic import Field

from ...codebase.workspace import Workspace
from ...common.records import Record
from ...findings import Finding, Origin
from ...findings.merge import doubtful_pairs, merge_findings
from ...lanes.formats import PAIR, REPORT, numbered
from ...lanes.presets import brief
from ...lanes.spec import Assignment, Budget, Lane, Role
from ..journal import RunState
from ..plan import opening_size
from .briefing import as_data, fresh_names, origins
from .stage import Stage, answer_of

REPORTS_PER_LANE = 100
FIELD_CHARS = 700


class SameFlaws(Record):
    groups: list[list[int]] = Field(default_factory=list)
    same: list[int] = Field(default_factory=list)


def _due(state: RunState, workspace: Workspace) -> list[Assignment]:
    """A lane for each batch of reports in which one that is new looks like another."""
    lanes = [lane.assignment for role in (Role.MERGE, Role.VERIFY) for lane in state.of_role(role)]
    new = state.findings.keys() - {origin for lane in lanes for origin in chain(*lane.listed, *lane.subjects)}
    if not state.settings.verify or not new:
        return []
    assignments, names = [], fresh_names(state, "judge")
    for batch in _batches(state):
        pairs = [*((alike[0], other) for alike in batch for other in alike[1:]), *doubtful_pairs([a[0] for a in batch])]
        if pairs := [pair for pair in pairs if not new.isdisjoint(chain(*map(origins, pair)))]:
            assignments.append(_judge(next(names), list(chain(*batch)), pairs))
    return assignments


JUDGE = Stage(Role.MERGE, _due, after=list(Role), answer=SameFlaws)


def judged_the_same(state: RunState) -> Iterator[tuple[Origin, Origin]]:
    for lane in state.of_role(Role.MERGE):
        if answer := answer_of(lane, SameFlaws):
            listed = dict(enumerate(lane.assignment.listed, 1))
            groups = [[listed[number][0] for number in group if number in listed] for group in answer.groups]
            groups += [pair for number, pair in enumerate(lane.assignment.subjects, 1) if number in answer.same]
            yield from ((group[0], other) for group in groups for other in group[1:])


def _batches(state: RunState) -> Iterator[list[list[Finding]]]:
    """The distinct reports, in sets that are worded alike. Those near each other in the code share a batch."""
    reports = [state.findings[origin] for origin in sorted(state.findings)]
    distinct = {report.origin: report for report in merge_findings(reports, by_wording=False)}
    room = opening_size(state.settings, state.settings.model_for(Role.MERGE)) // (2 * FIELD_CHARS)
    most = max(2, min(room, REPORTS_PER_LANE))
    batch: list[list[Finding]] = []
    for merged in sorted(
        merge_findings(reports), key=lambda each: (each.locations[0].path, each.locations[0].start_line)
    ):
        first, *others = [distinct[origin] for origin in origins(merged) if origin in distinct]
        for start in range(0, max(1, len(others)), most - 1):
            alike = [first, *others[start : start + most - 1]]
            if sum(map(len, batch)) + len(alike) > most:
                yield batch
                batch = []
            batch.append(alike)
    yield batch


def _judge(name: str, reports: Sequence[Finding], pairs: Sequence[tuple[Finding, Finding]]) -> Assignment:
    numbers = {report.origin: number for number, report in enumerate(reports, 1)}
    listed = numbered(REPORT, (as_data(each, {"description", "recommendation"}, FIELD_CHARS) for each in reports))
    alike = numbered(PAIR, (f"[{numbers[a.origin]}, {numbers[b.origin]}]" for a, b in pairs))
    return Assignment(
        lane=Lane(name=name, focus=f"{brief('judge')}\n\n{listed}\n\n{alike}", budget=Budget(max_turns=4)),
        role=Role.MERGE,
        files=[],
        subjects=[[report.origin for report in pair if report.origin] for pair in pairs],
        listed=list(map(origins, reports)),
    )
