"""The hunt: the plan's lanes, and the planner's narrow ones."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, zip_longest

from ...codebase.workspace import Workspace
from ...common.lines import Lines
from ...lanes.spec import Assignment, Lane, Role
from ..journal import RunState
from ..plan import BLIND, affordable, given_lane
from .briefing import room_for_hunters, told
from .map import ProposedLane, threat_map, with_map
from .stage import HuntSummary, Stage

MAX_NARROW_LANES = 8
MAX_NARROW_PATHS = 30


def _due(state: RunState, workspace: Workspace) -> list[Assignment]:
    """Given lanes start as they are. A plan's start as the money is seen to be there, each part's first before any."""
    if not state.settings.planned or state.audit_settings.offline:
        return [] if state.of_role(Role.HUNT) else state.plan
    parts: defaultdict[tuple[Lines, ...], list[Assignment]] = defaultdict(list)
    for hunter in waiting(state):
        parts[tuple(hunter.source)].append(hunter)
    bare = {part for part in parts if state.dealt.characters_missing(part) or not state.of_role(Role.HUNT)}
    depth = zip_longest(*(hunters[part in bare :] for part, hunters in parts.items()))
    breadth = (hunters[0] for part, hunters in parts.items() if part in bare)
    in_order = chain(breadth, filter(None, chain.from_iterable(depth)), _narrow_lanes(state, workspace))
    dealt = {hunter.name: hunter for hunter in affordable(state, in_order)}
    for first, *others in (parts[part] for part in bare):
        if first.name in dealt:
            dealt[first.name] = _widened(dealt[first.name], [other for other in others if other.name not in dealt])
    ready = (hunter for hunter in dealt.values() if not _waits_for_blind(state, hunter))
    return [_told_of_reports(with_map(hunter, state), state) for hunter in ready]


HUNT = Stage(Role.HUNT, _due, after=[Role.RECHECK, Role.PLAN], answer=HuntSummary, reports=True)


def waiting(state: RunState) -> list[Assignment]:
    """The plan's hunters that have not been dealt."""
    return [each for each in state.plan if each.role is Role.HUNT and each.name not in state.lanes]


def never_dealt(state: RunState) -> list[str]:
    """The hunters that would add depth, which the plan or the planner named and the money did not reach."""
    planned = [hunter.name for hunter in waiting(state) if not state.dealt.characters_missing(hunter.source)]
    return [*planned, *_proposals(state)]


def _waits_for_blind(state: RunState, hunter: Assignment) -> bool:
    """Every reader finds the plain flaws, so those who share its code wait for its reports and leave them be."""
    blind = state.lanes.get(BLIND)
    if blind is None or blind.ended or state.dealt.characters_missing(hunter.source):
        return False
    return hunter.files is None or not set(hunter.files).isdisjoint(blind.assignment.files or ())


def _told_of_reports(hunter: Assignment, state: RunState) -> Assignment:
    files = set(hunter.files or ())
    found = sorted(state.findings.values(), key=lambda finding: finding.severity.rank)
    here = [each for each in found if not files or each.locations[0].path in files]
    return hunter.model_copy(update={"background": f"{hunter.background}\n\n{told(here, found)}".strip()})


def _widened(first: Assignment, others: list[Assignment]) -> Assignment:
    """A part's first hunter may be its only one, so it also takes the topics of those that have no money yet."""
    lane = first.lane.model_copy(update={"focus": "\n\n".join(each.lane.focus for each in (first, *others))})
    topics = [topic for each in (first, *others) for topic in each.topics]
    return first.model_copy(update={"lane": lane, "topics": topics})


def _narrow_lanes(state: RunState, workspace: Workspace) -> Iterator[Assignment]:
    """The planner has read untrusted code, so it chooses a lane's words and files and nothing else."""
    for name, proposed in _proposals(state).items():
        paths = [glob for glob in proposed.paths[:MAX_NARROW_PATHS] if workspace.snapshot.select([glob])]
        yield given_lane(Lane(name=name, focus=proposed.focus.strip()[:5_000], paths=paths), workspace, state.settings)


def _proposals(state: RunState) -> dict[str, ProposedLane]:
    """The planner's lanes that have not been dealt, by the names that they get."""
    mapped = threat_map(state)
    proposals = []
    for number, proposed in enumerate(mapped.lanes[:MAX_NARROW_LANES] if mapped else (), 1):
        name = "-".join([f"narrow-{number}", *re.findall(r"\w+", proposed.name.lower())])[:60]
        if name not in state.lanes and proposed.focus.strip():
            proposals.append((name, proposed))
    return dict(proposals[: room_for_hunters(state)])
