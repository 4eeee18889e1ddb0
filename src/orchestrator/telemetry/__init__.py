"""Spans, metrics, logs and events. Nothing global is configured, and no source text is recorded by default."""

from .variables import reading_variables

with reading_variables():
    from .emitter import EventEmitter, log_crash, logger
    from .export import TraceFile
    from .spans import Telemetry, current_traceparent, within_trace

__all__ = [
    "EventEmitter",
    "Telemetry",
    "TraceFile",
    "current_traceparent",
    "log_crash",
    "logger",
    "within_trace",
]
