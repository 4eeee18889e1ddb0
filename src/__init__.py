"""Audit a repository for security flaws with Claude, in isolated, budgeted and traced lanes."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import (
        LaneResult,
        load_report,
        load_turns,
        plan_audit,
        read_lanes,
        resume_audit,
        run_audit,
        run_audit_sync,
        run_lane,
        run_worker,
    )
    from .errors import LaneauditError, SetupError, StorageError, ToolError
    from .lanes.entries import ToolCall
    from .lanes.models.pricing import Price
    from .lanes.spec import Budget, Ending, Lane, Role
    from .orchestrator.events import (
        AuditStarted,
        Event,
        FindingReported,
        LaneEnded,
        LaneQueued,
        LaneWaiting,
        TurnEnded,
        TurnStarted,
    )
    from .orchestrator.merge import merge_findings
    from .orchestrator.options import AuditOptions, ResumeOptions, WorkerOptions
    from .orchestrator.plan import Plan
    from .orchestrator.policy import Policy
    from .orchestrator.report import Coverage, LaneReport, Report
    from .reports import render
    from .tools.findings import Finding, Location, Severity, Verdict
    from .tools.index import Definition, Edge, Index, build_index
    from .tools.repository import Scope, Snapshot, take_snapshot
    from .tools.sandbox import Sandbox, run_command
    from .tools.tool import Tool, tool
    from .tools.workspace import ToolContext

# Names are imported on first use, so that `laneaudit --help` and the parser processes start at once.
_HOMES = {
    ".api": (
        "LaneResult load_report load_turns plan_audit read_lanes resume_audit run_audit run_audit_sync run_lane "
        "run_worker"
    ),
    ".errors": "LaneauditError SetupError StorageError ToolError",
    ".lanes.entries": "ToolCall",
    ".lanes.models.pricing": "Price",
    ".lanes.spec": "Budget Ending Lane Role",
    ".orchestrator.events": "AuditStarted Event FindingReported LaneEnded LaneQueued LaneWaiting TurnEnded TurnStarted",
    ".orchestrator.merge": "merge_findings",
    ".orchestrator.options": "AuditOptions ResumeOptions WorkerOptions",
    ".orchestrator.plan": "Plan",
    ".orchestrator.policy": "Policy",
    ".orchestrator.report": "Coverage LaneReport Report",
    ".reports": "render",
    ".tools.findings": "Finding Location Severity Verdict",
    ".tools.index": "Definition Edge Index build_index",
    ".tools.repository": "Scope Snapshot take_snapshot",
    ".tools.sandbox": "Sandbox run_command",
    ".tools.tool": "Tool tool",
    ".tools.workspace": "ToolContext",
}

__all__ = [
    "AuditOptions",
    "AuditStarted",
    "Budget",
    "Coverage",
    "Definition",
    "Edge",
    "Ending",
    "Event",
    "Finding",
    "FindingReported",
    "Index",
    "Lane",
    "LaneEnded",
    "LaneQueued",
    "LaneReport",
    "LaneResult",
    "LaneWaiting",
    "LaneauditError",
    "Location",
    "Plan",
    "Policy",
    "Price",
    "Report",
    "ResumeOptions",
    "Role",
    "Sandbox",
    "Scope",
    "SetupError",
    "Severity",
    "Snapshot",
    "StorageError",
    "Tool",
    "ToolCall",
    "ToolContext",
    "ToolError",
    "TurnEnded",
    "TurnStarted",
    "Verdict",
    "WorkerOptions",
    "build_index",
    "load_report",
    "load_turns",
    "merge_findings",
    "plan_audit",
    "read_lanes",
    "render",
    "resume_audit",
    "run_audit",
    "run_audit_sync",
    "run_command",
    "run_lane",
    "run_worker",
    "take_snapshot",
    "tool",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(home, __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
