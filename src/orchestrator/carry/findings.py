"""Bringing earlier findings to their new lines, and telling whose verdicts are in doubt."""

from collections.abc import Iterator, Mapping, Set
from contextlib import suppress

from ...common.errors import ToolError
from ...common.lines import Lines, LineSet
from ...findings import Finding, Life, Location, Verdict
from ...tools.evidence import locate
from ..baseline import Sighting, anchor
from ..config.settings import Settings
from .carried import Earlier
from .changes import Changes

OUT_OF_SCOPE = "It is outside this audit's scope."
_GONE = "The lines that it quoted are gone."


def carry_findings(
    findings: Mapping[int, Finding], absent: Set[str], changes: Changes, settings: Settings
) -> list[Earlier]:
    """By the numbers that they are to have in the run. `absent` has the ids of those that had no lines of their own."""
    workspace, unsettled = changes.workspace, LineSet(changes.unsettled)
    moved = {number: _moved(finding, changes, stale=finding.id in absent) for number, finding in findings.items()}
    lost = [number for number in findings if not moved[number]]
    anchored = dict(zip(lost, anchor([Sighting.of(findings[number]) for number in lost], workspace), strict=True))

    def carry(number: int, then: Finding) -> Earlier:
        now = moved[number]
        placed = now or _at_its_function(then, changes)
        sighting = _sighting(now, changes) if now else anchored[number]
        if placed and not now:
            sighting = sighting.model_copy(update={"path": placed.locations[0].path, "anchored": True, "gone": True})
        guard = then.guard and _place(then.guard, changes)
        path, doubt = then.locations[0].path, ""
        if not now and then.verdict is Verdict.REJECTED:
            # It was never a flaw, so nothing is to be said of it once its lines are gone.
            return Earlier(number=number, finding=then, sighting=sighting, placed=False, last_seen=then.locations[0])
        if not now and _is_left_out(path, changes):
            doubt = "" if then.life is Life.FIXED else OUT_OF_SCOPE
        elif then.guard and (not guard or unsettled.count(_lines(guard))):
            doubt = "The code that stopped it has changed."
        elif then.life is not Life.FIXED:
            doubt = _doubt(then, now, unsettled) if now else _GONE
        elif now and not guard:
            doubt = "The lines that it quoted are back."
        elif now and unsettled.count(_lines(now.locations[0])):
            doubt = "Its code has changed since it was fixed."
        finding = (placed or then).model_copy(update={"guard": guard, "fix": None, "replacements": []})
        # One that nobody has checked goes to a verifier, who can also reject it.
        adopted = bool(now and settings.verify and then.verdict is Verdict.UNVERIFIED and not then.life_reason)
        recheck = bool(doubt and settings.verify and then.origin) and doubt != OUT_OF_SCOPE and not adopted
        return Earlier(
            number=number,
            finding=finding,
            sighting=sighting,
            placed=bool(placed),
            last_seen=(now or then).locations[0],
            doubt=doubt,
            recheck=recheck,
            adopted=adopted,
        )

    return [carry(number, finding) for number, finding in findings.items()]


def _sighting(finding: Finding, changes: Changes) -> Sighting:
    """One that stands at the head of its function may have lost its own lines, so any quote in there can be it."""
    at = finding.locations[0]
    holder = changes.workspace.index.enclosing(at.path, at.start_line)
    at_head = holder is not None and holder.line == at.start_line == at.end_line
    return Sighting.of(finding).model_copy(update={"anchored": True, "gone": at_head})


def _is_left_out(path: str, changes: Changes) -> bool:
    snapshot = changes.workspace.snapshot
    return path in snapshot.readable or snapshot.why_ignored(path) is not None


def _doubt(then: Finding, now: Finding, unsettled: LineSet) -> str:
    if then.life is Life.UNKNOWN:
        return "An earlier audit could not tell whether it is still there."
    if changes := Sighting.of(then).changes(Sighting.of(now)):
        return " ".join(changes)
    reports = (now, *now.duplicates)
    if len(now.locations) < len(then.locations) or any(unsettled.count(_lines(r.locations[0])) for r in reports):
        return "Code that it depends on has changed."
    return ""


def _moved(finding: Finding, changes: Changes, *, stale: bool = False) -> Finding | None:
    """With the places and the duplicates that are still there. None unless the lines that it quotes are in scope."""
    first, *related = (_place(location, changes, stale=stale) for location in finding.locations)
    if not first or first.path not in changes.workspace.scope:
        return None
    duplicates = [now for other in finding.duplicates if other.locations and (now := _moved(other, changes))]
    return finding.model_copy(
        update={
            "locations": [first, *filter(None, related)],
            "known": finding.known and _place(finding.known, changes, stale=stale),
            "fingerprint": changes.workspace.fingerprints.of(_lines(first)),
            "duplicates": [other.model_copy(update={"origin": None, "guard": None}) for other in duplicates],
        }
    )


def _at_its_function(finding: Finding, changes: Changes) -> Finding | None:
    """A flaw can outlast a rewrite of its lines, so it stays in force at the head of their function."""
    at, workspace = finding.locations[0], changes.workspace
    named = [each for each in workspace.index.find(at.function or "") if each.qualified == at.function]
    at_home = [each for each in named if each.path == at.path]
    # One that was elsewhere all along is a namesake.
    arrived = [each for each in named if len(named) == 1 and changes.is_new(Lines(each.path, each.line, each.line))]
    for function in at_home or ([] if _is_left_out(at.path, changes) else arrived):
        head = Lines(function.path, function.line, function.line)
        if function.is_function and function.path in workspace.scope and (place := _quoted(head, changes)):
            prints = workspace.fingerprints.of(head)
            return finding.model_copy(
                update={"locations": [place], "known": None, "duplicates": [], "fingerprint": prints}
            )
    return None


def _place(then: Location, changes: Changes, *, stale: bool = False) -> Location | None:
    """Its quote is always taken anew from the source. `stale` numbers are of a source before the earlier audit's."""
    workspace, pieces = changes.workspace, changes.unchanged(_lines(then))
    if pieces and (pieces[0].path, pieces[-1].end - pieces[0].start) == (pieces[-1].path, _lines(then).size - 1):
        found = _quoted(Lines(pieces[0].path, pieces[0].start, pieces[-1].end), changes)
        if not stale or (found and (found.quote, found.function) == (then.quote, then.function)):
            return found
    for home in _homes(then, changes):
        with suppress(ToolError):
            found = locate(workspace, *home, then.quote or "")
            if not then.function or found.function == then.function:
                return found
    return None


def _homes(then: Location, changes: Changes) -> Iterator[Lines]:
    """Where edited code may have taken a quote: near its old lines, elsewhere in its file, or with its function."""
    workspace = changes.workspace
    source = workspace.snapshot.get(then.path)
    named = [each for each in workspace.index.find(then.function or "") if each.qualified == then.function]
    if source:
        yield _lines(then)
        yield from (Lines(each.path, each.start_line, each.end_line) for each in named if each.path == then.path)
        yield Lines(then.path, 1, source.line_count)
    if len(named) == 1:
        yield Lines(named[0].path, named[0].start_line, named[0].end_line)


def _quoted(lines: Lines, changes: Changes) -> Location | None:
    text = changes.workspace.snapshot.sources[lines.path].lines[lines.start - 1 : lines.end]
    with suppress(ToolError):
        return locate(changes.workspace, *lines, "\n".join(text))
    return None


def _lines(location: Location) -> Lines:
    return Lines(location.path, location.start_line, location.end_line)
