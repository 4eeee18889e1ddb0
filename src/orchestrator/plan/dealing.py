"""Dealing out the money during a run, by what its lanes have cost so far.

Breadth comes first: a hunter that is the first on its code is needed, and any other adds depth, which gets only the
money that the whole scope can spare.
"""

from collections.abc import Iterable
from math import ceil, sqrt

from ...common.lines import Lines
from ...lanes.models.pricing import Nanos, usd
from ...lanes.spec import Assignment, Ending, Role
from ...lanes.state import LaneState
from ..journal import RunState
from .estimates import MARGIN, Costs, learned
from .lanes import part_size

ALWAYS_KEPT, MOST_KEPT = 1 / 20, 1 / 3
"""The shares of the cap that hunters leave for verifying: before anything is found, and however much is."""
LANE_SPREAD = 1 / 3
"""About how far one lane's cost strays from the mean. So the mean of a few is a poor guide to many more."""


def affordable(state: RunState, hunters: Iterable[Assignment]) -> list[Assignment]:
    """Those of `hunters`, from the first on, that the money which is left can finish, each told its allowance.

    Ask again when a lane has ended: it will have shown what lanes cost, and freed what it did not need.
    """
    if not state.settings.calls_api:
        return list(hunters)
    # Money that could not finish a part's only hunter is kept for that one, which a resume takes up.
    if any(_is_stranded(state, lane) for lane in state.of_role(Role.HUNT)):
        return []
    costs, live = learned(state), state.live(Role.HUNT)
    money = state.balances.cap - state.balances.charged - sum(_rest(state, costs, lane) for lane in live) * MARGIN
    undealt, spare = state.dealt.characters_left, 0.0
    chosen: list[tuple[Assignment, float]] = []
    sources: set[tuple[Lines, ...]] = set()
    for hunter in hunters:
        size, others = state.dealt.characters(hunter.source), len(live) + len(chosen)
        new = 0 if tuple(hunter.source) in sources else state.dealt.characters_missing(hunter.source)
        findings = costs.pace.findings * (others + 1)
        # With no other lane to endanger, an even chance of finishing is better than money left unspent.
        price = costs.lane(size) * (MARGIN if others else 1)
        kept = _kept(state, findings) if new else _kept_by_depth(state, costs, findings, undealt)
        left = money - price - kept - costs.headroom(size)
        # However small the cap, one hunter goes as far as it can.
        if left < 0 and (chosen or state.of_role(Role.HUNT)):
            break
        money, undealt = money - price, undealt - new
        spare = left if left < 0 or not new else max(0, left - _breadth(state, costs, undealt))
        chosen.append((hunter, price))
        sources.add(tuple(hunter.source))
    share = spare / max(1, len(live) + len(chosen))
    return [_with_allowance(state, costs, hunter, int(price + share)) for hunter, price in chosen]


def money_left(state: RunState, role: Role) -> Nanos:
    """What lanes of this role may still spend. Hunters must leave enough to verify what they find."""
    kept = _kept(state) if role in (Role.HUNT, Role.PLAN) else 0
    return state.balances.cap - state.balances.charged - kept


def owed_to_others(state: RunState, hunter: str) -> Nanos:
    """What a planned hunter must leave, so that money which proves short finishes some lanes and not none.

    The lanes that were dealt before it go first, and all of the scope goes before any depth.
    """
    costs, depth = learned(state), state.dealt.depth
    owed, behind = _breadth(state, costs, state.dealt.characters_left) if hunter in depth else 0, False
    for lane in state.live(Role.HUNT):
        name = lane.assignment.name
        behind = behind or name == hunter
        if behind and hunter not in depth:
            break
        if (name not in depth) if behind else (hunter in depth or name not in depth):
            owed += _rest(state, costs, lane)
    return owed


