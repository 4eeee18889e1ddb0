"""What a verifier is told of an acceptance that has lapsed, so that it may uphold it."""

from collections.abc import Sequence

from pydantic_core import to_json

from ...findings import Finding
from ...lanes.formats import ACCEPTANCE, read_numbered
from ...lanes.presets import brief
from ...lanes.spec import Assignment
from .briefing import MAX_FIELD_CHARS


def lapsed_acceptances(findings: Sequence[Finding]) -> str:
    """The end of a verifier's focus, for findings that it numbers from 1. With no reason, there is none to uphold."""
    lines = [
        f"{ACCEPTANCE} {number}: {to_json(facts, ensure_ascii=True).decode()}"
        for number, finding in enumerate(findings, 1)
        if (lapsed := finding.reopened) and lapsed.reason
        for facts in [{"reason": lapsed.reason[:MAX_FIELD_CHARS], "lapsed_because": lapsed.why}]
    ]
    return "\n".join(["", "", brief("lapsed"), "", *lines]) if lines else ""


def was_shown_a_reason(verifier: Assignment, number: int) -> bool:
    return number in read_numbered(ACCEPTANCE, verifier.lane.focus)
