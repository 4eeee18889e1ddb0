"""Verification: fresh lanes check and grade the reports, the worst first, once the hunt is over and judged."""

from collections.abc import Iterator, Sequence
from math import ceil

from ...codebase.index import Definition
from ...codebase.workspace import Workspace
from ...common.lines import Lines, LineSet
from ...findings import Finding, Location, Verdict
from ...findings.merge import merge_findings
from ...lanes.formats import FINDING, numbered
from ...lanes.presets import brief
from ...lanes.spec import Assignment, Lane, Role
from ..coverage.extent import characters, to_audit
from ..journal import RunState
from ..plan import opening_size
from .briefing import as_data, batches, fresh_names, origins
from .lapses import lapsed_acceptances
from .outcome import awaiting_a_check, in_force, merged_findings, reports_in
from .stage import Stage
from .verdicts import Checks

REPORTS_PER_LANE = 12
CHARS_PER_REPORT = 10_000
"""Of source in a verifier's opening. It costs less than the turn that would fetch it."""
CONTEXT_LINES = 15
MOST_NEIGHBOURS = 6


def _due(state: RunState, workspace: Workspace) -> list[Assignment]:
    dealt = {origin for lane in state.of_role(Role.VERIFY) for group in lane.assignment.subjects for origin in group}
    if not state.settings.verify or state.findings.keys() <= dealt:
        return []
    findings = in_force(state, merged_findings(state))
    reports = [report for finding in findings for report in _to_check(finding) if dealt.isdisjoint(origins(report))]
    if not reports:
        return []
    room = opening_size(state.settings, state.settings.model_for(Role.VERIFY))
    lanes = ceil(len(reports) / max(1, min(REPORTS_PER_LANE, room // 3_000)))
    # Neighbours in the code share a lane, and with it their source.
    reports.sort(key=lambda report: (report.locations[0].path, report.locations[0].start_line))
    groups = batches(reports, ceil(len(reports) / lanes))
    groups.sort(key=lambda batch: min(report.severity.rank for report in batch))
    shared = _small_scope(workspace, min(room, CHARS_PER_REPORT * len(reports))) if len(groups) > 1 else []
    return [
        Assignment(
            lane=Lane(name=name, focus=_focus(batch)),
            role=Role.VERIFY,
            source=shared or _source(batch, workspace, min(room * 2 // 3, CHARS_PER_REPORT * (len(batch) + 1))),
            files=None if shared else sorted({report.locations[0].path for report in batch}),
            subjects=[origins(report) for report in batch],
        )
        for batch, name in zip(groups, fresh_names(state, "verify"), strict=False)
    ]


VERIFY = Stage(Role.VERIFY, _due, after=list(Role), answer=Checks)


def _to_check(finding: Finding) -> list[Finding]:
    """The reports that need a verdict, each with those that say the very same. A lapsed acceptance takes them all."""
    unchecked = [report for report in reports_in(finding) if report.verdict is Verdict.UNVERIFIED]
    wanted = {report.origin for report in (unchecked if finding.reopened else awaiting_a_check(finding))}
    distinct = merge_findings(unchecked, by_wording=False) if wanted else []
    return [report for report in distinct if not wanted.isdisjoint(origins(report))]


def _focus(reports: Sequence[Finding]) -> str:
    return f"{brief('verifier')}\n\n{numbered(FINDING, map(as_data, reports))}{lapsed_acceptances(reports)}"


def _small_scope(workspace: Workspace, room: int) -> list[Lines]:
    """All of it, if it fits: one cached copy costs less than an excerpt for each lane, and leaves less to fetch."""
    snapshot = workspace.snapshot
    scope = [] if snapshot.changes else to_audit(workspace, snapshot.in_scope)
    return scope if characters(workspace, scope) <= room else []


def _source(reports: Sequence[Finding], workspace: Workspace, room: int) -> list[Lines]:
    source = LineSet()
    for lines in _relevant(reports, workspace):
        # A report can point at a file that the audited change deletes.
        if file := workspace.snapshot.get(lines.path):
            new = source.missing(Lines(lines.path, max(1, lines.start), min(lines.end, file.line_count)))
            if (size := characters(workspace, new)) <= room:
                source.add(new)
                room -= size
    return sorted(source)


def _relevant(reports: Sequence[Finding], workspace: Workspace) -> Iterator[Lines]:
    """The most telling first: the flawed lines, their functions, the related places, callers and callees, the files."""
    index = workspace.index
    flawed = [report.locations[0] for report in reports]
    related = [place for report in reports for place in report.locations[1:]]

    def functions_at(places: Sequence[Location]) -> list[Definition]:
        return [each for at in places if (each := index.enclosing(at.path, at.start_line)) and each.is_function]

    for places in (flawed, related):
        yield from (Lines(at.path, at.start_line - CONTEXT_LINES, at.end_line + CONTEXT_LINES) for at in places)
        yield from map(_lines_of, functions_at(places))
    for function in functions_at(flawed):
        callers = (edge.caller for edge in index.callers(function) if edge.caller.path in workspace.scope)
        callees = (edge.callee for edge in index.callees(function) if edge.callee.path in workspace.snapshot.sources)
        for neighbours in (callers, callees):
            functions = [each for each in dict.fromkeys(neighbours) if each.is_function]
            yield from map(_lines_of, functions[:MOST_NEIGHBOURS])
    yield from (Lines(at.path, 1, 10**9) for at in (*flawed, *related))


def _lines_of(function: Definition) -> Lines:
    return Lines(function.path, function.start_line, function.end_line)
