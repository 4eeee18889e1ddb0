"""Runs the rules over a repository, and words their hits as leads."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from ..findings import Severity
from ..index import Index
from ..parsing import parse_each
from ..repository import Snapshot
from .callers import Callers, Place, Route
from .lead import Lead
from .matcher import Origin, PlainHit, scan_text, scan_tree
from .pattern import Pattern
from .rulebook import Language, Rule, flaws, language_for


class _Hit(NamedTuple):
    path: str
    rule: Rule
    start_line: int
    end_line: int
    origin: Origin


def find_leads(snapshot: Snapshot, index: Index) -> list[Lead]:
    """What the rules match in the scope, most severe first. No lead repeats any text of the repository but a path."""
    known = {s.path: language for s in snapshot.in_scope if (language := language_for(s.path))}
    scanned, failures = parse_each(scan_tree, [snapshot.sources[path] for path in known if known[path].parsed])
    hits: list[_Hit] = []
    for path, language in known.items():
        if not language.parsed:
            hits += _hits(path, language, scan_text(snapshot.sources[path].text.encode(), language))
        elif path in scanned:
            hits += _hits(path, language, scanned[path][0])

    anywhere = cache(partial(_occurs_anywhere, snapshot))
    hits = [hit for hit in hits if hit.rule.allows("repository", anywhere)]
    callers = Callers(
        snapshot,
        index,
        inputs=((path, line) for path, (_, lines) in scanned.items() for line in lines),
        asked=[(hit.path, p) for hit in hits if not hit.origin.input_line for p in hit.origin.parameters],
    )
    routed = [(hit, callers.route(hit.path, hit.origin, hit.rule.sanitisers)) for hit in hits]
    leads = [_lead(hit, route) for hit, route in _distinct(routed)]
    leads += [_worded("unscanned", path=path, start_line=1, end_line=1, rule="code/unscanned") for path in failures]
    return sorted(leads, key=lambda lead: (lead.severity.rank, lead.path, lead.start_line, lead.rule))


def _hits(path: str, language: Language, plain: list[PlainHit]) -> list[_Hit]:
    return [_Hit(path, language.rules[rule], start, end, Origin(*origin)) for rule, start, end, origin in plain]


def _occurs_anywhere(snapshot: Snapshot, pattern: Pattern) -> bool:
    return any(pattern.search(source.text.encode()) for source in snapshot.sources.values())


def _distinct(routed: list[tuple[_Hit, Route | None]]) -> Iterator[tuple[_Hit, Route | None]]:
    """One hit for each flaw: not the query that is built and also the call that runs it. Earlier rules go first."""
    taken: set[tuple[str, Place]] = set()
    for hit, route in sorted(routed, key=lambda pair: bool(pair[1] and not pair[0].origin.input_line)):
        if hit.rule.needs == "input" and not route:
            continue
        own = {("", 0)} if hit.rule.once == "repository" else {(hit.path, hit.start_line)}
        upstream = route.trail if route else {(hit.path, line) for line in hit.origin.trail}
        if not any((hit.rule.flaw, place) in taken for place in own | upstream):
            yield hit, route
            taken |= {(hit.rule.flaw, place) for place in own | upstream}


def _lead(hit: _Hit, route: Route | None) -> Lead:
    lead = _worded(hit.rule.flaw, path=hit.path, start_line=hit.start_line, end_line=hit.end_line, rule=hit.rule.id)
    severity, evidence = Severity(hit.rule.severity or lead.severity), ""
    if route and hit.rule.needs:
        evidence = " The value comes from outside, at {}:{}.".format(*route.start)
    elif hit.rule.needs:
        severity = list(Severity)[min(severity.rank + 1, Severity.LOW.rank)]
        evidence = " The value is not a constant, but no outside input was traced to it."
    return lead.model_copy(update={"severity": severity, "description": lead.description + evidence})


def _worded(flaw: str, **where: str | int) -> Lead:
    return Lead.model_validate(vars(flaws()[flaw]) | where)
