import json
import logging
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from opentelemetry import trace
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF

from laneaudit import AuditStarted, FindingReported, LaneEnded, SetupError, TurnEnded, resume_audit, run_audit
from laneaudit.testing import ScriptedModel, calls, forever, reports

SOURCE = "SELECT * FROM orders"


def audit(repo, **options):
    model = ScriptedModel(reports("orders.py", 5, title=SOURCE), calls("read_file", path=SOURCE))
    return run_audit(repo, ["injection"], model=model, **options)


def spans_of(report):
    lines = (report.folder / "trace.jsonl").read_text().splitlines()
    spans = [span for line in lines for span in json.loads(line)["resourceSpans"][0]["scopeSpans"][0]["spans"]]
    return [span | {each["key"]: [*each["value"].values()][0] for each in span["attributes"]} for span in spans]  # noqa: RUF015


async def test_one_trace_holds_audit_lanes_iterations_and_calls_with_their_cost(service):
    report = await audit(service)

    spans = spans_of(report)
    kinds = {span["spanId"]: span["name"].split()[0] for span in spans}
    assert {span["traceId"] for span in spans} == {report.trace_id}
    assert {(kinds.get(span["parentSpanId"]), kinds[span["spanId"]]) for span in spans} == {
        (None, "invoke_workflow"),
        ("invoke_workflow", "invoke_agent"),
        ("invoke_agent", "iteration"),
        ("iteration", "chat"),
        ("iteration", "execute_tool"),
    }
    assert sum(span.get("laneaudit.cost_usd", 0) for span in spans) == pytest.approx(report.cost_usd)
    assert sum(int(span.get("gen_ai.usage.input_tokens", 0)) for span in spans) == report.input_tokens
    assert [span["error.type"] for span in spans if "error.type" in span] == ["ToolError"]


async def test_a_resumed_run_stays_in_its_trace(service):
    model = ScriptedModel(forever(calls("list_modules")))
    first = await run_audit(service, ["injection"], model=model, max_usd=0.1)

    spans = spans_of(await resume_audit(first.folder, model=model, max_usd=0.12))

    assert [span["name"] for span in spans].count("invoke_workflow audit") == 2
    assert {span["traceId"] for span in spans} == {first.trace_id}


async def test_the_callers_provider_gets_the_same_spans_under_its_own(service):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))

    with provider.get_tracer("service").start_as_current_span("request") as request:
        report = await audit(service, tracer_provider=provider)
        exported = {f"{span.context.span_id:016x}" for span in exporter.get_finished_spans()}

    assert exported == {span["spanId"] for span in spans_of(report)}
    assert report.trace_id == f"{request.get_span_context().trace_id:032x}"
    assert isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)


async def test_the_run_folder_gets_its_trace_though_the_caller_samples_it_out(service):
    report = await audit(service, tracer_provider=TracerProvider(ALWAYS_OFF))

    assert "invoke_workflow audit" in {span["name"] for span in spans_of(report)}


