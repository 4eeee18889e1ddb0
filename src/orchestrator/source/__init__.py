"""Reading the repository for a new run, a recheck or a resume, with what each of them carries."""

from .recheck import recheck_request
from .workspace import SourceChangedError, prepare, reopen_workspace, revised_workspace, unchanged_snapshot

__all__ = [
    "SourceChangedError",
    "prepare",
    "recheck_request",
    "reopen_workspace",
    "revised_workspace",
    "unchanged_snapshot",
]
