"""Fixing: one lane for each finding that the user asked to have fixed, and then a recheck of its patch."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...codebase.secrets import MASK, Redactor
from ...codebase.workspace import Workspace
from ...common.lines import Lines, LineSet
from ...common.run_files import FIXES_FOLDER
from ...common.visible import unbroken
from ...findings import Finding
from ...findings.fix import Attempt, Fix, FixState, Recheck
from ...lanes.formats import FINDING, numbered
from ...lanes.presets import brief
from ...lanes.spec import Assignment, Ending, Lane, Role
from ...lanes.state import LaneState
from ...tools.fixing import submit_fix, testing_hint
from ...tools.tool import Tool
from ..config.settings import Settings
from ..journal import RunState
from .briefing import as_data, origins
from .recheck import Rechecked, recheck_lane
from .stage import Stage, answer_of

CONTEXT_LINES = 40
MAX_SHOWN_CHARS = 40_000


class _Job(NamedTuple):
    """One request to fix one finding. Asking again makes another."""

    finding: Finding
    label: str

    @property
    def lane(self) -> str:
        return f"fix-{self.label}"

    @property
    def recheck(self) -> str:
        return f"recheck-{self.label}"


def _fixers(state: RunState, workspace: Workspace) -> list[Assignment]:
    new = [job for job in _jobs(state) if job.lane not in state.lanes]
    if not new:
        return []
    earlier, secrets = _best(state), sorted(Redactor(state.reported).values)
    return [_fixer(job, earlier.get(job.finding.id), secrets, state.settings, workspace) for job in new]


def _rechecks(state: RunState, workspace: Workspace) -> list[Assignment]:
    return [
        recheck_lane(job.recheck, job.finding, best.edits, f"The patch:\n{best.fix.patch[:MAX_SHOWN_CHARS]}")
        for job in _jobs(state)
        if job.recheck not in state.lanes and (lane := state.lanes.get(job.lane)) and not lane.can_go_on
        if (best := _attempt(lane)).fix.state is not FixState.FAILED
    ]


def _tools(settings: Settings) -> list[Tool]:
    return [submit_fix(settings.proving)]


def patch_files(state: RunState, folder: Path) -> dict[Path, bytes]:
    """Git passes over the lines above a patch, so its state stands there."""
    files, redactor = {}, Redactor(state.reported)
    for attempt in _best(state).values():
        if file := attempt.fix.file:
            header = unbroken(redactor.text(f"# {attempt.fix.state.capitalize()}: {attempt.fix.reason}"))
            files[folder / file] = f"{header}\n".encode() + attempt.content
    return files


FIX = Stage(Role.FIX, _fixers, tools=_tools)
RECHECK = Stage(Role.RECHECK, _rechecks, answer=Rechecked)


def with_fixes(findings: Sequence[Finding], state: RunState) -> list[Finding]:
    """Each with its fix, if one was asked for. No verdict changes: a test that shows nothing rejects nothing."""
    best, redactor = _best(state), Redactor(state.reported)
    by_origin = {origin: best.get(job.finding.id) for job in _jobs(state) for origin in origins(job.finding)}

    def fixed(finding: Finding) -> Finding:
        if not (attempt := next(filter(None, map(by_origin.get, origins(finding))), None)):
            return finding
        # A code host applies these with one click, so they must be sound and must survive masking.
        unsound = attempt.fix.state is FixState.FAILED
        masked = any(MASK in line for part in redactor(attempt.replacements) for line in part.lines)
        replacements = [] if unsound or masked else attempt.replacements
        return finding.model_copy(update={"fix": attempt.fix, "replacements": replacements})

    return list(map(fixed, findings))


def closed_lanes(state: RunState) -> set[str]:
    """Those that leave nothing to resume: a later request took their place, or the model declined."""
    latest = {job.finding.id: job for job in _jobs(state)}
    return {
        name
        for job in _jobs(state)
        for name in (job.lane, job.recheck)
        if (lane := state.lanes.get(name)) and lane.ended
        if job.label != latest[job.finding.id].label or lane.ended.ending is Ending.REFUSED
    }


def _jobs(state: RunState) -> Iterator[_Job]:
    asked = Counter[str]()
    for finding in (each for request in state.follow_ups if request.role is Role.FIX for each in request.findings):
        asked[finding.id] += 1
        yield _Job(finding, finding.id if asked[finding.id] == 1 else f"{finding.id}.{asked[finding.id]}")


def _fixer(
    job: _Job, earlier: Attempt | None, secrets: list[str], settings: Settings, workspace: Workspace
) -> Assignment:
    finding, snapshot = job.finding, workspace.snapshot
    around = LineSet(
        Lines(at.path, max(1, at.start_line - CONTEXT_LINES), min(file.line_count, at.end_line + CONTEXT_LINES))
        for at in finding.locations[:3]
        if (file := snapshot.get(at.path))
    )
    size = sum(len(line) for path, start, end in around for line in snapshot.source(path).lines[start - 1 : end])
    hint = testing_hint(snapshot, finding.locations[0].path, settings.proving)
    background = [f"Its reporter suggests: {finding.recommendation}"] if finding.recommendation else []
    if earlier and earlier.content:
        background.append(f"An earlier patch is {earlier.fix.state}. {earlier.fix.reason}\n{earlier.fix.patch}")
    return Assignment(
        lane=Lane(name=job.lane, focus=f"{brief('fix')}\n\n{hint}\n\n{numbered(FINDING, [as_data(finding)])}"),
        role=Role.FIX,
        source=list(around) if size <= MAX_SHOWN_CHARS else [],
        files=sorted({place.path for place in finding.locations}),
        background="\n\n".join(background)[:MAX_SHOWN_CHARS],
        subjects=[origins(finding)],
        secrets=secrets,
    )


def _best(state: RunState) -> dict[str, Attempt]:
    """By finding. Asking again never loses a better patch."""
    results: dict[str, list[Attempt]] = {}
    for job in _jobs(state):
        if (lane := state.lanes.get(job.lane)) and (lane.ended or lane.attempts):
            results.setdefault(job.finding.id, []).append(_result(job, lane, state))
    return {name: _pick(attempts) for name, attempts in results.items()}


def _result(job: _Job, lane: LaneState, state: RunState) -> Attempt:
    attempt = _attempt(lane)
    file = f"{FIXES_FOLDER}/{job.finding.id}.patch" if attempt.content else None
    facts: dict[str, object] = {"summary": lane.summary, "file": file}
    if (checker := state.lanes.get(job.recheck)) and (answer := answer_of(checker, Rechecked)):
        facts |= {"recheck": answer.verdict, "recheck_reason": answer.reason}
        if answer.verdict is Recheck.OPEN:
            facts |= {"state": FixState.FAILED, "reason": f"The recheck found the flaw still open. {answer.reason}"}
    return attempt.model_copy(update={"fix": attempt.fix.model_copy(update=facts)})


def _attempt(lane: LaneState) -> Attempt:
    why = lane.ended.reason if lane.ended else ""
    nothing = Attempt(fix=Fix(state=FixState.FAILED, reason=f"No patch was written. {why}".strip()))
    return _pick([nothing, *lane.attempts])


def _pick(attempts: Sequence[Attempt]) -> Attempt:
    """The best, and the last among equals."""
    order = list(FixState)
    return min(
        reversed(attempts), key=lambda each: (order.index(each.fix.state), not each.fix.reproduced, not each.content)
    )
