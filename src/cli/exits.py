"""The exit codes."""

from enum import IntEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..reports.report import Report


class Exit(IntEnum):
    COMPLETE = 0
    FINDINGS = 1
    NOT_STARTED = 2
    INCOMPLETE = 3
    INTERRUPTED = 130


def exit_for(report: "Report", fail_on: str | None) -> Exit:
    from ..findings import Severity

    if fail_on and any(finding.severity.rank <= Severity(fail_on).rank for finding in report.findings):
        return Exit.FINDINGS
    return Exit.COMPLETE if report.complete else Exit.INCOMPLETE
