"""Pairing an audit's findings with what an earlier one saw, one to one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from ...findings import Finding
from .sighting import Sighting

MAX_RIVALS = 16

Keys = Callable[[Sighting], set[Hashable]]

# What stayed in its function is paired first, so that a copy elsewhere cannot take its place.
_SEARCHES: list[Keys] = [
    lambda seen: {seen.id, seen.shared_id, *((seen.home, line) for line in seen.code)},
    lambda seen: {(seen.path, line) for line in seen.code},
    lambda seen: {(seen.name, line) for line in seen.code},
    lambda seen: {seen.home},
]


def match(earlier: Sequence[Sighting], findings: Sequence[Finding]) -> dict[int, int]:
    """For each finding that was seen before, which sighting it is, both by position. None is used twice."""
    reports = [[Sighting.of(report) for report in (finding, *finding.duplicates)] for finding in findings]
    matches: dict[int, int] = {}
    waiting = dict(sorted(enumerate(earlier), key=lambda item: item[1].position))
    for keys in _SEARCHES:
        unmatched = sorted(set(range(len(reports))) - set(matches), key=lambda n: (reports[n][0].position, n))
        offers = []
        for position, number in _candidates(waiting, {n: reports[n] for n in unmatched}, keys):
            seen = waiting[position]
            if fit := max(seen.fit(report) for report in reports[number]):
                offers.append((-fit, abs(seen.line - reports[number][0].line), position, number))
        for _, _, position, number in sorted(offers):
            if position in waiting and number not in matches:
                matches[number] = position
                del waiting[position]
    return matches


def _candidates(
    entries: Mapping[int, Sighting], reports: Mapping[int, list[Sighting]], keys: Keys
) -> set[tuple[int, int]]:
    """Sightings and findings that share a key. Where very many do, the n-th entry meets only findings near the n-th."""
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
