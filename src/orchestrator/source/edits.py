"""Going on with a run whose source was edited: it carries from itself, and lanes that saw no edit notice nothing."""

from collections.abc import Iterator, Mapping, Set
from itertools import count

from ...codebase.repository import revision_of
from ...codebase.secrets import Redactor
from ...codebase.workspace import Workspace
from ...common.lines import Lines, LineSet
from ...findings import Finding
from ...lanes.spec import Assignment, Role
from ...lanes.state import LaneState
from ..carry import Changes, carry_findings, carry_readings
from ..config.settings import Settings
from ..coverage.manifest import ScopeManifest
from ..journal import RunState
from ..journal.entries import Assigned, Entry, Revised
from ..plan import given_lane
from ..results.readings import readings_of
from ..results.report import lives_of
from ..stages.briefing import fresh_names, origins
from ..stages.fix import with_fixes
from ..stages.outcome import reports_in


def can_be_revised(state: RunState) -> bool:
    """Rules cost nothing to run again, and a patch is for the source that it was written on."""
    patching = state.follow_ups and (
        not state.finished or any(lane.can_go_on for role in (Role.FIX, Role.RECHECK) for lane in state.of_role(role))
    )
    return state.manifest.passages is not None and not state.audit_settings.offline and not patching


def revise(
    state: RunState, settings: Settings, workspace: Workspace, manifest: ScopeManifest, edited: Set[str]
) -> list[Entry]:
    """The entries that bring the run to `workspace`, in which the files `edited` differ."""
    changes = Changes(state.manifest.passages or {}, manifest, workspace)
    lives = lives_of(state)
    findings = _renumbered([*with_fixes(lives.present, state), *lives.absent], state)
    # An id outlasts the quote that shows it to be of a secret.
    id_of = Redactor(state.reported).id_of
    findings = {number: each.model_copy(update={"id": id_of(each)}) for number, each in findings.items()}
    earlier, withdrawn, adopted = [], [], []
    for each in carry_findings(findings, set(map(id_of, lives.absent)), changes, settings):
        then = findings[each.number]
        own = [origin for origin in origins(then) if origin in state.findings]
        if own and not each.doubt and edited.isdisjoint(_paths(then)):
            # It stays as it is, with any verifier that is at work on it.
            earlier.append(each.model_copy(update={"adopted": True}))
        else:
            earlier.append(each)
            withdrawn += own
            adopted += [each.number] * each.adopted
    readings = carry_readings(readings_of(state), changes)
    carried = state.carried.model_copy(update={"readings": readings, "changed": changes.unsettled, "findings": earlier})

    def updated(assignment: Assignment, *, ended: bool = False) -> Assignment:
        return _updated(assignment, state.manifest, manifest, edited, ended=ended)

    lanes = {name: updated(lane.assignment, ended=not lane.can_go_on) for name, lane in state.lanes.items()}
    plan = [updated(each) for each in state.plan]
    again: list[Assignment] = []
    if settings.planned:
        plan = [new for old, new in zip(state.plan, plan, strict=True) if new.source or not old.source]
    else:
        stale = [*changes.unsettled, *carried.lines.missing_from(manifest.whole(edited & manifest.files.keys()))]
        again = list(_given_again(state, lanes, stale, changes))
        kinds = {new.name: kind for new in again if (kind := settings.own_answers.get(new.name.rpartition("-")[0]))}
        settings = settings.model_copy(update={"own_answers": settings.own_answers | kinds})
    revised = Revised(
        settings=settings,
        inventory=manifest,
        plan=plan,
        revision=revision_of(workspace.snapshot),
        carried=carried,
        withdrawn=withdrawn,
        adopted=adopted,
        assignments=[new for name, new in lanes.items() if new != state.lanes[name].assignment],
        restarted=[name for name, lane in state.lanes.items() if lane.can_go_on and _has_seen(lane, edited)],
    )
    return [revised, *map(Assigned, again)]


def _renumbered(findings: list[Finding], state: RunState) -> dict[int, Finding]:
    """A finding keeps its number only while its recheck is under way, so that this lane goes on."""
    waiting = (each for each in state.carried.findings if (lane := state.lanes.get(each.lane)) and lane.can_go_on)
    kept, fresh = {each.origin: each.number for each in waiting}, count(state.last_carried + 1)
    return {(finding.origin and kept.get(finding.origin)) or next(fresh): finding for finding in findings}


def _paths(finding: Finding) -> Iterator[str]:
    for report in reports_in(finding):
        yield from (at.path for at in (*report.locations, report.guard, report.known, *report.replacements) if at)


def _has_seen(lane: LaneState, edited: Set[str]) -> bool:
    return any(lines.path in edited for lines in (*lane.assignment.source, *lane.read, *lane.unsent))


def _updated(
    assignment: Assignment, then: ScopeManifest, now: ScopeManifest, edited: Set[str], *, ended: bool
) -> Assignment:
    """A lane that is yet to end takes an edited file whole if it had it whole. Other lines are dealt again."""
    had = LineSet(assignment.source)
    whole = [
        path
        for path in sorted(edited & {lines.path for lines in had} & then.files.keys() & now.files.keys())
        if not ended and not any(map(had.missing, then.whole([path])))
    ]
    source = [lines for lines in assignment.source if lines.path not in edited]
    if len(source) < len(assignment.source):
        source = sorted([*source, *now.whole(whole)])
    files = assignment.files and [path for path in assignment.files if path in now.files or path not in edited]
    return assignment.model_copy(update={"source": source, "files": files})


def _given_again(
    state: RunState, lanes: Mapping[str, Assignment], stale: list[Lines], changes: Changes
) -> Iterator[Assignment]:
    """For each given lane another, on the `stale` lines that it will not see."""
    rest = LineSet(stale).missing_from(changes.manifest.whole())
    for planned in (each for each in state.plan if each.name in lanes):
        going_on = state.lanes[planned.name].can_go_on
        # One that starts from a map chooses what to read, and finds the files as they now are.
        if going_on and not planned.source:
            continue
        done = LineSet([*rest, *(lanes[planned.name].source if going_on else ())])
        again = planned.lane.model_copy(update={"name": next(fresh_names(state, planned.name))})
        if (assignment := given_lane(again, changes.workspace, state.settings, done=done)).files != []:
            yield assignment
