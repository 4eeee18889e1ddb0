"""The report as Markdown that fits a pull-request comment."""

from collections.abc import Sequence

from .. import wording
from ..escapes import plain
from ..permalinks import Permalinks
from ..prose import inline
from ..report import Report
from .blocks import MAX_COMMENT_BYTES, Blocks, fit, joined, size

_SECTION_BYTES = 5_000


def comment(report: Report) -> str:
    # Links would take the room of findings.
    write = Blocks.short(Permalinks(None))
    revision = f" at {write.name(wording.revision(report.revision))}" if report.revision else ""
    head = [status(report, write), f"**{wording.tally(report)}** in {write.code(report.repository)}{revision}."]
    gaps = [f"- {write.name(gap.heading)}: {write.some(gap.names)}" for gap in wording.gaps(report)]
    foot = [
        _part("Rejected by the verifier", [write.dismissed(one, one.verdict_reason) for one in report.rejected]),
        _part("Suppressed by the baseline", [write.dismissed(one, one.suppression or "") for one in report.suppressed]),
        *(_part(heading, list(map(write.absent, findings))) for heading, findings in wording.absent(report)),
        _part("Open questions", [f"- {write.name(question.text)}" for question in report.open_questions]),
        _part("What was left out", gaps),
        f"laneaudit, {write.name(report.tier)} tier: {inline(wording.bill(report))}.",
    ]
    room = MAX_COMMENT_BYTES - sum(map(size, head + foot))
    return plain(joined(*head, *write.findings(report.findings, room), *foot)) + "\n"


def status(report: Report, write: Blocks) -> str:
    cautions = [f"- {inline(wording.clip(caution, write.paragraph_chars))}" for caution in wording.cautions(report)]
    return joined(f"## {write.name(wording.headline(report))}", fit(cautions, _SECTION_BYTES))


def _part(heading: str, items: Sequence[str]) -> str:
    return f"### {heading}\n\n{fit(items, _SECTION_BYTES)}" if items else ""
