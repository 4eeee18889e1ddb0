"""What an audit would do and cost, before any money is spent."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import ceil

from ...codebase.workspace import Workspace
from ...common.lines import Lines, LineSet
from ...lanes.limits import CONTEXT_TOKENS, REPLY_TOKENS
from ...lanes.models.pricing import Nanos, nanos, usd
from ...lanes.spec import Assignment, Role
from ...reports.plan import Plan, PlannedLane, PlannedLines
from ...tools.tool import MAX_RESULT_CHARS
from ..carry import Carried
from ..config.pace import PREFIX_TOKENS, Pace, pace_range, usual_pace
from ..config.settings import Settings
from ..coverage.extent import characters, to_audit
from ..coverage.manifest import ScopeManifest, percent
from .dealing import ALWAYS_KEPT
from .estimates import MARGIN, Costs, assumed, source_tokens
from .lanes import part_size
from .parts import cut
from .risk import risks

PACKING = 0.85
LIKELY_NARROW_LANES = 3


def forecast(
    assignments: Sequence[Assignment],
    workspace: Workspace,
    manifest: ScopeManifest,
    settings: Settings,
    carried: Carried,
) -> Plan:
    lanes, cached, risk = [], set[object](), risks(workspace)
    for assignment in assignments:
        part = settings.model_of(assignment), tuple(assignment.source)
        lanes.append(_planned(assignment, workspace, manifest, settings, risk, cached=part in cached))
        cached.add(part)
    folders = Counter[str]()
    for whole in manifest.whole():
        folders["/".join(whole.path.split("/")[:-1][:2]) or "."] += whole.size

    unread = carried.lines.missing_from(manifest.whole())
    scope = _Scope(assignments, workspace, unread, manifest.lines, settings)
    low, high = (scope.likely(pace) for pace in pace_range(settings.pace))
    for_all = scope.cap_for_all(None)
    return Plan(
        repository=workspace.snapshot.name,
        tier=settings.tier,
        offline=settings.offline,
        files=len(manifest.files),
        lines=manifest.lines,
        lines_carried=manifest.lines - sum(lines.size for lines in unread),
        folders=dict(folders.most_common()),
        lanes=lanes,
        reading_order=_reading_order(assignments, workspace, settings, risk, carried) if settings.planned else [],
        max_usd=settings.max_usd,
        likely_usd=min(settings.max_usd, usd(scope.likely(None))),
        low_usd=min(settings.max_usd, usd(low)),
        high_usd=min(settings.max_usd, usd(high)),
        from_earlier_run=settings.pace is not None,
        worst_usd=sum(lane.worst_usd for lane in lanes),
        percent_covered=scope.percent_covered(for_all),
        usd_for_all=_cents_up(for_all),
        high_usd_for_all=_cents_up(scope.cap_for_all(pace_range(settings.pace)[1])),
        **manifest.model_dump(include={"out_of_scope", "ignored", "unparsed", "unresolved_imports", "warnings"}),
    )


def _reading_order(
    assignments: Sequence[Assignment],
    workspace: Workspace,
    settings: Settings,
    risk: Mapping[str, float],
    carried: Carried,
) -> list[PlannedLines]:
    """The parts that the first lanes have, and then those that are dealt as far as the money lasts."""
    first = list(dict.fromkeys(tuple(each.source) for each in assignments if each.role is Role.HUNT and each.source))
    dealt = LineSet(lines for part in (*first, tuple(carried.lines)) for lines in part)
    rest = [lines for whole in to_audit(workspace, workspace.snapshot.in_scope) for lines in dealt.missing(whole)]
    return [
        PlannedLines(path=lines.path, start_line=lines.start, end_line=lines.end, part=number)
        for number, part in enumerate([*first, *cut(workspace, rest, part_size(settings), risk, carried.changed)], 1)
        for lines in sorted(part, key=lambda lines: (-risk.get(lines.path, 0), lines))
    ]


class _Scope:
    """What it costs to audit the scope, starting with these lanes. A pace of None is the likely one."""

    def __init__(
        self,
        assignments: Sequence[Assignment],
        workspace: Workspace,
        unread: list[Lines],
        lines: int,
        settings: Settings,
    ) -> None:
        self._settings, self._lines, self._unread = settings, lines, sum(each.size for each in unread)
        self._lanes = [(each, characters(workspace, each.source)) for each in assignments]
        self._hunters = [each for each in assignments if each.role is Role.HUNT]
        self._characters = characters(workspace, unread)
        dealt = LineSet(lines for hunter in self._hunters for lines in hunter.source)
        self._rest = characters(workspace, dealt.missing_from(unread))

    def likely(self, pace: Pace | None) -> Nanos:
        """Of all the lanes, a sweep of what they leave, and those that a planner and the findings call for."""
        settings, cost, cached = self._settings, 0, set[object]()
        for assignment, size in self._lanes:
            part = settings.model_of(assignment), tuple(assignment.source)
            cost += _lane_cost(assignment, size, settings, pace, cached=part in cached)
            cached.add(part)
        sweeps = ceil(self._rest / part_size(settings)) if settings.planned else 0
        cost += sweeps and sweeps * assumed(settings, pace=pace).lane(self._rest // sweeps)
        further = self._further(sweeps)
        cost += sum(assumed(settings, pace=pace).lane(size) for size in further)
        return cost + self._checks(len(self._hunters) + sweeps + len(further), pace)

    def _further(self, sweeps: int) -> list[int]:
        """The size of the source of each narrow lane, and of one round on each part."""
        if not any(each.role is Role.PLAN for each, _ in self._lanes):
            return []
        parts = list({tuple(each.source): size for each, size in self._lanes if each.role is Role.HUNT}.values())
        return [*[parts[0] // 2] * LIKELY_NARROW_LANES, *parts, *[part_size(self._settings)] * sweeps]

    def cap_for_all(self, pace: Pace | None) -> Nanos:
        """Enough to finish one hunter on each part. It does not depend on the cap, so it can be passed back as that."""
        settings, costs = self._settings, assumed(self._settings, pace=pace)
        if not self._lanes or not settings.calls_api:
            return 0
        size = min(self._characters, part_size(settings, nanos(10**6)))
        if settings.planned:
            # Files do not pack into parts without gaps, and contracts are kept apart from other code.
            parts = ceil(self._characters / max(1, size) / PACKING)
            cost = parts * costs.lane(self._characters // max(1, parts)) + self._checks(parts, pace)
            cost += assumed(settings, Role.PLAN, pace).lane(size) if settings.tier != "quick" else 0
        else:
            cost = self.likely(pace)
        return int((cost * MARGIN + costs.headroom(size)) / (1 - ALWAYS_KEPT))

    def percent_covered(self, for_all: Nanos) -> float | None:
        cap = nanos(self._settings.max_usd)
        if not self._settings.planned:
            return None if self._rest else 100
        return (
            100 if cap >= for_all else percent(self._lines - self._unread + self._unread * cap // for_all, self._lines)
        )

    def _checks(self, hunters: int, pace: Pace | None) -> Nanos:
        costs = assumed(self._settings, Role.VERIFY, pace)
        return costs.checks(hunters * costs.pace.findings) if self._settings.verify else 0


def _lane_cost(assignment: Assignment, size: int, settings: Settings, pace: Pace | None, *, cached: bool) -> Nanos:
    lane = assignment.lane
    pace = pace or settings.pace or usual_pace(lane.effort or settings.limits.effort)
    costs = Costs(settings.pricing(settings.model_of(assignment)), pace)
    budget = lane.budget.filled_from(settings.limits.budget, capped=settings.own_policy)
    cost = costs.turns(size, min(budget["max_turns"] + 1, pace.turns)) + (0 if cached else costs.source(size))
    return min(cost, nanos(budget["max_usd"])) if "max_usd" in budget else cost


def _cents_up(amount: Nanos) -> float:
    return ceil(usd(amount) * 100) / 100


def _planned(
    assignment: Assignment,
    workspace: Workspace,
    manifest: ScopeManifest,
    settings: Settings,
    risk: Mapping[str, float],
    *,
    cached: bool,
) -> PlannedLane:
    model, lane = settings.model_of(assignment), assignment.lane
    pricing, size = settings.pricing(model), characters(workspace, assignment.source)
    budget = lane.budget.filled_from(settings.limits.budget, capped=settings.own_policy)
    turns, calls, cap = budget["max_turns"], budget["max_tool_calls"], budget.get("max_usd", float("inf"))
    # Two more turns than the limit: the wrap-up and the final call.
    longest = PREFIX_TOKENS + source_tokens(size + calls * MAX_RESULT_CHARS) + turns * REPLY_TOKENS
    worst = (turns + 2) * pricing.quote(min(longest, CONTEXT_TOKENS), lane.web_searches).worst(REPLY_TOKENS)
    paths = list(manifest.files) if assignment.files is None else assignment.files
    return PlannedLane(
        name=lane.name,
        role=assignment.role,
        model=model,
        paths=sorted(paths, key=lambda path: -risk.get(path, 0)),
        lines=sum(lines.size for lines in assignment.source or manifest.whole(paths)),
        max_turns=turns,
        max_tool_calls=calls,
        likely_usd=usd(_lane_cost(assignment, size, settings, None, cached=cached)),
        worst_usd=min(cap, usd(worst)),
    )
