"""Starting a run from an earlier one."""

from ...codebase.repository import Revision
from ...codebase.workspace import Workspace
from ...common.errors import SetupError
from ...findings import Finding, Life, Verdict
from ...reports.report import Reading, Report, Since
from ..carry import (
    OUT_OF_SCOPE,
    Carried,
    Changes,
    Earlier,
    carry_findings,
    carry_readings,
    method_of,
    require_same_repository,
    stands_in,
)
from ..config.request import AuditRequest
from ..config.settings import Settings
from ..coverage.manifest import ScopeManifest
from ..results.selection import named_findings
from ..runs import LAST, earlier_report, last_run
from ..stages.outcome import is_accepted_by, reports_in

ASKED = "A recheck was asked for."


def report_to_carry(request: AuditRequest) -> Report | None:
    """Raises `SetupError`."""
    if not (run := request.since):
        return None
    return earlier_report(last_run(request.settings.repo, offline=request.settings.offline) if run == LAST else run)


def carry(
    earlier: Report, request: AuditRequest, workspace: Workspace, manifest: ScopeManifest, revision: Revision | None
) -> Carried:
    settings, changes = request.settings, Changes(earlier.passages or {}, manifest, workspace)
    require_same_repository(earlier, revision, changes)
    readings = carry_readings(_good_enough(earlier.readings, request), changes)
    known = (*earlier.findings, *earlier.suppressed, *earlier.rejected, *earlier.absent)
    apart = (report for finding in known for report in _to_verify_apart(finding, settings) if report.locations)
    numbered = dict(enumerate((_as_carried(finding, settings) for finding in apart), 1))
    findings = carry_findings(numbered, {finding.id for finding in earlier.absent}, changes, settings)
    # The planner's account of a system outlasts a change to a small part of it.
    is_mapped = readings and 2 * sum(lines.size for lines in changes.unsettled) < manifest.lines
    return Carried(
        since=Since(started_at=earlier.started_at, commit=earlier.revision.commit if earlier.revision else None),
        readings=readings,
        changed=changes.unsettled,
        findings=_as_asked(findings, earlier, request) if settings.rechecking else findings,
        long_fixed=[finding.id for finding in earlier.absent if finding.life is Life.FIXED],
        threat_map=earlier.threat_map if is_mapped else "",
    )


def _good_enough(readings: list[Reading], request: AuditRequest) -> list[Reading]:
    """A recheck reads nothing of the scope, and hands on all that holds."""
    settings = request.settings
    if settings.rechecking:
        return readings
    wanted = [method_of(settings, lane) for lane in request.lanes] if request.lanes else [method_of(settings)]
    return [reading for reading in readings if any(stands_in(reading, method) for method in wanted)]


def _to_verify_apart(finding: Finding, settings: Settings) -> list[Finding]:
    """Reports that no verifier has seen may have been joined by their wording alone."""
    unchecked = finding.verdict is Verdict.UNVERIFIED and not finding.life_reason
    if not (unchecked and settings.verify) or settings.rechecking:
        return [finding]
    return [report.model_copy(update={"origin": finding.origin}) for report in reports_in(finding)]


def _as_carried(finding: Finding, settings: Settings) -> Finding:
    """What is accepted is for today's baseline and notes to say."""
    accepted = finding.suppression if is_accepted_by(settings.context, finding.suppression or "") else None
    life = {} if finding.life in (Life.FIXED, Life.UNKNOWN) else {"life": Life.STILL_THERE, "life_reason": ""}
    duplicates = [other.model_copy(update={"reopened": None}) for other in finding.duplicates]
    return finding.model_copy(update=life | {"suppression": accepted, "reopened": None, "duplicates": duplicates})


def _as_asked(findings: list[Earlier], earlier: Report, request: AuditRequest) -> list[Earlier]:
    """A lane for each finding that was named, though nothing near it has changed: a fix can stand anywhere."""
    unsettled = [finding for finding in earlier.absent if finding.life is Life.UNKNOWN]
    asked = (
        named_findings(earlier, request.recheck, earlier.absent) if request.recheck else [*earlier.findings, *unsettled]
    )
    ids = {finding.id for finding in asked if finding.origin}
    if outside := [each.finding.id for each in findings if each.doubt == OUT_OF_SCOPE and each.finding.id in ids]:
        if request.recheck:
            raise SetupError(f"The finding {outside[0]} is in a file that is now out of scope.")
        ids -= set(outside)

    def settled(each: Earlier) -> Earlier:
        if each.finding.id in ids:
            return each.model_copy(update={"recheck": True, "adopted": False, "doubt": each.doubt or ASKED})
        return each.model_copy(update={"recheck": False, "adopted": False})

    return list(map(settled, findings))
