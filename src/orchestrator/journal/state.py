"""Where a run stands. Only journal entries change it, so a resumed run is the same as one that never stopped."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import assert_never

from ...common.lines import Lines, LineSet
from ...findings import Finding, Origin
from ...lanes.entries import ConversationStarted, Ended, FellBack, NoticeSent, Replied, SourceShown, ToolResult
from ...lanes.models.pricing import nanos
from ...lanes.spec import Assignment, Lane, Role
from ...lanes.state import LaneState
from ..carry import Carried
from ..config.settings import Settings
from ..coverage.dealt import Dealt
from .balances import Balances
from .entries import (
    Assigned,
    Claimed,
    Entry,
    Finished,
    FollowUp,
    Halted,
    Held,
    Limited,
    Lost,
    Narrowed,
    Released,
    Remembered,
    Resumed,
    Revised,
    Started,
    Waiting,
)
from .experience import Experience


class RunState:
    def __init__(self, started: Started, time: float) -> None:
        self.settings, self.manifest, self.plan = started.settings, started.inventory, started.plan
        self.format_version = started.format_version
        self.traceparent, self.placement = started.traceparent, started.placement
        self.revision = started.revision
        self.audit_settings = started.settings
        """Those that it began with. A follow-up may have its lanes answered in another way."""
        self.settings_of: dict[str, Settings] = {}
        """Those that each lane was assigned under."""
        self.follow_ups: list[FollowUp] = []
        self.following_up = False
        self.balances = Balances(nanos(started.settings.max_usd))
        self.lanes: dict[str, LaneState] = {}
        self._by_role: defaultdict[Role, list[LaneState]] = defaultdict(list)
        self._live: dict[Role, dict[str, LaneState]] = {role: {} for role in Role}
        self.experience, self.dealt = Experience(), Dealt(self.manifest)
        self.owners: dict[str, str] = {}
        self.agents: defaultdict[str, set[str]] = defaultdict(set)
        """The names under which each lane was claimed. An empty one is an owner that gave none."""
        self.claimed_at: dict[str, float] = {}
        self.active_at: dict[str, float] = {}
        self.losses = Counter[str]()
        """How many workers each lane has lost."""
        self.findings: dict[Origin, Finding] = {}
        self.checked: set[Origin] = set()
        """Findings whose verifier has answered."""
        self.read = LineSet()
        """What was carried, and what hunters were shown. A verifier has one finding in mind, so it does not count."""
        self.lines_read = 0
        self._set_aside: list[Finding] = []
        self.last_carried = 0
        """The highest number that a carried finding has had."""
        self._carry(started.carried, {each.number for each in started.carried.findings if each.adopted})
        self.halted: Halted | None = None
        self.finished = self.remembered = False
        self.started_at, self.seconds, self._time = time - started.preparation_s, started.preparation_s, time

    @property
    def trace_id(self) -> str:
        return self.traceparent.split("-")[1]

    @property
    def reported(self) -> list[Finding]:
        """Every finding that a lane has made or been told of, and so whose secrets it may repeat."""
        return [*self.findings.values(), *self._set_aside]

    @property
    def has_read_enough(self) -> bool:
        return 100 * self.lines_read >= self.settings.min_coverage * self.manifest.lines

    @property
    def given_lanes(self) -> list[Lane]:
        return [] if self.settings.planned else [assignment.lane for assignment in self.plan]

    def of_role(self, role: Role) -> Sequence[LaneState]:
        return self._by_role.get(role, ())

    def live(self, role: Role) -> Collection[LaneState]:
        """The lanes in this role that have yet to end, oldest first."""
        return self._live[role].values()

    def unended(self) -> list[str]:
        """The names of all that have yet to end. Hunters come last, since the others wait on less and cost less."""
        roles = sorted(Role, key=lambda role: role is Role.HUNT)
        return list(chain.from_iterable(self._live[role] for role in roles))

    def busy(self, *roles: Role) -> bool:
        """Whether a lane in one of these roles has yet to end."""
        return any(self._live[role] for role in roles)

    def apply(self, entry: Entry, time: float) -> None:
        # The clocks of workers differ, so an entry can seem older than the one before it.
        time = max(time, self._time)
        self.seconds += 0 if isinstance(entry, Revised | Resumed | FollowUp | Remembered) else time - self._time
        self._time = time
        if name := getattr(entry, "lane", None):
            self.active_at[name] = time
        match entry:
            case ToolResult():
                self.lanes[entry.lane].apply(entry)
                self.findings |= {finding.origin: finding for finding in entry.findings if finding.origin}
            case Held():
                self.balances.hold(entry.lane, entry.amount)
            case Replied():
                lane = self.lanes[entry.lane]
                if lane.assignment.role is Role.HUNT and entry.echoable:
                    self._count_as_read(lane.unsent)
                lane.apply(entry)
                self.experience.replied(lane, self.settings.model_of(lane.assignment), entry.usage)
                self.balances.settle(entry.lane, entry.cost, entry.usage)
            case ConversationStarted() | SourceShown() | NoticeSent() | FellBack():
                self.lanes[entry.lane].apply(entry)
            case Ended():
                self._ended(entry)
            case Released():
                self.balances.release(entry.lane, unbilled=entry.unbilled, at_most=entry.at_most)
            case Assigned():
                self._assigned(entry.assignment)
                self.settings_of[entry.assignment.name] = self.settings
            case Narrowed():
                self._narrowed(entry)
            case Claimed():
                self.owners[entry.lane] = self.owners.get(entry.lane) or entry.owner
                self.agents[entry.lane].add(entry.agent)
                self.claimed_at[entry.lane] = time
            case Lost():
                self.owners[entry.lane] = ""
                self.losses[entry.lane] += 1
            case Limited():
                self._set_limits(entry.max_usd, entry.max_lanes)
            case Revised():
                self._revised(entry)
            case Resumed():
                self._resumed(entry)
            case FollowUp():
                self._followed_up(entry)
            case Halted():
                self.halted = self.halted or entry
            case Finished():
                self.finished = True
            case Remembered():
                self.remembered = True
            case Waiting() | Started():
                pass
            case _:
                assert_never(entry)

    def _assigned(self, assignment: Assignment) -> None:
        lane = self.lanes[assignment.name] = self._live[assignment.role][assignment.name] = LaneState(assignment)
        self._by_role[assignment.role].append(lane)
        if assignment.role is Role.HUNT and self.settings.planned:
            self.dealt.deal(assignment)

    def _narrowed(self, narrowed: Narrowed) -> None:
        lane, less = self.lanes[narrowed.lane], {"source": narrowed.source}
        source, model = lane.assignment.source, self.settings.model_of(lane.assignment)
        lane.start_with(lane.assignment.model_copy(update=less))
        limits = self.settings.opening_limits | {model: narrowed.most_characters}
        self.settings = self.settings.model_copy(update={"opening_limits": limits})
        if self.settings.planned and lane.assignment.role is Role.HUNT:
            self.plan = [each.model_copy(update=less) if each.source == source else each for each in self.plan]
            # The sweep takes the rest of the part, once the last of its hunters has let go of it.
            kept = LineSet(self.read)
            kept.add(lines for hunter in self.of_role(Role.HUNT) for lines in hunter.assignment.source)
            self.dealt.take_back(stretch for lines in source for stretch in kept.missing(lines))

    def _ended(self, ended: Ended) -> None:
        lane = self.lanes[ended.lane]
        lane.apply(ended)
        self._live[lane.assignment.role].pop(ended.lane, None)
        if ended.ending.complete:
            self.experience.completed(lane)
        if ended.ending.complete and lane.assignment.role is Role.HUNT:
            self.dealt.finish(lane.assignment)
        # A crash can leave a hold open, and every other lane would wait for it.
        self.balances.release(ended.lane, unbilled=False)
        self.balances.set_last_cost(ended.lane, 0)
        if ended.ending.complete and lane.assignment.role is Role.VERIFY:
            self.checked.update(self.findings.keys() & chain.from_iterable(lane.assignment.subjects))
        if ended.ending.complete and self.settings.offline:
            self._count_as_read(self.manifest.whole(lane.assignment.files))

    def _set_limits(self, max_usd: float, max_lanes: int | None) -> None:
        self.settings = self.settings.model_copy(update={"max_usd": max_usd, "max_lanes": max_lanes})
        self.balances.cap = nanos(max_usd)

    def _followed_up(self, follow_up: FollowUp) -> None:
        self.follow_ups.append(follow_up)
        self.settings, self.balances.cap = follow_up.settings, nanos(follow_up.settings.max_usd)
        self.halted, self.finished, self.following_up = None, False, True

    def _carry(self, carried: Carried, adopted: Collection[int]) -> None:
        self.carried, lines = carried, list(carried.lines)
        self.dealt.carry(lines)
        self._count_as_read(lines)
        for each in carried.findings:
            self._set_aside.append(each.finding)
            self.last_carried = max(self.last_carried, each.number)
            if each.number in adopted:
                own: dict[str, object] = {"origin": each.origin, "duplicates": [], "verdict_reason": "", "life": None}
                self.findings[each.origin] = each.finding.model_copy(update=own)

    def _revised(self, revised: Revised) -> None:
        self.settings, self.manifest, self.plan = revised.settings, revised.inventory, revised.plan
        self.revision, self.dealt = revised.revision, Dealt(revised.inventory)
        self.read, self.lines_read = LineSet(), 0
        self._set_aside += [self.findings.pop(origin) for origin in revised.withdrawn]
        self.checked.difference_update(revised.withdrawn)
        for assignment in revised.assignments:
            self.lanes[assignment.name].assignment = assignment
        for name in revised.restarted:
            self.lanes[name].forget_source()
        self._carry(revised.carried, set(revised.adopted))
        for lane in self.of_role(Role.HUNT):
            if not lane.can_go_on:
                lane.read = LineSet()
            elif self.settings.planned:
                self.dealt.deal(lane.assignment)
            self._count_as_read(lane.read)

    def _resumed(self, resumed: Resumed) -> None:
        self._set_limits(resumed.max_usd, self.settings.max_lanes)
        self.halted, self.finished, self.owners = None, False, {}
        self.following_up = False
        for name, lane in self.lanes.items():
            self.balances.release(name, unbilled=False)
            lane.reopen()
        for role in Role:
            self._live[role] = {lane.assignment.name: lane for lane in self.of_role(role) if not lane.ended}

    def _count_as_read(self, shown: Iterable[Lines]) -> None:
        for lines in self.manifest.within(shown):
            self.lines_read += lines.size - self.read.count(lines)
            self.read.add([lines])
            self.dealt.add([lines])
