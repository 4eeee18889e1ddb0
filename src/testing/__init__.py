"""Stand-ins for Claude: a model that follows a script, and a Messages API on loopback that serves it."""

from .api.bill import Rates
from .api.faults import ACCOUNT_FAULTS, PASSING_FAULTS, Fault, RandomFaults
from .api.limits import RateLimits
from .api.loopback import FakeAPI
from .api.server import Exchange
from .model import ScriptedModel
from .prompt import Prompt, ToolResult
from .steps import Reply, Step, answers, calls, forever, refuses, reports, says, searches, stops, together, verdicts

__all__ = [
    "ACCOUNT_FAULTS",
    "PASSING_FAULTS",
    "Exchange",
    "FakeAPI",
    "Fault",
    "Prompt",
    "RandomFaults",
    "RateLimits",
    "Rates",
    "Reply",
    "ScriptedModel",
    "Step",
    "ToolResult",
    "answers",
    "calls",
    "forever",
    "refuses",
    "reports",
    "says",
    "searches",
    "stops",
    "together",
    "verdicts",
]
