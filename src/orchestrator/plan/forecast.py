"""What an audit would do and cost, before any money is spent."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ...codebase.workspace import Workspace
from ...common.lines import LineSet
from ...lanes.limits import CONTEXT_TOKENS, REPLY_TOKENS
from ...lanes.models.pricing import Nanos, nanos, usd
from ...lanes.spec import Assignment, Role
from ...reports.plan import Plan, PlannedLane
from ...tools.tool import MAX_RESULT_CHARS
from ..config.settings import Settings
from ..coverage.extent import characters
from ..coverage.manifest import ScopeManifest, percent
from .estimates import PREFIX_TOKENS, TURNS, lane_cost, reading_cost, source_cost, source_tokens, verification_cost
from .lanes import PART_CHARS
from .risk import risks


def forecast(
    assignments: Sequence[Assignment], workspace: Workspace, manifest: ScopeManifest, settings: Settings
) -> Plan:
    lanes, cached, risk = [], set[object](), risks(workspace)
    for assignment in assignments:
        part = settings.model_of(assignment), tuple(assignment.source)
        lanes.append(_planned(assignment, workspace, manifest, settings, risk, cached=part in cached))
        cached.add(part)
    folders = Counter[str]()
    for whole in manifest.whole():
        folders["/".join(whole.path.split("/")[:-1][:2]) or "."] += whole.size

    dealt = LineSet(lines for assignment in assignments if assignment.role is Role.HUNT for lines in assignment.source)
    rest = [lines for whole in manifest.whole() for lines in dealt.missing(whole)]
    rest_lines = sum(lines.size for lines in rest)
    checks = verification_cost(settings, len(assignments)) if settings.verify else 0
    first, sweeps = sum(nanos(lane.likely_usd) for lane in lanes) + checks, 0
    covered = None if rest else 100.0
    if settings.planned:
        sweeps = sweep_cost(settings, characters(workspace, rest))
        bought = min(1, max(0, nanos(settings.max_usd) - first) / sweeps) if sweeps else 1
        covered = percent(manifest.lines - rest_lines + int(rest_lines * bought), manifest.lines)
    return Plan(
        repository=workspace.snapshot.name,
        tier=settings.tier,
        offline=settings.offline,
        files=len(manifest.files),
        lines=manifest.lines,
        folders=dict(folders.most_common()),
        lanes=lanes,
        max_usd=settings.max_usd,
        likely_usd=min(settings.max_usd, usd(first + sweeps)),
        worst_usd=sum(lane.worst_usd for lane in lanes),
        percent_covered=covered,
        usd_for_all=usd(first + sweeps),
        **manifest.model_dump(include={"out_of_scope", "ignored", "unparsed", "unresolved_imports", "warnings"}),
    )


def sweep_cost(settings: Settings, unread_characters: int) -> Nanos:
    """Of one lane for each part of this much code, with a finding from each to verify."""
    parts = -(-unread_characters // PART_CHARS)
    checks = verification_cost(settings, parts) if settings.verify else 0
    return parts and parts * reading_cost(settings, unread_characters // parts) + checks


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
    likely = lane_cost(pricing, size, min(turns + 1, TURNS[lane.effort or settings.limits.effort]))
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
        likely_usd=min(cap, usd(likely + (0 if cached else source_cost(pricing, size)))),
        worst_usd=min(cap, usd(worst)),
    )
