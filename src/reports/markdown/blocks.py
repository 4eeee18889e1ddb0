"""A finding in Markdown, at whatever length its destination has room for."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Self

from ...findings import Finding, Location
from .. import wording
from ..escapes import plain
from ..permalinks import Permalinks
from ..prose import code, fence, inline, paragraphs
from ..wording import clip, count

# GitHub refuses a comment over 65,536 characters. The rest is left for whatever a workflow adds.
MAX_COMMENT_BYTES = 60_000


@dataclass(frozen=True)
class Blocks:
    links: Permalinks
    paragraph_chars: int = sys.maxsize
    name_chars: int = sys.maxsize
    names: int = sys.maxsize

    @classmethod
    def short(cls, links: Permalinks) -> Self:
        return cls(links, paragraph_chars=2_000, name_chars=300, names=5)

    def facts(self, finding: Finding) -> str:
        facts = [*map(self.place, finding.locations[:1]), self.name(finding.cwe or ""), finding.verdict]
        return " · ".join(filter(None, [*facts, wording.life(finding), self.code(finding.id)]))

    def source(self, finding: Finding) -> Iterator[str]:
        for location in finding.locations[:1]:
            if location.quote:
                suffix = PurePosixPath(location.path).suffix[1:].lower()
                yield fence(clip(wording.quoted(location), self.paragraph_chars), suffix if suffix.isalnum() else "")

    def story(self, finding: Finding) -> Iterator[str]:
        yield paragraphs(clip(finding.description, self.paragraph_chars))
        for label, text in wording.details(finding):
            body = paragraphs(clip(text, self.paragraph_chars))
            yield f"**{label}.**" + ("\n\n" if "\n" in body else " ") + body
        if related := finding.locations[1:]:
            yield f"**Related.** {wording.some([self.place(location) for location in related], self.names, str)}"
        if finding.lanes:
            merged = f", with {count(len(finding.duplicates), 'duplicate')} merged" if finding.duplicates else ""
            yield f"Reported by {self.some(finding.lanes)}{merged}."

    def section(self, finding: Finding, label: str = "") -> str:
        heading = f"### {label or f'{finding.severity.capitalize()}:'} {self.name(finding.title)}"
        return joined(heading, self.facts(finding), *self.source(finding), *self.story(finding), *self.patch(finding))

    def patch(self, finding: Finding) -> Iterator[str]:
        for label, text, language in wording.listings(finding):
            yield from (f"**{label}:**", fence(clip(text, self.paragraph_chars), language))

    def listed(self, finding: Finding) -> str:
        places = map(self.place, finding.locations[:1])
        return " ".join([f"- **{finding.severity}**", self.name(finding.title), *places])

    def dismissed(self, finding: Finding, reason: str) -> str:
        guard = f" Guard: {self.place(finding.guard)}" if finding.guard else ""
        return f"{self.listed(finding)}: {self.name(reason)}{guard}"

    def absent(self, finding: Finding) -> str:
        """Its place is not linked, since its lines are those of an earlier commit."""
        was = "".join(f" (it was at {code(wording.place(location))})" for location in finding.locations[:1])
        named = finding.model_copy(update={"locations": []})
        return f"{self.dismissed(named, finding.life_reason)}{was} · {self.code(finding.id)}"

    def findings(self, findings: Sequence[Finding], room: int) -> Iterator[str]:
        """The most severe in full. If not all fit in `room` bytes, up to a third of a comment lists the others."""
        room -= 200
        lines = [self.listed(finding) for finding in findings]
        to_list = sum(map(size, lines))
        for shown, finding in enumerate(findings):
            section = self.section(finding)
            to_list -= size(lines[shown])
            if room - size(section) < min(to_list, MAX_COMMENT_BYTES // 3):
                yield f"### {count(len(findings) - shown, 'more finding')}, in full in `report.html`"
                yield fit(lines[shown:], room)
                return
            room -= size(section)
            yield section

    def place(self, location: Location) -> str:
        return link(code(wording.place(location)), self.links.place(location))

    def some(self, names: Sequence[str]) -> str:
        return wording.some(names, self.names, self.code)

    def code(self, text: str) -> str:
        return code(clip(text, self.name_chars))

    def name(self, text: str) -> str:
        return inline(clip(text, self.name_chars))


def link(text: str, address: str | None) -> str:
    return f"[{text}]({address})" if address else text


def joined(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))


def fit(items: Sequence[str], room: int) -> str:
    """As many list items as fit, then how many did not."""
    for shown, item in enumerate(items):
        room -= size(item)
        if room < 0:
            return "\n".join([*items[:shown], f"- and {len(items) - shown:,} more, in `report.html`"])
    return "\n".join(items)


def size(block: str) -> int:
    return len(plain(block).encode()) + len("\n\n")
