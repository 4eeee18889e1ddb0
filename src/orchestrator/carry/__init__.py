"""What still holds of an earlier audit, in the source as it now stands."""

from .carried import Carried, Earlier
from .changes import Changes, require_same_repository
from .findings import OUT_OF_SCOPE, carry_findings
from .readings import carry_readings, method_of, stands_in

__all__ = [
    "OUT_OF_SCOPE",
    "Carried",
    "Changes",
    "Earlier",
    "carry_findings",
    "carry_readings",
    "method_of",
    "require_same_repository",
    "stands_in",
]
