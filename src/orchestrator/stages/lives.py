"""The life of each finding: those of an earlier audit are rechecked if in doubt, and paired with the run's own."""

from collections.abc import Sequence
from typing import NamedTuple

from ...codebase.workspace import Workspace
from ...common.lines import Lines, LineSet
from ...findings import Finding, Life, Location, Verdict
from ...findings.fix import Recheck
from ...lanes.spec import Assignment, Role
from ..baseline import match
from ..carry import OUT_OF_SCOPE, Earlier
from ..coverage.extent import characters
from ..journal import RunState
from .outcome import reports_in
from .recheck import Rechecked, recheck_lane
from .stage import Stage, answer_of

CONTEXT_LINES = 40
MAX_SHOWN_CHARS = 20_000


class Lives(NamedTuple):
    present: list[Finding]
    """In today's source, in force or rejected."""
    absent: list[Finding]
    """Fixed or unknown, where they were last seen."""


def _due(state: RunState, workspace: Workspace) -> list[Assignment]:
    doubted = (each for each in state.carried.findings if each.recheck and each.lane not in state.lanes)
    return [_rechecker(each, workspace) for each in sorted(doubted, key=lambda each: each.finding.severity.rank)]


DOUBTS = Stage(Role.RECHECK, _due, answer=Rechecked)


def with_lives(found: Sequence[Finding], state: RunState) -> Lives:
    """The run's own findings, and the earlier ones that none of them is."""
    carried = state.carried
    # One that has no past to lend must not keep its report from being paired with a finding that has.
    known = [each for each in carried.findings if not each.adopted or each.finding.life not in (None, Life.NEW)]
    matches = match([each.sighting for each in known], found) if known else {}
    new = {"life": Life.NEW} if carried.since else {}
    present = [
        _seen_again(known[matches[number]], finding) if number in matches else finding.model_copy(update=new)
        for number, finding in enumerate(found)
    ]
    absent: list[Finding] = []
    paired = set(matches.values())
    for number, earlier in enumerate(known):
        if number not in paired and not earlier.adopted:
            finding, placed = _not_seen_again(earlier, state)
            if placed and finding.life is not Life.FIXED:
                present.append(finding)
            elif finding.verdict is not Verdict.REJECTED:
                absent.append(finding.model_copy(update={"locations": [earlier.last_seen], "duplicates": []}))
    return Lives([_lifeless_if_rejected(finding) for finding in present], absent)


def _rechecker(earlier: Earlier, workspace: Workspace) -> Assignment:
    finding = earlier.finding
    places = [*finding.locations, *(other.locations[0] for other in finding.duplicates)]
    lane = recheck_lane(earlier.lane, finding.model_copy(update={"locations": places}), background=earlier.doubt)
    around = LineSet(
        Lines(at.path, max(1, at.start_line - CONTEXT_LINES), min(file.line_count, at.end_line + CONTEXT_LINES))
        for at in places[:3]
        if (file := workspace.snapshot.get(at.path))
    )
    source = list(around) if characters(workspace, around) <= MAX_SHOWN_CHARS else []
    files = sorted(workspace.scope.intersection(at.path for at in places)) or None
    return lane.model_copy(update={"source": source, "files": files})


def _seen_again(earlier: Earlier, found: Finding) -> Finding:
    """It keeps the id that people know it by. A report that nobody checked does not overrule a verdict that holds."""
    then = earlier.finding
    holds = not earlier.doubt and then.life is not Life.FIXED and then.verdict is not Verdict.UNVERIFIED
    if holds and found.verdict is Verdict.UNVERIFIED and not earlier.adopted:
        return then.model_copy(update={"origin": earlier.origin, "duplicates": [*then.duplicates, *reports_in(found)]})
    return found.model_copy(update={"id": then.id, "life": _life_if_open(then)})


def _not_seen_again(earlier: Earlier, state: RunState) -> tuple[Finding, bool]:
    """The finding as it now stands, and whether its locations are today's."""
    then, doubt, placed = earlier.finding, earlier.doubt, earlier.placed
    then = then.model_copy(update={"origin": then.origin and earlier.origin})
    if not then.origin or (then.rule and state.audit_settings.offline):
        return _not_matched_again(then, doubt, state), False
    if not doubt:
        return then, placed
    lane = state.lanes.get(earlier.lane)
    answer = answer_of(lane, Rechecked) if lane else None
    facts: dict[str, object]
    match answer:
        case Rechecked(verdict=Recheck.FIXED, guard=guard) if guard:
            facts = {"guard": Location(**guard.model_dump())}
            if then.verdict is Verdict.REJECTED:
                facts |= {"verdict_reason": answer.reason}
            else:
                facts |= {"life": Life.FIXED, "life_reason": answer.reason}
        case Rechecked(verdict=Recheck.OPEN, at=at) if placed or at:
            facts = {"life": _life_if_open(then), "life_reason": doubt, "guard": None, "upheld": False}
            facts |= {"verdict": Verdict.CONFIRMED, "verdict_reason": answer.reason}
            if at and at.path in state.manifest.files:
                facts |= {"locations": [Location(**at.model_dump()), *(then.locations[1:] if placed else ())]}
                placed = True
        case _ if _has_left_no_trace(earlier, state) and not (answer and answer.verdict is Recheck.OPEN):
            facts = {"life": Life.FIXED, "life_reason": "Its code is gone, and all that is left was read."}
        case _:
            why = f"The recheck could not tell. {answer.reason}" if answer else "It was not rechecked."
            facts = {"life": Life.UNKNOWN, "life_reason": f"{doubt} {why}", "guard": None, "upheld": False}
            facts |= {"verdict": Verdict.UNDECIDED if answer else Verdict.UNVERIFIED, "verdict_reason": ""}
    facts["was_closed"] = facts.get("life") is Life.UNKNOWN and _was_closed(then)
    return then.model_copy(update=facts), placed


def _not_matched_again(then: Finding, doubt: str, state: RunState) -> Finding:
    """Of a rule's match or a credential file, which every run looks for anew."""
    hidden = doubt == OUT_OF_SCOPE or then.locations[0].path in state.manifest.unscanned
    if then.life is Life.FIXED:
        return then
    if state.finished and not hidden and _would_have_looked(then, state):
        return then.model_copy(update={"life": Life.FIXED, "life_reason": "What found it no longer does."})
    return then.model_copy(update={"life": Life.UNKNOWN, "life_reason": "This run did not look for it."})


def _would_have_looked(then: Finding, state: RunState) -> bool:
    """Given presets match only their own rules."""
    return not then.rule or state.settings.planned or not state.lanes.keys().isdisjoint(then.lanes)


def _has_left_no_trace(earlier: Earlier, state: RunState) -> bool:
    all_read = state.finished and state.lines_read == state.manifest.lines and not state.audit_settings.offline
    return earlier.sighting.gone and not earlier.sighting.anchored and all_read


def _was_closed(then: Finding) -> bool:
    return then.life is Life.FIXED or then.verdict is Verdict.REJECTED or then.was_closed


def _life_if_open(then: Finding) -> Life | None:
    if _was_closed(then):
        return Life.REOPENED
    return Life.STILL_THERE if then.life is Life.UNKNOWN else then.life


def _lifeless_if_rejected(finding: Finding) -> Finding:
    return finding.model_copy(update={"life": None}) if finding.verdict is Verdict.REJECTED else finding
