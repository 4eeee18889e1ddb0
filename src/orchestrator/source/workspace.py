"""Reading the repository for a new run, and again for one that goes on."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from ...codebase.leads import read_sarif
from ...codebase.passages import passages_of
from ...codebase.repository import OWN_OUTPUT, Snapshot, revision_of, take_snapshot
from ...codebase.workspace import Workspace, workspace_of
from ...common.errors import SetupError
from ...common.listing import some
from ...tools.fixing import toolchain_warnings
from ...tools.sandbox import run_command
from ..carry import Carried
from ..config.request import AuditRequest
from ..config.settings import Settings
from ..coverage.manifest import ScopeManifest
from ..journal import RunState
from ..journal.entries import Entry, Started
from ..journal.folder import own_paths
from ..plan import plan_lanes
from ..plan.estimates import pace_of
from .edits import can_be_revised, revise
from .since import carry, report_to_carry


class SourceChangedError(SetupError):
    def __init__(self, message: str, snapshot: Snapshot) -> None:
        super().__init__(message)
        self.snapshot = snapshot


def prepare(request: AuditRequest, folder: Path | None = None) -> tuple[Workspace, Started]:
    """Read the repository and plan its lanes."""
    earlier = report_to_carry(request)
    snapshot = _snapshot(request.settings, folder)
    imported = read_sarif(request.sarif, snapshot)
    leads = imported.leads
    workspace, baseline = workspace_of(snapshot, leads), request.settings.baseline
    settings = request.settings.model_copy(update={"leads": leads, "baseline": baseline and baseline.anchor(workspace)})
    if request.costs_from:
        settings = settings.model_copy(update={"pace": pace_of(request.costs_from)})
    passages = passages_of(workspace, tied=bool(earlier) or not settings.offline) if folder or earlier else None
    manifest = ScopeManifest.of(workspace, imported, passages, offline=settings.offline)
    manifest.warnings.extend(baseline.warnings if baseline else ())
    # A worker's programs, and those of the caller's own sandbox, cannot be seen from here.
    if run_command.name in {*settings.allow} - {*settings.own_tools} and not request.servers:
        manifest.warnings.extend(toolchain_warnings(snapshot))
    if mute := [lane.name for lane in request.lanes or () if not lane.can_report and not lane.answer]:
        manifest.warnings.append(f"These lanes do not list report_finding, so they can report nothing: {some(mute)}.")
    revision = revision_of(snapshot) if folder or earlier else None
    carried = carry(earlier, request, workspace, manifest, revision) if earlier else Carried()
    if earlier and not (carried.readings or settings.offline or settings.rechecking):
        manifest.warnings.append(
            "Nothing that the earlier run read is carried: it had a lesser model or tier, or other lanes, notes or "
            "prompts, or no hunter of it finished code that is unchanged."
        )
    plan = plan_lanes(request.lanes, workspace, settings, carried)
    return workspace, Started(settings, manifest, plan, revision=revision, carried=carried)


def revised_workspace(state: RunState, folder: Path) -> tuple[Workspace, list[Entry]]:
    """The source as it now stands, and the entries that bring the run to it, if it has changed."""
    try:
        return reopen_workspace(state, folder), []
    except SourceChangedError as changed:
        if not can_be_revised(state):
            raise
        snapshot = changed.snapshot
    settings, before = state.settings, state.manifest
    edited = set(snapshot.differences(before.fingerprints))
    leads = [lead for lead in settings.leads if lead.path not in edited]
    workspace, baseline = workspace_of(snapshot, leads), settings.baseline
    settings = settings.model_copy(update={"leads": leads, "baseline": baseline and baseline.anchor(workspace)})
    manifest = ScopeManifest.of(workspace, read_sarif([], snapshot), passages_of(workspace), offline=False)
    warning = f"The source was edited during this run: {some(sorted(edited))}. What still held was kept."
    warnings = list(dict.fromkeys([*before.warnings, *manifest.warnings, warning]))
    manifest = manifest.model_copy(update={"warnings": warnings, "dropped_leads": before.dropped_leads})
    return workspace, revise(state, settings, workspace, manifest, edited)


def reopen_workspace(state: RunState, folder: Path) -> Workspace:
    return workspace_of(unchanged_snapshot(state, folder), state.settings.leads, lazy_leads=state.settings.agent)


def unchanged_snapshot(state: RunState, folder: Path) -> Snapshot:
    """Raises `SetupError` if the source has changed, since the stored findings and coverage would no longer be true."""
    snapshot = _snapshot(state.settings, folder, state.manifest.ignored.get(OWN_OUTPUT, ()))
    snapshot = snapshot.scoped_as(state.manifest.fingerprints)
    read = {lines.path for lane in state.lanes.values() for lines in (*lane.read, *lane.unsent)}
    if changed := state.manifest.changed_in(snapshot, read):
        remedy = f"keep what still holds: laneaudit resume {shlex.quote(str(folder))}"
        raise SourceChangedError(
            f"The source has changed since this run began: {some(changed)}. "
            f"Restore it, or {remedy if can_be_revised(state) else 'start a new audit.'}",
            snapshot,
        )
    return snapshot


def _snapshot(settings: Settings, folder: Path | None, outputs: Sequence[str] = ()) -> Snapshot:
    skip = [*(own_paths(folder, settings.repo) if folder else ()), *settings.input_files]
    skip += [settings.repo / path for path in outputs]
    return take_snapshot(settings.repo, settings.scope, skip=skip)
