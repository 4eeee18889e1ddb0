"""An acceptance covers the code and the severity that were accepted, and lapses when either changes."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field

from ...codebase.workspace import Workspace
from ...common.records import Record
from ...findings import Finding, Reopening, Verdict
from .anchoring import anchor
from .matching import match
from .sighting import Sighting

NO_REASON = "In the baseline, with no reason given."


class Entry(Sighting):
    """An accepted finding."""

    reason: str = ""

    @classmethod
    def of(cls, finding: Finding) -> Self:
        """With the reason that it was accepted for before, if any."""
        reason = finding.reopened.reason if finding.reopened else finding.suppression or ""
        return super().of(finding).model_copy(update={"reason": "" if reason == NO_REASON else reason})

    def judge(self, finding: Finding) -> Finding:
        """The finding that is this entry's flaw: suppressed, reopened, or both if a verifier upheld the reason."""
        reason = self.reason.strip()
        if not (changes := self.changes(Sighting.of(finding))):
            return finding.model_copy(update={"suppression": reason or NO_REASON})
        lapse = {"reopened": Reopening(id=self.shared_id, reason=reason, why=" ".join(changes))}
        duplicates = [other.model_copy(update=lapse) for other in finding.duplicates]
        suppression = reason if reason and _is_upheld(finding) else None
        return finding.model_copy(update=lapse | {"duplicates": duplicates, "suppression": suppression})


class Baseline(Record):
    entries: list[Entry] = Field(default_factory=list)

    def anchor(self, workspace: Workspace) -> Self:
        return self.model_copy(update={"entries": anchor(self.entries, workspace)})

    def apply(self, findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding], list[Entry]]:
        """The findings in force, those suppressed, each with its reason, and the entries that matched nothing."""
        matches = match(self.entries, findings)
        judged = [self.entries[matches[n]].judge(each) if n in matches else each for n, each in enumerate(findings)]
        used = set(matches.values())
        return (
            [finding for finding in judged if not finding.suppression],
            [finding for finding in judged if finding.suppression],
            [entry for number, entry in enumerate(self.entries) if number not in used],
        )

    @property
    def warnings(self) -> list[str]:
        if not (blind := sum(bool(entry.quote) and not entry.fingerprint for entry in self.entries)):
            return []
        return [
            f"{blind:,} of the baseline's entries record no fingerprint, so a changed guard may not reopen them. "
            "Add them with `laneaudit baseline RUN --out FILE`, where RUN is an audit of everything with this baseline."
        ]


def _is_upheld(finding: Finding) -> bool:
    """For every report of it that stands, since one of them may be of a second flaw."""
    reports = [report for report in (finding, *finding.duplicates) if report.verdict is not Verdict.REJECTED]
    return bool(reports) and all(report.upheld for report in reports)
