"""The finding for a committed credential file. It is made here, since no lane is ever shown such a file."""

from ...codebase.repository import CredentialFile
from ...findings import Finding, Location, Severity, Verdict
from ...tools.evidence import identify

_CWE = "CWE-798"


def credential_finding(file: CredentialFile) -> Finding:
    """It quotes nothing, and its id depends on the path alone."""
    location = Location(path=file.path, start_line=file.line, end_line=file.line)
    return Finding(
        id=identify(location, _CWE),
        title="Credential file committed to the repository",
        description="Git tracks this file, and it holds what looks like a real key, token or password.",
        severity=Severity.LOW if file.is_sample else Severity.HIGH,
        locations=[location],
        cwe=_CWE,
        impact="Everyone who can read the repository or its history can use the credential.",
        recommendation="Replace the credential, remove the file from git, and add it to .gitignore.",
        verdict=Verdict.CONFIRMED,
        verdict_reason="Checked on this machine. The file was not sent to a model, and the credential was not tried.",
    )
