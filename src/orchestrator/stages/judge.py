"""The merge judge: a cheap lane groups the reports that share a root cause, before any is verified."""

from collections import defaultdict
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
    """A lane for each batch that holds two findings which look alike, and which no judge has seen together.

    Reports that were too many for one judge are fewer once merged, and then meet in another batch.
    """
    judges: defaultdict[Origin, set[str]] = defaultdict(set)
    for lane in state.of_role(Role.MERGE):
        for origin in chain(*lane.assignment.listed, *lane.assignment.subjects):
            judges[origin].add(lane.assignment.name)
    if not state.settings.verify or len(state.findings) < 2 or state.findings.keys() <= state.checked:
        return []

    def seen_by(finding: Finding) -> set[str]:
        return {judge for origin in origins(finding) for judge in judges[origin]}

    assignments, names = [], fresh_names(state, "judge")
    for batch in _batches(state):
        pairs = [*((alike[0], other) for alike in batch for other in alike[1:]), *doubtful_pairs([a[0] for a in batch])]
        if pairs := [(a, b) for a, b in pairs if seen_by(a).isdisjoint(seen_by(b))]:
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
    """The findings as they stand, in sets that are worded alike. Those near each other in the code share a batch."""
    reports = [state.findings[origin] for origin in sorted(state.findings)]
    same = [(state.findings[a], state.findings[b]) for a, b in judged_the_same(state)]
    distinct = {finding.origin: finding for finding in merge_findings(reports, same, by_wording=False)}
    leads = [state.findings[origin] for origin in distinct if origin]
    room = opening_size(state.settings, state.settings.model_for(Role.MERGE)) // (2 * FIELD_CHARS)
    most = max(2, min(room, REPORTS_PER_LANE))
    batch: list[list[Finding]] = []
    for merged in sorted(
        merge_findings(leads), key=lambda each: (each.locations[0].path, each.locations[0].start_line)
    ):
        first, *others = [distinct[origin] for origin in origins(merged)]
        for start in range(0, max(1, len(others)), most - 1):
            alike = [first, *others[start : start + most - 1]]
            if sum(map(len, batch)) + len(alike) > most:
                yield batch
                batch = []
            batch.append(alike)
    yield batch


def _judge(name: str, reports: Sequence[Finding], pairs: Sequence[tuple[Finding, Finding]]) -> Assignment:
    numbers = {report.origin: number for number, report in enumerate(reports, 1)}
    listed = numbered(
        REPORT, (as_data(each, {"description", "recommendation", "lanes"}, FIELD_CHARS) for each in reports)
    )
    alike = numbered(PAIR, (f"[{numbers[a.origin]}, {numbers[b.origin]}]" for a, b in pairs))
    return Assignment(
        lane=Lane(name=name, focus=f"{brief('judge')}\n\n{listed}\n\n{alike}", budget=Budget(max_turns=4)),
        role=Role.MERGE,
        files=[],
        subjects=[[report.origin for report in pair if report.origin] for pair in pairs],
        listed=list(map(origins, reports)),
    )
