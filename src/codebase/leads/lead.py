"""A place that a rule or an outside analyzer points at."""

from pydantic import Field

from ...common.records import Record
from ...findings import Severity


class Lead(Record):
    """Worth a look, and not yet a finding. Lines are counted from 1, both ends included."""

    path: str
    start_line: int = Field(ge=1)
    end_line: int = Field(ge=1)
    rule: str
    title: str
    description: str
    recommendation: str = ""
    severity: Severity
    cwe: str | None = None
    topic: str = ""
    """The name of the preset that it belongs to; empty if unknown."""