@pytest.fixture
def received(monkeypatch):
    """The (path, body) of each request to a collector that the standard variable names."""
    requests = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.path, self.rfile.read(int(self.headers["content-length"]))))
            self.send_response_only(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield requests
        server.shutdown()


async def test_what_the_callers_providers_record_is_not_also_sent_over_otlp(service, received):
    await audit(service, tracer_provider=TracerProvider(), meter_provider=MeterProvider())

    assert received == []


async def test_grpc_without_its_exporter_is_refused_rather_than_sent_as_http(service, received, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
    monkeypatch.setitem(sys.modules, "opentelemetry.exporter.otlp.proto.grpc", None)

    with pytest.raises(SetupError, match="opentelemetry-exporter-otlp-proto-grpc"):
        await audit(service)

    assert received == []


@pytest.mark.parametrize(("attributes", "name"), [("team=red", "laneaudit"), ("service.name=nightly", "nightly")])
async def test_the_service_is_named_for_us_unless_the_variables_name_it(service, monkeypatch, attributes, name):
    monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", attributes)

    report = await audit(service)

    line = json.loads((report.folder / "trace.jsonl").read_text().splitlines()[0])
    assert {"key": "service.name", "value": {"stringValue": name}} in line["resourceSpans"][0]["resource"]["attributes"]


async def test_a_crash_is_logged_by_its_type_and_frames_and_quotes_nothing(service, caplog):
    def listener(event):
        raise RuntimeError(SOURCE)

    await audit(service, on_event=listener)

    crashes = [record for record in caplog.records if record.msg == "on_event_failed"]
    assert (crashes[0].error, crashes[0].frames[-1].split()[-1]) == ("RuntimeError", "listener")
    assert SOURCE not in str([vars(record) for record in crashes])


async def test_the_standard_variable_sends_spans_and_metrics_over_otlp(service, received):
    report = await audit(service)

    batches = [ExportTraceServiceRequest.FromString(body) for path, body in received if path == "/v1/traces"]
    sent = {span.span_id.hex() for batch in batches for span in batch.resource_spans[0].scope_spans[0].spans}
    assert sent == {span["spanId"] for span in spans_of(report)}
    assert any(path == "/v1/metrics" and b"gen_ai.client.token.usage" in body for path, body in received)


async def test_token_metrics_add_up_to_the_report(service):
    reader = InMemoryMetricReader()

    report = await audit(service, meter_provider=MeterProvider([reader]))

    metrics = {metric.name: metric for metric in reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics}
    points = metrics["gen_ai.client.token.usage"].data.data_points
    assert {p.attributes["gen_ai.token.type"]: p.sum for p in points} == {
        "input": report.input_tokens,
        "output": report.output_tokens,
    }
    assert {"gen_ai.client.operation.duration", "gen_ai.execute_tool.duration"} < metrics.keys()


async def test_logs_carry_lane_turn_and_trace_and_neither_they_nor_spans_carry_source(service, caplog, capfd):
    with caplog.at_level(logging.DEBUG, "laneaudit"):
        report = await audit(service)

    turns = [record for record in caplog.records if record.msg == "turn_ended"]
    assert (turns[0].lane, turns[0].turn, turns[0].trace_id) == ("injection", 1, report.trace_id)
    assert SOURCE not in str([vars(record) for record in caplog.records])
    assert SOURCE not in (report.folder / "trace.jsonl").read_text()
    assert capfd.readouterr() == ("", "")


async def test_content_is_captured_on_request(service, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")

    spans = spans_of(await audit(service))

    for name in ("input.messages", "output.messages", "tool.call.arguments", "tool.call.result"):
        assert any(SOURCE in span.get(f"gen_ai.{name}", "") for span in spans)


async def test_events_tell_the_story_and_a_broken_listener_costs_nothing(service):
    events = []

    def listener(event):
        events.append(event)
        raise RuntimeError("The display is broken.")

    report = await audit(service, on_event=listener)

    assert report.complete
    assert (type(events[0]), type(events[-1])) == (AuditStarted, LaneEnded)
    assert [event.finding.id for event in events if isinstance(event, FindingReported)] == [report.findings[0].id]
    last = [event for event in events if isinstance(event, TurnEnded)][-1]
    assert (last.audit_usd, last.lines_read) == (report.cost_usd, report.coverage.lines_read)


@pytest.mark.parametrize("variable", ["OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT", "OTEL_SPAN_EVENT_COUNT_LIMIT"])
def test_a_malformed_limit_is_named_whether_it_is_read_on_import_or_later(service, monkeypatch, variable):
    monkeypatch.setenv(variable, "lots")
    command = [Path(sys.executable).with_name("laneaudit"), "audit", service, "--offline"]

    done = subprocess.run(command, capture_output=True, text=True, check=False)

    assert (done.returncode, variable in done.stderr, "bug" in done.stderr) == (2, True, False)
