"""Runs the rules over a repository, and words their hits as leads."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from ...findings import Severity
from ..index import Index
from ..parsing import Ahead, language_of, parse_each
from ..repository import Snapshot, Source
from .callees import calls_writer_after, occurs_in_callees
from .callers import Callers, Place, Route
from .lead import Lead
from .matcher import UNSCANNED, Origin, PlainHit, scan_text, scan_tree
from .pattern import Pattern
from .rulebook import Language, Rule, flaws, language_for
from .text import without_commented_lines
from .workflow import checked_lines


class _Hit(NamedTuple):
    path: str
    rule: Rule
    start_line: int
    end_line: int
    written: bool
    """Whether its own function goes on to write to storage."""
    origin: Origin
    route: Route | None = None

    @property
    def place(self) -> Place:
        return self.path, self.start_line


def find_leads(snapshot: Snapshot, index: Index) -> list[Lead]:
    """What the rules match in the scope, most severe first. No lead repeats any text of the repository but a path.

    Each place is a lead of its own, so that accepting one never accepts another.
    """
    snapshot = snapshot.unmasked
    hits, inputs, failures = _scan(snapshot)
    anywhere = cache(partial(_occurs_anywhere, snapshot))
    hits = [
        hit
        for hit in hits
        if hit.rule.allows("repository", anywhere)
        and hit.rule.allows("callees", partial(occurs_in_callees, snapshot, index, hit.place))
        and (hit.written or not hit.rule.before_write or calls_writer_after(snapshot, index, (hit.path, hit.end_line)))
    ]
    asked = [(hit.path, parameter) for hit in hits if not hit.origin.input_line for parameter in hit.origin.parameters]
    callers = Callers(snapshot, index, inputs, asked)
    hits = [hit._replace(route=callers.route(hit.path, hit.origin, hit.rule.sanitisers)) for hit in hits]

    leads = [_lead(hit) for hit in _distinct([hit for hit in hits if hit.route or hit.rule.needs != "input"])]
    for source in map(snapshot.source, failures):
        line = source.text.count("\n", 0, len(source.text) - len(source.text.lstrip())) + 1
        leads.append(_worded("unscanned", path=source.path, start_line=line, end_line=line, rule=UNSCANNED))
    return sorted(leads, key=lambda lead: (lead.severity.rank, lead.path, lead.start_line, lead.rule))


def scan_ahead(snapshot: Snapshot) -> Ahead:
    """What `find_leads` will ask of the parser."""
    return Ahead(scan_tree, set(_with_trees(snapshot.unmasked)))


def unscanned(snapshot: Snapshot, leads: Iterable[Lead]) -> list[str]:
    """The files in scope that no rule saw: none is for them, or one of `leads` says that it was not scanned whole."""
    failed = {lead.path for lead in leads if lead.rule == UNSCANNED}
    return [s.path for s in snapshot.in_scope if s.path in failed or not language_for(s.path, s.text)]


def _scan(snapshot: Snapshot) -> tuple[list[_Hit], list[Place], list[str]]:
    """The hits that each file shows by itself, where input enters, and the files that could not be scanned."""
    known = {source: language for source in snapshot.in_scope if (language := language_for(source.path, source.text))}
    scanned, failures = parse_each(scan_tree, _with_trees(snapshot))
    hits: list[_Hit] = []
    failed = list(failures)
    for source, language in known.items():
        if language.grammars and source.path not in scanned:
            continue
        plain = scanned[source.path][0] if language.grammars else scan_text(source.text.encode(), language)
        checked = [] if language.grammars else _checked(source, language)
        hits += [*_hits(source.path, language, [hit for hit in plain if hit[0] != UNSCANNED]), *(checked or ())]
        if checked is None or any(hit[0] == UNSCANNED for hit in plain):
            failed.append(source.path)
    return hits, [(path, line) for path, (_, lines) in scanned.items() for line in lines], failed


def _with_trees(snapshot: Snapshot) -> list[Source]:
    return [s for s in snapshot.in_scope if language_of(s.path, s.text) and language_for(s.path, s.text)]


def _checked(source: Source, language: Language) -> list[_Hit] | None:
    """The hits of rules that name a check. YAML is slow to read, so their patterns first say if it is worth it."""
    rules = {r.check: r for r in language.rules.values() if r.check and r.pattern.search(source.text.encode())}
    if (found := checked_lines(source.text, rules) if rules else {}) is None:
        return None
    return [_Hit(source.path, rules[name], n, n, False, Origin(0, [], [])) for name in found for n in found[name]]


def _hits(path: str, language: Language, plain: list[PlainHit]) -> list[_Hit]:
    return [_Hit(path, language.rules[rule], *lines, wrote, Origin(*origin)) for rule, lines, wrote, origin in plain]


def _occurs_anywhere(snapshot: Snapshot, pattern: Pattern) -> bool:
    """In any file that rules can read, in scope or not, on a line that is not commented out."""
    return any(
        pattern.search(code := source.text.encode())
        and language_for(source.path, source.text)
        and pattern.search(without_commented_lines(code))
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


def _lead(hit: _Hit) -> Lead:
    lead = _worded(hit.rule.flaw, path=hit.path, start_line=hit.start_line, end_line=hit.end_line, rule=hit.rule.id)
    severity, sentences = Severity(hit.rule.severity or lead.severity), [lead.description]
    if hit.rule.needs and hit.route:
        sentences.append("The value comes from outside, at {}:{}.".format(*hit.route.start))
    elif hit.rule.needs:
        severity = list(Severity)[min(severity.rank + 1, Severity.LOW.rank)]
        sentences.append("The value is not a constant, but no outside input was traced to it.")
    return lead.model_copy(update={"severity": severity, "description": " ".join(sentences)})


def _worded(flaw: str, **where: str | int) -> Lead:
    return Lead.model_validate(vars(flaws()[flaw]) | where)
