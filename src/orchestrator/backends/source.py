"""Reading the repository for a new run, and again for one that goes on."""

from collections.abc import Sequence
from pathlib import Path

from ...codebase.leads import read_sarif
from ...codebase.repository import OWN_OUTPUT, Snapshot, revision_of, take_snapshot
from ...codebase.workspace import Workspace, workspace_of
from ...common.errors import SetupError
from ...common.listing import some
from ...tools.fixing import toolchain_warnings
from ...tools.sandbox import run_command
from ..config.request import AuditRequest
from ..config.settings import Settings
from ..coverage.manifest import ScopeManifest
from ..journal import RunState
from ..journal.entries import Started
from ..journal.folder import own_paths
from ..plan import plan_lanes
from ..plan.estimates import pace_of


def prepare(request: AuditRequest, folder: Path | None = None) -> tuple[Workspace, Started]:
    """Read the repository and plan its lanes."""
    snapshot = _snapshot(request.settings, folder)
    imported = read_sarif(request.sarif, snapshot)
    leads = imported.leads
    workspace, baseline = workspace_of(snapshot, leads), request.settings.baseline
    settings = request.settings.model_copy(update={"leads": leads, "baseline": baseline and baseline.anchor(workspace)})
    if request.costs_from:
        settings = settings.model_copy(update={"pace": pace_of(request.costs_from)})
    manifest = ScopeManifest.of(workspace, imported, offline=settings.offline)
    manifest.warnings.extend(baseline.warnings if baseline else ())
    # A worker's programs, and those of the caller's own sandbox, cannot be seen from here.
    if run_command.name in {*settings.allow} - {*settings.own_tools} and not request.servers:
        manifest.warnings.extend(toolchain_warnings(snapshot))
    if mute := [lane.name for lane in request.lanes or () if not lane.can_report and not lane.answer]:
        manifest.warnings.append(f"These lanes do not list report_finding, so they can report nothing: {some(mute)}.")
    plan = plan_lanes(request.lanes, workspace, settings)
    return workspace, Started(settings, manifest, plan, revision=revision_of(snapshot) if folder else None)


def reopen_workspace(state: RunState, folder: Path) -> Workspace:
    return workspace_of(unchanged_snapshot(state, folder), state.settings.leads, lazy_leads=state.settings.agent)


def unchanged_snapshot(state: RunState, folder: Path) -> Snapshot:
    """Raises `SetupError` if the source has changed, since the stored findings and coverage would no longer be true."""
    snapshot = _snapshot(state.settings, folder, state.manifest.ignored.get(OWN_OUTPUT, ()))
    snapshot = snapshot.scoped_as(state.manifest.fingerprints)
    read = {lines.path for lane in state.lanes.values() for lines in (*lane.read, *lane.unsent)}
    if changed := state.manifest.changed_in(snapshot, read):
        raise SetupError(
            f"The source has changed since this run began: {some(changed)}. Restore it, or start a new audit."
        )
    return snapshot


def _snapshot(settings: Settings, folder: Path | None, outputs: Sequence[str] = ()) -> Snapshot:
    skip = [*(own_paths(folder, settings.repo) if folder else ()), *settings.input_files]
    skip += [settings.repo / path for path in outputs]
    return take_snapshot(settings.repo, settings.scope, skip=skip)
