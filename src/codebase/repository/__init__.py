"""The audited repository as data: which files there are, how each stands in the audit, and their text."""

from .changes import Change, Removal
from .credentials import CredentialFile
from .disk import installed_program
from .generated import claims_to_be_generated
from .globs import matcher
from .kinds import OWN_OUTPUT, is_code
from .revision import Revision, revision_of
from .scope import Scope
from .scope_file import read_scope_file
from .snapshot import Snapshot
from .source import UNCHANGED, Source, Standing
from .survey import take_snapshot
from .text import read_user_file

__all__ = [
    "OWN_OUTPUT",
    "UNCHANGED",
    "Change",
    "CredentialFile",
    "Removal",
    "Revision",
    "Scope",
    "Snapshot",
    "Source",
    "Standing",
    "claims_to_be_generated",
    "installed_program",
    "is_code",
    "matcher",
    "read_scope_file",
    "read_user_file",
    "revision_of",
    "take_snapshot",
]
