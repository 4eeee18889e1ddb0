"""The findings that a user names by their ids."""

from collections.abc import Sequence

from ...common.errors import SetupError
from ...common.listing import some
from ...findings import Finding
from ...findings.fix import FixState
from ...reports.report import Report


def named_findings(report: Report, ids: Sequence[str], absent: Sequence[Finding] = ()) -> list[Finding]:
    """An id may be cut short, as long as it fits only one. Raises `SetupError`."""
    known = {finding.id: finding for finding in (*report.findings, *report.suppressed, *report.rejected, *absent)}
    chosen = {}
    for given in (each.strip().lower() for each in ids):
        fitting = [given] if given in known else [name for name in known if given and name.startswith(given)]
        if len(fitting) != 1:
            problem = f"Several findings start with {given!r}" if fitting else f"This run has no finding {given!r}"
            raise SetupError(f"{problem}. The ids are: {some(fitting or list(known), 10) or 'none'}.")
        if not known[fitting[0]].origin:
            raise SetupError(f"{given} is a file of credentials, which no lane may read. Remove it, and rotate them.")
        chosen[fitting[0]] = known[fitting[0]]
    return list(chosen.values())


def unfixed_findings(report: Report, *, can_prove: bool) -> list[Finding]:
    """Those in force that lack a patch as good as this request could give."""
    enough = [FixState.PROVED] if can_prove else [FixState.PROVED, FixState.UNTESTED]
    return [
        finding for finding in report.findings if finding.origin and not (finding.fix and finding.fix.state in enough)
    ]
