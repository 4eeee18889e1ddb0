from .api import (
    LaneResult,
    fix_findings,
    load_report,
    load_turns,
    plan_audit,
    recheck_findings,
    resume_audit,
    run_audit,
    run_audit_sync,
    run_lane,
    run_worker,
    start_agent_audit,
)
from .codebase.index import Definition, Edge, Index, build_index
from .codebase.repository import Revision, Scope, Snapshot, take_snapshot
from .common.errors import LaneauditError, SetupError, StorageError, ToolError
from .findings import Finding, Fingerprint, Life, Location, Reopening, Replacement, Severity, Verdict
from .findings.fix import Fix, FixState
from .findings.merge import merge_findings
from .lanes.entries import ToolCall
from .lanes.models.pricing import Price
from .lanes.spec import Budget, Ending, Lane, Role
from .orchestrator.backends.agent.lane import Outcome
from .orchestrator.backends.agent.run import AgentRun, AgentStatus, Claim
from .orchestrator.baseline.writing import BaselineUpdate, write_baseline
from .orchestrator.config.lanes_file import read_lanes
from .orchestrator.config.options import (
    AgentOptions,
    AuditOptions,
    FixOptions,
    RecheckOptions,
    ResumeOptions,
    WorkerOptions,
)
from .orchestrator.config.policy import Policy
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
from .orchestrator.runs import Run, list_runs, prune_runs
from .reports.formats import render
from .reports.plan import Plan
from .reports.report import Coverage, LaneReport, OpenQuestion, Report
from .review.post import PostedReview, post_review
from .tools.context import ToolContext
from .tools.sandbox import Sandbox, run_command
from .tools.tool import Tool, tool

__all__ = [
    "AgentOptions",
    "AgentRun",
    "AgentStatus",
    "AuditOptions",
    "AuditStarted",
    "BaselineUpdate",
    "Budget",
    "Claim",
    "Coverage",
    "Definition",
    "Edge",
    "Ending",
    "Event",
    "Finding",
    "FindingReported",
    "Fingerprint",
    "Fix",
    "FixOptions",
    "FixState",
    "Index",
    "Lane",
    "LaneEnded",
    "LaneQueued",
    "LaneReport",
    "LaneResult",
    "LaneWaiting",
    "LaneauditError",
    "Life",
    "Location",
    "OpenQuestion",
    "Outcome",
    "Plan",
    "Policy",
    "PostedReview",
    "Price",
    "RecheckOptions",
    "Reopening",
    "Replacement",
    "Report",
    "ResumeOptions",
    "Revision",
    "Role",
    "Run",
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
    "fix_findings",
    "list_runs",
    "load_report",
    "load_turns",
    "merge_findings",
    "plan_audit",
    "post_review",
    "prune_runs",
    "read_lanes",
    "recheck_findings",
    "render",
    "resume_audit",
    "run_audit",
    "run_audit_sync",
    "run_command",
    "run_lane",
    "run_worker",
    "start_agent_audit",
    "take_snapshot",
    "tool",
    "write_baseline",
]
