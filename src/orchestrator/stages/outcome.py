"""The findings as they stand: merged as the judges said, each report with what its own verifier made of it."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain

from ...findings import Finding, Location, Origin, Verdict
from ...findings.merge import merge_findings
from ...findings.merge.wording import terms
from ...lanes.spec import Assignment, Role
from ..journal import RunState
from .judge import judged_the_same
from .lapses import was_shown_a_reason
from .verdicts import Check, Checks

_PRECEDENCE = [Verdict.CONFIRMED, Verdict.UNDECIDED, Verdict.UNVERIFIED, Verdict.REJECTED]
_BY_NOTES = "Your notes accept it: "


def merged_findings(state: RunState) -> list[Finding]:
    """Most severe first. Wording joins reports only where no model will, since it takes two flaws for one."""
    verdicts = _verdicts(state)
    reports = {origin: _graded(state.findings[origin], verdicts.get(origin, {})) for origin in sorted(state.findings)}
    same = [(reports[a], reports[b]) for a, b in judged_the_same(state) if a in reports and b in reports]
    if state.format_version == 1:
        return [_as_format_1_has_it(finding) for finding in merge_findings(reports.values(), same)]
    merged = merge_findings(reports.values(), same, by_wording=not state.settings.verify)
    return sorted(map(_led_by_the_worst, merged), key=lambda finding: finding.severity.rank)


def in_force(state: RunState, findings: list[Finding]) -> list[Finding]:
    baseline = state.settings.baseline
    return baseline.apply(findings)[0] if baseline else findings


def is_accepted_by(notes: str, suppression: str) -> bool:
    """The user's word counts only where it is really theirs."""
    quoted = suppression.removeprefix(_BY_NOTES)
    return suppression.startswith(_BY_NOTES) and " " in quoted and quoted in " ".join(notes.split())


def reports_in(finding: Finding) -> list[Finding]:
    return [finding.model_copy(update={"duplicates": []}), *finding.duplicates]


def awaiting_a_check(finding: Finding) -> list[Finding]:
    """One report for each place of the flaw. Another of that place is checked only if this one is rejected."""
    reports, awaiting = reports_in(finding), []
    places = {_place(report) for report in reports if report.verdict in (Verdict.CONFIRMED, Verdict.UNDECIDED)}
    for report in reports:
        if report.verdict is Verdict.UNVERIFIED and _place(report) not in places:
            places.add(_place(report))
            awaiting.append(report)
    return awaiting


def _place(report: Finding) -> tuple[str, str | int]:
    at = report.locations[0]
    return at.path, at.function or at.start_line


def _led_by_the_worst(finding: Finding) -> Finding:
    """The worst report that stands speaks for all, so the finding is rejected only if every report of it was."""
    if not finding.duplicates:
        return finding
    reports = reports_in(finding)
    checked = [report for report in reports if report.verdict in (Verdict.CONFIRMED, Verdict.UNDECIDED)]
    titles = [terms(report.title) for report in reports]
    common = Counter(term for title in titles for term in title)
    # Among equals, the one that says what most of them say: an odd one out may have been merged by mistake.
    echoes = {
        report.origin: sum(common[term] for term in title) / max(1, len(title))
        for report, title in zip(reports, titles, strict=True)
    }
    lead = min(
        [*checked, *awaiting_a_check(finding)] or reports,
        key=lambda each: (
            bool(each.suppression),
            each.severity.rank,
            _PRECEDENCE.index(each.verdict),
            -echoes[each.origin],
        ),
    )
    others = [_with_own_lane(report) for report in reports if report.origin != lead.origin]
    return lead.model_copy(update={"duplicates": others, "lanes": finding.lanes})


def _with_own_lane(report: Finding) -> Finding:
    return report.model_copy(update={"lanes": [report.origin.lane]}) if report.origin else report


def _as_format_1_has_it(finding: Finding) -> Finding:
    """Those runs checked each merged finding once, as a whole."""
    decisive = min(reports_in(finding), key=lambda report: _PRECEDENCE.index(report.verdict))
    joint = {name: getattr(decisive, name) for name in ("verdict", "verdict_reason", "guard")}
    duplicates = [
        other.model_copy(update=joint) if other.verdict is Verdict.UNVERIFIED else other for other in finding.duplicates
    ]
    return finding.model_copy(update=joint | {"duplicates": duplicates})


def _graded(report: Finding, fields: Mapping[str, object]) -> Finding:
    return report.model_copy(update={**fields, "reported_severity": report.severity if "severity" in fields else None})


def _verdicts(state: RunState) -> dict[Origin, Mapping[str, object]]:
    """The fields that verification sets, for each report that a verifier was given."""
    verdicts: dict[Origin, Mapping[str, object]] = {}
    for lane in state.of_role(Role.VERIFY):
        subjects, ended = lane.assignment.subjects, lane.ended
        for check in Checks.model_validate(ended.answer).verdicts if ended and ended.answer else ():
            # One that the cap cut short says "undecided" of whatever it did not get to.
            if check.verdict != "undecided" or not lane.can_go_on:
                fields = _fields(check, lane.assignment, state.settings.context)
                verdicts |= dict.fromkeys(subjects[check.finding - 1], fields)
        why = f"Its verifier did not complete. {ended.reason if ended else 'The audit was stopped.'}"
        for origin in chain.from_iterable(subjects):
            verdicts.setdefault(origin, {"verdict_reason": why})
    return verdicts


def _fields(check: Check, verifier: Assignment, notes: str) -> dict[str, object]:
    fields: dict[str, object] = {"verdict": Verdict(check.verdict), "verdict_reason": check.reason}
    if check.verdict == "rejected":
        return fields | {"guard": check.guard and Location(**check.guard.model_dump())}
    # A verifier that could not settle a finding has no ground to lower it.
    if check.severity and check.verdict == "confirmed":
        fields["severity"] = check.severity
    if is_accepted_by(notes, suppression := _BY_NOTES + " ".join((check.accepted or "").split())):
        fields["suppression"] = suppression
    return fields | {
        "condition": check.condition or "",
        "known": check.known and Location(**check.known.model_dump()),
        "upheld": check.upheld and was_shown_a_reason(verifier, check.finding),
    }