def cost_to_finish(state: RunState, unfinished: list[LaneState], unverified: int) -> Nanos:
    """What a resume needs to finish these lanes and the scope, and to verify what is and will be found."""
    costs, settings = learned(state), state.settings
    # A part of the plan takes a whole lane, though other lanes may have read most of it in passing.
    planned = {tuple(each.source) for each in state.plan if each.role is Role.HUNT and settings.planned}
    parts = [part for part in planned if state.dealt.characters_missing(part)]
    undealt = state.dealt.characters_left - sum(map(state.dealt.characters_missing, parts)) if settings.planned else 0
    # Rounding leaves a few characters over, which are no part.
    undealt *= undealt > len(parts)
    hunters = len(unfinished) + len(parts) + _parts(state, undealt)
    # By then the cache has forgotten each lane's context, which is as dear as the headroom for it.
    sizes = [state.dealt.characters(lane.assignment.source) for lane in unfinished]
    hunting = sum(_rest(state, costs, lane) for lane in unfinished) + sum(map(costs.headroom, sizes))
    hunting += sum(costs.lane(state.dealt.characters(part)) for part in parts)
    hunting += _breadth(state, costs, undealt) + (costs.headroom(part_size(settings)) if hunters else 0)
    checks = learned(state, Role.VERIFY).checks(unverified + hunters * costs.pace.findings) if settings.verify else 0
    if not hunting + checks:
        return 0
    margin = MARGIN + LANE_SPREAD / sqrt(max(1, state.experience.hunters_completed))
    return int(((hunting + checks) * margin + state.balances.cap * ALWAYS_KEPT) / (1 - ALWAYS_KEPT))


def _kept(state: RunState, findings_to_come: float = 0) -> Nanos:
    if not state.settings.verify:
        return 0
    cap = state.balances.cap
    return int(min(cap * MOST_KEPT, cap * ALWAYS_KEPT + _checks(state, findings_to_come)))


def _kept_by_depth(state: RunState, costs: Costs, findings_to_come: float, undealt: int) -> Nanos:
    """Depth must never be why an audit is incomplete, so it leaves all that the scope and its verifying may take."""
    checks = 0
    if state.settings.verify:
        checks = _checks(state, findings_to_come + costs.pace.findings * _parts(state, undealt))
        # Until one has been seen, a verifier may take as long as a hunter, however little it has to check.
        if not state.experience.has_verified:
            checks = max(checks, learned(state, Role.VERIFY).turns(0, costs.pace.turns))
    return int(_breadth(state, costs, undealt) * MARGIN + max(checks * MARGIN, _kept(state, findings_to_come)))


def _is_stranded(state: RunState, lane: LaneState) -> bool:
    out_of_money = lane.ended is not None and lane.ended.ending is Ending.OUT_OF_MONEY
    return out_of_money and not state.dealt.is_audited(lane.assignment.source)


def _checks(state: RunState, findings_to_come: float) -> Nanos:
    unchecked = len(state.findings) - len(state.checked) + findings_to_come
    return learned(state, Role.VERIFY).checks(unchecked) if unchecked else 0


def _parts(state: RunState, characters: int) -> int:
    return ceil(characters / part_size(state.settings)) if characters > 0 else 0


def _breadth(state: RunState, costs: Costs, characters: int) -> Nanos:
    """Of one hunter for each part of this much code."""
    parts = _parts(state, characters)
    return parts and parts * costs.lane(characters // parts)


def _rest(state: RunState, costs: Costs, lane: LaneState) -> Nanos:
    return costs.rest(state.dealt.characters(lane.assignment.source), lane.turns)


def _with_allowance(state: RunState, costs: Costs, hunter: Assignment, money: Nanos) -> Assignment:
    size, settings = state.dealt.characters(hunter.source), state.settings
    most = hunter.lane.budget.filled_from(settings.lane_budget, capped=settings.own_policy)["max_turns"]
    turns = next((n for n in range(most, 1, -1) if costs.source(size) + costs.turns(size, n) <= money), 1)
    return hunter.model_copy(update={"share_usd": usd(max(0, money)), "share_turns": turns})
