"""Dealing out lanes: breadth first, so that the whole scope is read before any part gets a second lane."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ...codebase.workspace import Workspace
from ...common.errors import SetupError
from ...common.lines import Lines, LineSet
from ...lanes.models.pricing import Nanos, nanos
from ...lanes.presets import PRESETS, Preset, brief, preset_lane
from ...lanes.spec import Assignment, Budget, Lane, Role
from ..carry import Carried, method_of, stands_in
from ..config.settings import Settings
from ..coverage.extent import MAX_LINE_CHARS, characters, to_audit
from .estimates import assumed
from .parts import cut
from .risk import risks
from .topics import Topics

PART_CHARS = 120_000
SMALLEST_PART_CHARS = 8_000
SHARED_CHARS = 300_000
"""Lanes with the same paths share one cached copy, so each adds a part's worth to their opening, up to this."""
BLIND = "blind"

PLANNED_SHARE = 0.75
"""Of the cap. The rest is for the planner and its lanes, for verification, and for estimates that prove low."""


def opening_size(settings: Settings, model: str, money: Nanos | None = None, *, sharers: int = 1) -> int:
    """The most source that a first message takes: a third of the context, and a hold of a third of the money."""
    pricing = settings.pricing(model)
    money = nanos(settings.max_usd) if money is None else money
    per_character = pricing.quote(1).prompt
    most = min(PART_CHARS * sharers, SHARED_CHARS, pricing.window, settings.opening_limits.get(model, SHARED_CHARS))
    return min(most, money // (3 * per_character)) if per_character else most


def part_size(settings: Settings, money: Nanos | None = None) -> int:
    return max(SMALLEST_PART_CHARS, opening_size(settings, settings.model_for(Role.HUNT), money))


def given_lane(
    lane: Lane, workspace: Workspace, settings: Settings, sharers: int = 1, done: LineSet | None = None
) -> Assignment:
    """A lane as it was written, less the lines that are `done`. Raises `SetupError` if its paths match nothing."""
    snapshot = workspace.snapshot
    files = snapshot.select(lane.paths) if lane.paths else snapshot.in_scope
    if lane.paths and not files and settings.scope.diff is None:
        raise SetupError(f"The paths of the lane {lane.name!r} match no file in scope: {', '.join(lane.paths)}.")
    assignment = Assignment(
        lane=lane,
        files=[file.path for file in files] if lane.paths else None,
        topics=[lane.name, ""] if lane.name in PRESETS else [],
        background=_memory(settings),
    )
    money = nanos(min(settings.max_usd, settings.max_usd if lane.budget.max_usd is None else lane.budget.max_usd))
    source = to_audit(workspace, files)
    if done and (rest := done.missing_from(source)) != source:
        source, assignment = rest, assignment.model_copy(update={"files": _paths(rest)})
    room = opening_size(settings, settings.model_of(assignment), money, sharers=sharers)
    if settings.offline or characters(workspace, source) > room:
        return assignment
    return assignment.model_copy(update={"source": source})


def plan_lanes(
    lanes: Sequence[Lane] | None, workspace: Workspace, settings: Settings, carried: Carried
) -> list[Assignment]:
    """The lanes that an audit starts with: those given, or else as many as the cap is likely to buy."""
    snapshot = workspace.snapshot
    if settings.rechecking or (not snapshot.in_scope and not snapshot.changes):
        return []
    if lanes is not None:
        sharers = Counter(frozenset(lane.paths) for lane in lanes)
        given = (
            given_lane(lane, workspace, settings, sharers[frozenset(lane.paths)], _done(lane, settings, carried))
            for lane in lanes
        )
        return [assignment for assignment in given if assignment.files != []]
    if settings.offline:
        return _offline_lanes(workspace)

    money, risk = int(nanos(settings.max_usd) * PLANNED_SHARE), risks(workspace)
    scope = to_audit(workspace, snapshot.in_scope)
    if not scope and not snapshot.changes:
        raise SetupError(
            f"The scope has only lines of over {MAX_LINE_CHARS:,} characters. Audit the unminified source."
        )
    unread = carried.lines.missing_from(scope)
    if scope and not unread:
        return []
    # A change that only deletes files has no lines of its own.
    parts = _parts_within(workspace, settings, unread, money, risk, carried) or [[]]
    whole = characters(workspace, parts[0]) == characters(workspace, scope)
    with_planner = settings.tier != "quick" and (settings.max_lanes is None or settings.max_lanes > 1)
    with_planner = with_planner and not carried.threat_map
    if carried.readings:
        # What is left gets the depth that it would get in an audit of everything, and not all of the cap.
        money = money * characters(workspace, unread) // characters(workspace, scope)
    most_lanes = len(PRESETS) * len(parts) if settings.max_lanes is None else settings.max_lanes - with_planner

    topics = [Topics.of(part, workspace, risk) for part in parts]
    counts = _depths([characters(workspace, part) for part in parts], topics, money, most_lanes, settings)
    hunters = [
        _hunter(name if whole else f"part-{number}/{name}", presets, part, settings, *_lead_in(carried))
        for number, (part, its_topics, count) in enumerate(zip(parts, topics, counts, strict=True), 1)
        for name, presets in its_topics.dealt(count)
    ][:most_lanes]
    if not with_planner:
        return hunters
    # Each call of a coding agent is a turn.
    budget = Budget(max_turns=40 if settings.agent else 10, max_tool_calls=40)
    planner = Lane(name="planner", focus=brief("planner"), budget=budget)
    mapping = Assignment(lane=planner, role=Role.PLAN, source=parts[0] if whole else [], background=_memory(settings))
    blind = Assignment(lane=Lane(name=BLIND, focus=brief("blind")), source=parts[0], files=_paths(parts[0]))
    return [mapping, blind, *hunters]


def sweep(
    workspace: Workspace, settings: Settings, unread: list[Lines], money: Nanos, names: Iterator[str], carried: Carried
) -> Iterator[Assignment]:
    """One lane for each part of `unread`, the riskiest first. The parts are small enough for `money` to open one."""
    risk = risks(workspace)
    for part in cut(workspace, unread, part_size(settings, money), risk, carried.changed):
        yield _hunter(
            next(names), Topics.of(part, workspace, risk).fitting, part, settings, brief("sweep"), *_lead_in(carried)
        )


def _done(lane: Lane, settings: Settings, carried: Carried) -> LineSet | None:
    """What a given lane need not read again. One that is to answer a question of its own has to."""
    if not carried.readings or lane.answer:
        return None
    wanted = method_of(settings, lane)
    return LineSet(lines for reading in carried.readings if stands_in(reading, wanted) for lines in reading.stretches())


def _parts_within(
    workspace: Workspace,
    settings: Settings,
    ranges: list[Lines],
    money: Nanos,
    risk: Mapping[str, float],
    carried: Carried,
) -> list[list[Lines]]:
    """The riskiest parts that `money` buys one lane each for, and always the first."""
    costs = assumed(settings)
    parts: list[list[Lines]] = []
    for part in cut(workspace, ranges, part_size(settings, money), risk, carried.changed):
        money -= costs.lane(characters(workspace, part))
        if parts and money < 0:
            break
        parts.append(part)
    return parts


def _depths(sizes: list[int], topics: list[Topics], money: Nanos, most_lanes: int, settings: Settings) -> list[int]:
    """How many lanes each part gets: one, and then one more in each round while the money lasts."""
    costs, counts = assumed(settings), [1] * len(sizes)
    money -= sum(map(costs.lane, sizes))
    for _ in PRESETS:
        for number, size in enumerate(sizes):
            extra = costs.turns(size, costs.pace.turns)
            if counts[number] < len(topics[number].main) and extra <= money and sum(counts) < most_lanes:
                counts[number], money = counts[number] + 1, money - extra
    return counts


def _hunter(name: str, presets: list[Preset], part: list[Lines], settings: Settings, *lead_in: str) -> Assignment:
    return Assignment(
        lane=Lane(name=name, focus="\n\n".join([*lead_in, *(preset.focus for preset in presets)])),
        source=part,
        files=_paths(part),
        topics=[preset.name for preset in presets],
        background=_memory(settings),
    )


def _lead_in(carried: Carried) -> list[str]:
    return [brief("since")] if carried.readings else []


def _offline_lanes(workspace: Workspace) -> list[Assignment]:
    """Rules have no context to fill, so each preset takes the whole scope."""
    paths = [*(source.path for source in workspace.snapshot.in_scope), *workspace.snapshot.changes]
    topics = {lead.topic for lead in workspace.leads}
    names = [name for name, preset in PRESETS.items() if name in topics or any(map(preset.fits, paths))]
    other = [Assignment(lane=Lane(name="other-leads", focus="Report the other leads."), topics=[""])] * ("" in topics)
    return [*(Assignment(lane=preset_lane(name), topics=[name]) for name in names), *other]


def _paths(part: list[Lines]) -> list[str]:
    return sorted({lines.path for lines in part})


def _memory(settings: Settings) -> str:
    return f"Notes from earlier audits, which may be out of date:\n{settings.memory}" if settings.memory else ""
