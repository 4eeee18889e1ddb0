"""Where telemetry goes: OTLP JSON lines for the run folder, and an OTLP endpoint if the standard variables name one."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor
from pydantic_core import to_json

from ...common.errors import SetupError
from ...common.run_files import TRACE_FILE

if TYPE_CHECKING:
    from opentelemetry.sdk.metrics import MeterProvider

SPANS_PER_LINE = 64


class TraceFile:
    """Appends lines. A trace that cannot be written is no reason to stop paid work, so errors are passed over."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / TRACE_FILE

    def mend(self) -> None:
        """Drop the half line that a full disk can leave at the end. Nobody else may be writing."""
        with suppress(OSError):
            os.truncate(self._path, self._path.read_bytes().rfind(b"\n") + 1)

    def write(self, line: bytes) -> None:
        with suppress(OSError), open(self._path, "ab", opener=_private) as file:
            file.write(line)


class JsonLines(SpanProcessor):
    """Hands `write` a line of OTLP JSON for each batch of spans. A kill loses at most one batch."""

    def __init__(self, write: Callable[[bytes], None], resource: Resource) -> None:
        self._write = write
        self._resource = {"attributes": _attributes(resource.attributes)}
        self._spans: list[dict[str, Any]] = []

    def on_end(self, span: ReadableSpan) -> None:
        context, status = span.context, span.status
        self._spans.append(
            {
                "traceId": f"{context.trace_id:032x}",
                "spanId": f"{context.span_id:016x}",
                "parentSpanId": f"{span.parent.span_id:016x}" if span.parent else "",
                "name": span.name,
                "kind": span.kind.value + 1,
                "startTimeUnixNano": str(span.start_time),
                "endTimeUnixNano": str(span.end_time),
                "attributes": _attributes(span.attributes or {}),
                "status": {"code": status.status_code.value},
            }
        )
        if len(self._spans) >= SPANS_PER_LINE:
            self.force_flush()

    def force_flush(self, timeout_millis: int = 0) -> bool:
        if self._spans:
            scope = {"scope": {"name": "laneaudit"}, "spans": self._spans}
            self._write(to_json({"resourceSpans": [{"resource": self._resource, "scopeSpans": [scope]}]}) + b"\n")
            self._spans = []
        return True

    def shutdown(self) -> None:
        self.force_flush()


def own_resource() -> Resource:
    """As the standard variables describe it, and named for us unless they name it."""
    resource = Resource.create()
    unnamed = str(resource.attributes["service.name"]).startswith("unknown_service")
    return resource.merge(Resource({"service.name": "laneaudit"})) if unnamed else resource


def otlp_spans() -> SpanProcessor | None:
    if not (exporters := _otlp_module("TRACES", "trace_exporter")):
        return None
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    return BatchSpanProcessor(exporters.OTLPSpanExporter(), max_queue_size=100_000)


def otlp_metrics(resource: Resource) -> "MeterProvider | None":
    if not (exporters := _otlp_module("METRICS", "metric_exporter")):
        return None
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader

    reader = PeriodicExportingMetricReader(exporters.OTLPMetricExporter())
    return MeterProvider([reader], resource, shutdown_on_exit=False)


def _otlp_module(signal: str, name: str) -> ModuleType | None:
    """The exporter's module for the protocol that is asked for, if the signal is to be sent. Raises `SetupError`."""

    def setting(key: str) -> str:
        return os.environ.get(f"OTEL_EXPORTER_OTLP_{signal}_{key}") or os.environ.get(f"OTEL_EXPORTER_OTLP_{key}", "")

    if not setting("ENDPOINT") or os.environ.get(f"OTEL_{signal}_EXPORTER", "").lower() == "none":
        return None
    transport = "grpc" if setting("PROTOCOL").strip().lower() == "grpc" else "http"
    try:
        return import_module(f"opentelemetry.exporter.otlp.proto.{transport}.{name}")
    except ImportError as error:
        package = f"opentelemetry-exporter-otlp-proto-{transport}"
        raise SetupError(f"OTEL_EXPORTER_OTLP_PROTOCOL asks for {transport}, which needs {package}.") from error


def _attributes(attributes: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [{"key": key, "value": _value(value)} for key, value in attributes.items()]


def _value(value: Any) -> dict[str, Any]:
    match value:
        case str():
            return {"stringValue": value}
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": value}
        case _:
            return {"arrayValue": {"values": [_value(item) for item in value]}}


def _private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o600)
