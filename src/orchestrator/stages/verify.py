"""Verification: fresh lanes check the merged findings, most severe first and batched by file."""

from collections import defaultdict
from collections.abc import Sequence

from ...codebase.workspace import Workspace
from ...common.lines import Lines, LineSet
from ...findings import Finding, Verdict
from ...lanes.formats import FINDING, numbered
from ...lanes.presets import brief
from ...lanes.spec import Assignment, Lane, Role
from ..coverage.extent import characters
from ..journal import RunState
from ..plan import opening_size
from .briefing import as_data, batches, fresh_names, origins
from .lapses import lapsed_acceptances
from .outcome import in_force, merged_findings
from .stage import Stage
from .verdicts import Checks

FINDINGS_PER_LANE = 6
CONTEXT_LINES = 30


def _due(state: RunState, workspace: Workspace) -> list[Assignment]:
    """While others still hunt, only the findings of lanes that have ended are taken up."""
    if not state.settings.verify:
        return []
    verifiers = state.of_role(Role.VERIFY)
    assigned = {origin for lane in verifiers for group in lane.assignment.subjects for origin in group}
    new = {origin for origin in state.findings.keys() - assigned if state.lanes[origin.lane].ended}
    if not new:
        return []
    pending = {origin for lane in verifiers if not lane.ended for group in lane.assignment.subjects for origin in group}
    paths = {_path(state.findings[origin]) for origin in new}
    nearby = [origin for origin in new | assigned if _path(state.findings[origin]) in paths]

    by_file = defaultdict(list)
    for finding in in_force(state, merged_findings(state, nearby if state.busy(Role.PLAN, Role.HUNT) else None)):
        members = origins(finding)
        # A late duplicate waits for the check that is under way, and needs its own only if that one rejects.
        if finding.verdict is Verdict.UNVERIFIED and not new.isdisjoint(members) and pending.isdisjoint(members):
            by_file[_path(finding)].append(finding)
    groups = [batch for findings in by_file.values() for batch in batches(findings, FINDINGS_PER_LANE)]
    groups.sort(key=lambda batch: min(finding.severity.rank for finding in batch))
    return [
        _verifier(name, batch, state, workspace)
        for batch, name in zip(groups, fresh_names(state, "verify"), strict=False)
    ]


VERIFY = Stage(Role.VERIFY, _due, answer=Checks)


def _verifier(name: str, findings: Sequence[Finding], state: RunState, workspace: Workspace) -> Assignment:
    listed = numbered(FINDING, map(as_data, findings))
    path = _path(findings[0])
    # A finding can point at a file that the audited change deletes.
    last = file.line_count if (file := workspace.snapshot.get(path)) else 0
    places = [finding.locations[0] for finding in findings]
    around = (
        Lines(path, max(1, at.start_line - CONTEXT_LINES), min(last, at.end_line + CONTEXT_LINES)) for at in places
    )
    source = list(LineSet(around))
    fits = characters(workspace, source) <= opening_size(state.settings, state.settings.model_for(Role.VERIFY)) // 3
    return Assignment(
        lane=Lane(name=name, focus=f"{brief('verifier')}\n\n{listed}{lapsed_acceptances(findings)}"),
        role=Role.VERIFY,
        source=source if fits else [],
        files=[path],
        subjects=[origins(finding) for finding in findings],
    )


def _path(finding: Finding) -> str:
    return finding.locations[0].path
