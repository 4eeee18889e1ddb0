"""Pairing an audit's findings with the accepted ones, one to one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Self

from pydantic import Field

from ...codebase.workspace import Workspace
from ...common.records import Record
from ...findings import Finding
from .entry import Entry

NO_REASON = "In the baseline, with no reason given."
MAX_RIVALS = 16

Keys = Callable[[Entry], set[Hashable]]

# What stayed in its function is paired first, so that a copy elsewhere cannot take its entry.
_SEARCHES: list[Keys] = [
    lambda entry: {entry.id, *((entry.path, entry.function, line) for line in entry.code)},
    lambda entry: {(entry.path, line) for line in entry.code},
    lambda entry: {(entry.name, line) for line in entry.code},
]


class Baseline(Record):
    entries: list[Entry] = Field(default_factory=list)

    def anchor(self, workspace: Workspace) -> Self:
        """Note which entries' code has stayed where it was. Without this, a copy can pass for a move."""
        return self.model_copy(update={"entries": [entry.anchor(workspace) for entry in self.entries]})

    def apply(self, findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding], list[Entry]]:
        """The findings in force, those suppressed, each with its reason, and the entries that matched nothing."""
        accepted = self.match(findings)
        reasons = {number: self.entries[entry].reason.strip() or NO_REASON for number, entry in accepted.items()}
        used = set(accepted.values())
        return (
            [finding for number, finding in enumerate(findings) if number not in reasons],
            [findings[number].model_copy(update={"suppression": reasons[number]}) for number in sorted(reasons)],
            [entry for number, entry in enumerate(self.entries) if number not in used],
        )

    def match(self, findings: Sequence[Finding]) -> dict[int, int]:
        """For each finding that is accepted, the entry that accepts it, both by position. None is used twice."""
        reports = [[Entry.of(report) for report in (finding, *finding.duplicates)] for finding in findings]
        matches: dict[int, int] = {}
        waiting = dict(sorted(enumerate(self.entries), key=lambda item: _position(item[1])))
        for keys in _SEARCHES:
            unmatched = sorted(set(range(len(reports))) - set(matches), key=lambda n: (_position(reports[n][0]), n))
            offers = []
            for position, number in _candidates(waiting, {n: reports[n] for n in unmatched}, keys):
                entry = waiting[position]
                if fit := max(entry.fit(report) for report in reports[number]):
                    offers.append((-fit, abs(entry.line - reports[number][0].line), position, number))
            for _, _, position, number in sorted(offers):
                if position in waiting and number not in matches:
                    matches[number] = position
                    del waiting[position]
        return matches


def _candidates(entries: Mapping[int, Entry], reports: Mapping[int, list[Entry]], keys: Keys) -> set[tuple[int, int]]:
    """Entries and findings that share a key. Where very many do, the n-th entry meets only findings near the n-th."""
    found = defaultdict(list)
    for number, each in reports.items():
        for key in {key for report in each for key in keys(report)}:
            found[key].append(number)
    pairs: set[tuple[int, int]] = set()
    ranks: Counter[Hashable] = Counter()
    for position, entry in entries.items():
        for key in keys(entry) & found.keys():
            rivals = found[key]
            first = max(0, min(ranks[key] - MAX_RIVALS // 2, len(rivals) - MAX_RIVALS))
            pairs.update((position, number) for number in rivals[first : first + MAX_RIVALS])
            ranks[key] += 1
    return pairs


def _position(entry: Entry) -> tuple[str, int]:
    return entry.path, entry.line
