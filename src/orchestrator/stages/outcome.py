"""The findings as they stand: merged, with what the judges and verifiers have said applied."""

from collections.abc import Iterable, Mapping
from itertools import chain

from ...findings import Finding, Location, Origin, Verdict
from ...findings.merge import merge_findings
from ...lanes.spec import Role
from ..journal import RunState
from .judge import judged_the_same
from .lapses import was_shown_a_reason
from .verdicts import Checks

# A merged finding is rejected only if every report of it was, since a merge can be wrong.
_PRECEDENCE = [Verdict.CONFIRMED, Verdict.UNDECIDED, Verdict.UNVERIFIED, Verdict.REJECTED]


def merged_findings(state: RunState, origins: Iterable[Origin] | None = None) -> list[Finding]:
    """Of all findings, or of those with these origins."""
    verdicts = _verdicts(state)
    findings = {
        origin: state.findings[origin].model_copy(update=verdicts.get(origin))
        for origin in sorted(state.findings if origins is None else origins)
    }
    same = [(findings[a], findings[b]) for a, b in judged_the_same(state) if a in findings and b in findings]
    return [_with_joint_verdict(finding) for finding in merge_findings(list(findings.values()), same)]


def in_force(state: RunState, findings: list[Finding]) -> list[Finding]:
    baseline = state.settings.baseline
    return baseline.apply(findings)[0] if baseline else findings


def _verdicts(state: RunState) -> dict[Origin, Mapping[str, object]]:
    """The fields that verification sets, for each finding that a verifier was given."""
    verdicts: dict[Origin, Mapping[str, object]] = {}
    for lane in state.of_role(Role.VERIFY):
        subjects = lane.assignment.subjects
        ended = lane.ended
        for check in Checks.model_validate(ended.answer).verdicts if ended and ended.answer else ():
            # One that the cap cut short says "undecided" of whatever it did not get to.
            if check.verdict != "undecided" or not lane.can_go_on:
                guard = Location(**check.guard.model_dump()) if check.verdict == "rejected" and check.guard else None
                fields: dict[str, object] = {"verdict": Verdict(check.verdict), "verdict_reason": check.reason}
                fields |= {
                    "guard": guard,
                    "upheld": check.upheld and was_shown_a_reason(lane.assignment, check.finding),
                }
                verdicts |= dict.fromkeys(subjects[check.finding - 1], fields)
        why = f"Its verifier did not complete. {ended.reason if ended else 'The audit was stopped.'}"
        for origin in chain.from_iterable(subjects):
            verdicts.setdefault(origin, {"verdict_reason": why})
    return verdicts


def _with_joint_verdict(finding: Finding) -> Finding:
    decisive = min((finding, *finding.duplicates), key=lambda member: _PRECEDENCE.index(member.verdict))
    joint = {name: getattr(decisive, name) for name in ("verdict", "verdict_reason", "guard", "upheld")}
    # A duplicate that came too late to be checked shares the verdict, so that the order of arrival does not show.
    duplicates = [
        other.model_copy(update=joint) if other.verdict is Verdict.UNVERIFIED else other for other in finding.duplicates
    ]
    return finding.model_copy(update=joint | {"duplicates": duplicates})
