"""Runs the rules over a repository, and words their hits as leads."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from ...common.lines import Lines, LineSet
from ...findings import Severity
from ..index import Index
from ..parsing import parse_each
from ..repository import Snapshot
from ..touched import touched
from .callers import Callers, Place, Route
from .lead import Lead
from .matcher import Origin, PlainHit, scan_text, scan_tree
from .pattern import Pattern
from .rulebook import Language, Rule, flaws, language_for
from .text import Text

MAX_REPEATS_LISTED = 20

_COMMENTED_LINE = Pattern(r"^[\x20\t]*(?:#|//|\*).*")


class _Hit(NamedTuple):
    path: str
    rule: Rule
    start_line: int
    end_line: int
    group: int
    """The same for all of a rule's hits within its `once` extent."""
    origin: Origin
    route: Route | None = None

    @property
    def place(self) -> Place:
        return self.path, self.start_line

    @property
    def lines(self) -> list[Lines]:
        """Its own, and those that its value passes through."""
        trail = self.route.trail if self.route else ()
        return [Lines(self.path, self.start_line, self.end_line), *(Lines(path, line, line) for path, line in trail)]


def find_leads(snapshot: Snapshot, index: Index) -> list[Lead]:
    """What the rules match in the scope, most severe first. No lead repeats any text of the repository but a path."""
    known = {source.path: language for source in snapshot.in_scope if (language := language_for(source.path))}
    scanned, failures = parse_each(scan_tree, [snapshot.sources[path] for path in known if known[path].parsed])
    hits: list[_Hit] = []
    for path, language in known.items():
        if not language.parsed:
            hits += _hits(path, language, scan_text(snapshot.sources[path].text.encode(), language))
        elif path in scanned:
            hits += _hits(path, language, scanned[path][0])

    anywhere = cache(partial(_occurs_anywhere, snapshot))
    hits = [hit for hit in hits if hit.rule.allows("repository", anywhere)]
    inputs = ((path, line) for path, (_, lines) in scanned.items() for line in lines)
    asked = [(hit.path, parameter) for hit in hits if not hit.origin.input_line for parameter in hit.origin.parameters]
    callers = Callers(snapshot, index, inputs, asked)
    hits = [hit._replace(route=callers.route(hit.path, hit.origin, hit.rule.sanitisers)) for hit in hits]
    if snapshot.changes:
        # Before repeats are grouped, or an old one would stand for a new one.
        changed = LineSet(lines for change in snapshot.changes.values() for lines in touched(change, index))
        hits = [hit for hit in hits if any(map(changed.count, hit.lines))]

    groups = defaultdict(list)
    for hit in _distinct([hit for hit in hits if hit.route or hit.rule.needs != "input"]):
        groups[hit.rule, hit.rule.once == "repository" or hit.path, hit.group].append(hit)
    leads = [_lead(*group) for group in groups.values()]
    leads += [_worded("unscanned", path=path, start_line=1, end_line=1, rule="code/unscanned") for path in failures]
    return sorted(leads, key=lambda lead: (lead.severity.rank, lead.path, lead.start_line, lead.rule))


def _hits(path: str, language: Language, plain: list[PlainHit]) -> list[_Hit]:
    return [_Hit(path, language.rules[rule], *lines, group, Origin(*origin)) for rule, lines, group, origin in plain]


def _occurs_anywhere(snapshot: Snapshot, pattern: Pattern) -> bool:
    """In any file that rules can read, in scope or not, on a line that is not commented out."""
    return any(
        pattern.search(code := source.text.encode())
        and language_for(source.path)
        and pattern.search(Text(code, _COMMENTED_LINE.spans(code)).code)
        for source in snapshot.sources.values()
    )


def _distinct(hits: list[_Hit]) -> Iterator[_Hit]:
    """One hit for each flaw: not the query that is built and also the call that runs it.

    Where a string is built is the place to fix, so that hit wins. Then one with input does, then the earlier rule.
    """
    reported: set[tuple[str, Place]] = set()
    passed: set[tuple[str, Place]] = set()
    for hit in sorted(hits, key=lambda hit: (hit.rule.value != "expression", not hit.route)):
        own = hit.rule.flaw, hit.place
        places = hit.route.trail if hit.route else [(hit.path, line) for line in hit.origin.trail]
        trail = {own, *((hit.rule.flaw, place) for place in places)}
        if own not in passed and reported.isdisjoint(trail):
            reported.add(own)
            passed |= trail
            yield hit


def _lead(hit: _Hit, *repeats: _Hit) -> Lead:
    lead = _worded(hit.rule.flaw, path=hit.path, start_line=hit.start_line, end_line=hit.end_line, rule=hit.rule.id)
    severity, sentences = Severity(hit.rule.severity or lead.severity), [lead.description]
    if hit.rule.needs and hit.route:
        sentences.append(f"The value comes from outside, at {_named(hit.route.start)}.")
    elif hit.rule.needs:
        severity = list(Severity)[min(severity.rank + 1, Severity.LOW.rank)]
        sentences.append("The value is not a constant, but no outside input was traced to it.")
    if repeats:
        listed = ", ".join(_named(repeat.place) for repeat in repeats[:MAX_REPEATS_LISTED])
        more = len(repeats) - MAX_REPEATS_LISTED
        sentences.append(f"Also at {listed}{f' and {more} more places' if more > 0 else ''}.")
    return lead.model_copy(update={"severity": severity, "description": " ".join(sentences)})


def _worded(flaw: str, **where: str | int) -> Lead:
    return Lead.model_validate(vars(flaws()[flaw]) | where)


def _named(place: Place) -> str:
    return "{}:{}".format(*place)
