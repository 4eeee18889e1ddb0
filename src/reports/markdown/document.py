"""The whole report as a Markdown document, to hand to a client or a contest."""

from collections.abc import Iterable, Iterator, Sequence

from .. import handover, wording
from ..escapes import plain
from ..permalinks import Permalinks
from ..prose import code, inline, paragraphs
from ..report import Report
from .blocks import Blocks, joined, link

_EXCLUDED_NAMES = 20


def document(report: Report) -> str:
    write = Blocks(Permalinks(report.revision))
    findings = list(handover.numbered(report.findings))
    summary = [
        (
            number,
            inline(one.title),
            one.severity.capitalize(),
            one.verdict,
            "".join(map(write.place, one.locations[:1])),
        )
        for number, one in findings
    ]
    scope = [
        (code(row.path), f"{row.files:,}", f"{row.lines:,}", row.share_read)
        for row in handover.scope_rows(report.coverage)
    ]
    questions = [f"{inline(question.text)} ({code(question.lane)})" for question in report.open_questions]
    text = joined(
        f"# Security audit of {inline(report.repository)}",
        f"**{inline(wording.headline(report))}.**",
        _list(map(inline, wording.cautions(report))),
        _table(("Repository", code(report.repository)), list(_facts(report, write.links))),
        _part("Scope", _table(("Path", "Files", "Lines", "Read"), scope)),
        _part(
            "Summary", f"{wording.tally(report)}.", _table(("No.", "Title", "Severity", "Verdict", "Place"), summary)
        ),
        _part("Threat map", paragraphs(report.threat_map)),
        _part("Findings", *(write.section(finding, f"[{number}]") for number, finding in findings)),
        _part(
            "Rejected by the verifier", "\n".join(write.dismissed(one, one.verdict_reason) for one in report.rejected)
        ),
        _part(
            "Suppressed by the baseline",
            "\n".join(write.dismissed(one, one.suppression or "") for one in report.suppressed),
        ),
        *(_part(heading, "\n".join(map(write.absent, findings))) for heading, findings in wording.absent(report)),
        _part("Open questions", _list(questions)),
        _part("What was not read", *_not_read(report)),
    )
    return plain(text) + "\n"


def _facts(report: Report, links: Permalinks) -> Iterator[tuple[str, str]]:
    if revision := report.revision:
        yield "Commit", link(code(revision.commit), links.commit()) + f", {wording.DIRTY}" * revision.dirty
        if revision.branch:
            yield "Branch", code(revision.branch)
    else:
        yield "Commit", wording.NO_COMMIT
    yield "Scope", inline(handover.scope(report))
    yield "Date", handover.started(report)
    yield "Method", inline(f"laneaudit, {report.tier} tier: {wording.bill(report)}")


def _not_read(report: Report) -> Iterator[str]:
    unread = [(code(path), lines) for path, lines in handover.unread(report.coverage)]
    yield _table(("File", "Unread lines"), unread) or wording.all_read(report)
    yield _list(
        f"{inline(gap.heading)}: {wording.some(gap.names, len(gap.names) if gap.serious else _EXCLUDED_NAMES, code)}"
        for gap in wording.other_gaps(report)
    )


def _part(heading: str, *blocks: str) -> str:
    return joined(f"## {heading}", *blocks) if any(blocks) else ""


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    # A bar ends a cell even inside a code span, and a table drops one backslash before it reads the cell.
    cells = ([cell.replace("|", r"\|") for cell in row] for row in (headings, ["---"] * len(headings), *rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells) if rows else ""
