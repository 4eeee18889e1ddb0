"""A report in the manner of a compiler's diagnostics."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console

from ...findings import Finding, Location, Severity
from .. import wording
from ..escapes import one_line, plain
from ..report import Report
from .lines import BLANK, Line, print_lines, wrapped

_COLOURS = {
    Severity.CRITICAL: "bold magenta",
    Severity.HIGH: "bold red",
    Severity.MEDIUM: "bold yellow",
    Severity.LOW: "bold cyan",
    Severity.INFO: "bold blue",
}
_FRAME = "blue"
_QUOTE_LINES = 12
_PATCH_LINES = 30
_LINE_CHARS = 240
_NAMES = 5


def print_report(report: Report, console: Console) -> None:
    print_lines(_report(report, console.width), console)


def _report(report: Report, width: int) -> Iterator[Line]:
    yield from _status(report, width)
    if report.revision:
        yield [(f"Commit {wording.revision(report.revision)}", "dim")]
    for finding in report.findings:
        yield BLANK
        yield from _finding(finding, width)
    yield from _dismissed(report, width)
    if report.open_questions:
        yield from (BLANK, [("Open questions", "bold")])
    for question in report.open_questions:
        yield from wrapped(f"{question.text} ({one_line(question.lane)})", width, "  - ")
    yield from left_out(list(wording.gaps(report)), width)
    yield BLANK
    if report.findings:
        # By now the top has scrolled away.
        yield from _status(report, width)
    yield [(wording.tally(report), "bold")]
    yield [(wording.bill(report), "dim")]


def _status(report: Report, width: int) -> Iterator[Line]:
    yield [
        (wording.status(report), "bold green" if report.complete else "bold red"),
        (f": {wording.reading(report)}", ""),
    ]
    for caution in wording.cautions(report):
        yield from wrapped(caution, width, "  - ", "yellow")


def _finding(finding: Finding, width: int) -> Iterator[Line]:
    colour = _COLOURS[finding.severity]
    cwe = f"[{one_line(finding.cwe)}]" if finding.cwe else ""
    yield [(finding.severity + cwe, colour), (f": {one_line(finding.title)}", "bold")]
    margin = " " * max((len(str(location.end_line)) for location in finding.locations), default=1)
    for location in finding.locations[:1]:
        inside = f" in {one_line(location.function)}" if location.function else ""
        yield [(f"{margin}--> ", _FRAME), (wording.place(location), ""), (inside, "dim")]
        yield from _source(location, margin, colour)
    notes = [finding.description, *(f"{label.lower()}: {text}" for label, text in wording.details(finding))]
    if related := finding.locations[1:]:
        notes.append(f"related: {wording.some([wording.place(location) for location in related], _NAMES)}")
    for note in notes:
        yield from wrapped(note, width, f"{margin} = ", lead_style=_FRAME)
    if finding.fix and finding.fix.patch:
        yield from _patch(finding.fix.patch, margin)
    facts = [f"id {finding.id}"] if finding.verdict_reason else [finding.verdict, f"id {finding.id}"]
    if finding.life:
        facts.insert(0, wording.life(finding))
    if finding.lanes:
        facts.append(f"from {wording.some(finding.lanes, _NAMES)}")
    if finding.duplicates:
        facts.append(f"{wording.count(len(finding.duplicates), 'duplicate')} merged")
    yield from wrapped("; ".join(facts), width, f"{margin} = ", "dim", _FRAME)


def _source(location: Location, margin: str, colour: str) -> Iterator[Line]:
    if not location.quote:
        return
    lines = wording.quoted(location).expandtabs(4).split("\n")
    yield [(f"{margin} |", _FRAME)]
    for number, line in enumerate(lines[:_QUOTE_LINES], location.start_line):
        bar = "| " if len(lines) > 1 else ""
        yield [(f"{number:>{len(margin)}} | ", _FRAME), (bar, colour), (wording.clip(line, _LINE_CHARS), "")]
    if len(lines) == 1:
        yield [(f"{margin} | ", _FRAME), ("^" * cell_len(plain(lines[0][:_LINE_CHARS])), colour)]
    elif len(lines) > _QUOTE_LINES:
        yield [(f"{margin} | ", _FRAME), (f"... {wording.count(len(lines) - _QUOTE_LINES, 'more line')}", "dim")]
    else:
        yield [(f"{margin} |", _FRAME)]


def _patch(patch: str, margin: str) -> Iterator[Line]:
    lines = patch.expandtabs(4).rstrip("\n").split("\n")
    for line in lines[:_PATCH_LINES]:
        colour = {"+": "green", "-": "red"}.get(line[:1], "dim")
        yield [(f"{margin} | ", _FRAME), (wording.clip(line, _LINE_CHARS), colour)]
    if len(lines) > _PATCH_LINES:
        yield [(f"{margin} | ", _FRAME), (f"... {wording.count(len(lines) - _PATCH_LINES, 'more line')}", "dim")]


def _dismissed(report: Report, width: int) -> Iterator[Line]:
    """Rejected findings stay in view, since a verifier can be wrong. The user chose the suppressed ones."""
    for heading, findings in (("Rejected by the verifier", report.rejected), *wording.absent(report)):
        if findings:
            yield from (BLANK, [(heading, "bold")])
        for finding in findings:
            places = "".join(f" ({wording.place(location)})" for location in finding.locations[:1])
            named = f" id {one_line(finding.id)}" if finding.life else ""
            yield [(f"  {finding.severity}: {one_line(finding.title)}", ""), (places + named, "dim")]
            guard = f" Guard: {wording.place(finding.guard)}" if finding.guard else ""
            yield from wrapped((finding.life_reason or finding.verdict_reason) + guard, width, "    ", "dim")


def left_out(gaps: Sequence[wording.Gap], width: int) -> Iterator[Line]:
    if gaps:
        yield from (BLANK, [("Left out", "bold")])
    for gap in gaps:
        if gap.serious:
            yield from wrapped(f"{gap.heading}: {wording.some(gap.names, _NAMES)}", width, "  - ")
    for standing, group in groupby((gap for gap in gaps if not gap.serious), lambda gap: gap.standing):
        largest = sorted(group, key=lambda gap: -len(gap.names))
        total = wording.count(sum(len(gap.names) for gap in largest), "path")
        reasons = ", ".join(f"{gap.reason} ({len(gap.names):,})" for gap in largest)
        yield from wrapped(f"{total} {standing}: {reasons}", width, "  - ", "dim")
