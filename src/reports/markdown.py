"""The report as Markdown that fits a pull-request comment."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from ..findings import Finding, Location
from . import wording
from .escapes import plain
from .prose import code, fence, inline, paragraphs
from .report import Report
from .wording import clip, count

# GitHub refuses a comment over 65,536 characters. The rest is left for whatever a workflow adds.
MAX_BYTES = 60_000
_SECTION_BYTES = 5_000
_PARAGRAPH_CHARS = 2_000
_NAME_CHARS = 300
_NAMES = 5


def markdown(report: Report) -> str:
    cautions = [f"- {inline(clip(caution, _PARAGRAPH_CHARS))}" for caution in wording.cautions(report)]
    head = [
        f"## {_name(wording.headline(report))}",
        _fit(cautions, _SECTION_BYTES),
        f"**{wording.tally(report)}** in {code(clip(report.repository, _NAME_CHARS))}.",
    ]
    foot = [
        _part("Rejected by the verifier", [_dismissed(one, one.verdict_reason) for one in report.rejected]),
        _part("Suppressed by the baseline", [_dismissed(one, one.suppression or "") for one in report.suppressed]),
        _part("What was left out", [_gap(gap) for gap in wording.gaps(report)]),
        f"laneaudit, {_name(report.tier)} tier: {inline(wording.bill(report))}.",
    ]
    room = MAX_BYTES - sum(map(_size, head + foot))
    return plain("\n\n".join(filter(None, [*head, *_findings(report.findings, room), *foot]))) + "\n"


def _findings(findings: Sequence[Finding], room: int) -> Iterator[str]:
    """The most severe in full. If not all fit, up to a third of the room lists the others, a line each."""
    room -= 200
    lines = [_listed(finding) for finding in findings]
    to_list = sum(map(_size, lines))
    for shown, finding in enumerate(findings):
        section = "\n\n".join(filter(None, _section(finding)))
        to_list -= _size(lines[shown])
        if room - _size(section) < min(to_list, MAX_BYTES // 3):
            yield f"### {count(len(findings) - shown, 'more finding')}, in full in `report.html`"
            yield _fit(lines[shown:], room)
            return
        room -= _size(section)
        yield section


def _section(finding: Finding) -> Iterator[str]:
    yield f"### {finding.severity.capitalize()}: {_name(finding.title)}"
    facts = [*map(_place, finding.locations[:1]), _name(finding.cwe or ""), finding.verdict, code(finding.id)]
    yield " · ".join(filter(None, facts))
    for location in finding.locations[:1]:
        if location.quote:
            suffix = PurePosixPath(location.path).suffix[1:].lower()
            yield fence(clip(wording.quoted(location), _PARAGRAPH_CHARS), suffix if suffix.isalnum() else "")
    yield paragraphs(clip(finding.description, _PARAGRAPH_CHARS))
    for label, text in wording.details(finding):
        body = paragraphs(clip(text, _PARAGRAPH_CHARS))
        yield f"**{label}.**" + ("\n\n" if "\n" in body else " ") + body
    if related := finding.locations[1:]:
        yield f"**Related.** {_some([wording.place(location) for location in related])}"
    if finding.lanes:
        merged = f", with {count(len(finding.duplicates), 'duplicate')} merged" if finding.duplicates else ""
        yield f"Reported by {_some(finding.lanes)}{merged}."


def _listed(finding: Finding) -> str:
    return " ".join([f"- **{finding.severity}**", _name(finding.title), *map(_place, finding.locations[:1])])


def _dismissed(finding: Finding, reason: str) -> str:
    guard = f" Guard: {_place(finding.guard)}" if finding.guard else ""
    return f"{_listed(finding)}: {_name(reason)}{guard}"


def _gap(gap: wording.Gap) -> str:
    return f"- {_name(gap.heading)}: {_some(gap.names)}"


def _part(heading: str, items: Sequence[str]) -> str:
    return f"### {heading}\n\n{_fit(items, _SECTION_BYTES)}" if items else ""


def _fit(items: Sequence[str], room: int) -> str:
    """As many list items as fit, then how many did not."""
    for shown, item in enumerate(items):
        room -= _size(item)
        if room < 0:
            return "\n".join([*items[:shown], f"- and {len(items) - shown:,} more, in `report.html`"])
    return "\n".join(items)


def _some(names: Sequence[str]) -> str:
    return wording.some(names, _NAMES, lambda name: code(clip(name, _NAME_CHARS)))


def _place(location: Location) -> str:
    return code(wording.place(location))


def _name(text: str) -> str:
    return inline(clip(text, _NAME_CHARS))


def _size(block: str) -> int:
    return len(plain(block).encode()) + len("\n\n")
