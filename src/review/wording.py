"""The text of a review and of its comments."""

from collections.abc import Sequence

from ..codebase.secrets import MASK, mask
from ..common.visible import visible
from ..findings import Finding
from ..reports import wording
from ..reports.escapes import plain
from ..reports.markdown.blocks import MAX_COMMENT_BYTES, Blocks, joined, size
from ..reports.markdown.comment import status
from ..reports.permalinks import Permalinks
from ..reports.prose import fence
from ..reports.report import Report
from .diff import Span, Suggestion
from .github import Comment
from .marks import last_line

_MOST_MARKS = 300
_PROSE_BYTES = 30_000
_SUGGESTION_BYTES = 8_000


def comment(report: Report, finding: Finding, path: str, span: Span, suggestion: Suggestion | None) -> Comment:
    write = Blocks.short(Permalinks(report.revision))
    text = joined(f"**{finding.severity.capitalize()}: {write.name(finding.title)}**", *write.story(finding))
    if size(text) > _PROSE_BYTES:
        text = write.listed(finding)
    ending = [wording.OFFLINE * report.offline, write.facts(finding)]
    if suggestion and (block := _suggested(suggestion)):
        span = suggestion.span
    else:
        block = "A patch is in the run's reports. It cannot be suggested here." * bool(finding.replacements)
    body = joined(plain(joined(text, *ending)), block, last_line(report, [finding]))
    if span.start == span.end:
        return Comment(path=path, body=body, line=span.end)
    return Comment(path=path, body=body, line=span.end, start_line=span.start, start_side="RIGHT")


def body(report: Report, inline: int, others: Sequence[Finding]) -> str:
    write = Blocks.short(Permalinks(report.revision))
    shares = {
        "in comments on the diff": inline,
        "below": len(others),
        "in earlier reviews": len(report.findings) - inline - len(others),
    }
    where = ", ".join(f"{number:,} {label}" for label, number in shares.items() if number)
    head = joined(status(report, write), f"**{wording.tally(report)}**: {where}.")
    marks = last_line(report, others[:_MOST_MARKS])
    findings = write.findings(others, MAX_COMMENT_BYTES - size(head) - size(marks))
    return joined(plain(joined(head, *findings)), marks)


def _suggested(suggestion: Suggestion) -> str:
    """Empty unless the lines can go in exactly as they are, since one click commits them, and hold no secret."""
    text = "\n".join(suggestion.lines)
    if MASK in text or mask(visible(text), bare_values=False) != text or size(text) > _SUGGESTION_BYTES:
        return ""
    return fence(text, "suggestion") if suggestion.lines else "```suggestion\n```"
