"""Spans, metrics, logs and events. Nothing global is configured, and no source text is recorded by default."""

from .export import TraceFile
from .narrator import Narrator, log_crash, logger
from .spans import Telemetry, current_traceparent, within_trace

__all__ = [
    "Narrator",
    "Telemetry",
    "TraceFile",
    "current_traceparent",
    "log_crash",
    "logger",
    "within_trace",
]
