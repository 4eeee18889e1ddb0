"""One trace for each audit, under the GenAI names: audit, lane, iteration, then its model call and tool calls."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Self

import anyio
from opentelemetry import context, trace
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Span, SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from ...lanes.entries import Ended, Replied, ToolCall, ToolResult
from ...lanes.models.interface import Message, ModelError, Request
from ...lanes.models.pricing import Usage, usd
from ...lanes.spec import Assignment, EndLane
from ..config.dependencies import Dependencies
from ..config.settings import Settings
from ..journal.balances import Account
from . import content
from .export import JsonLines, otlp_metrics, otlp_spans, own_resource
from .metrics import Metrics
from .variables import reading_variables

PROVIDERS = {"anthropic": "anthropic", "bedrock": "aws.bedrock", "vertex": "gcp.vertex_ai", "foundry": "anthropic"}


class _Ids(RandomIdGenerator):
    chosen: int | None = None

    def generate_span_id(self) -> int:
        chosen, self.chosen = self.chosen, None
        return chosen or super().generate_span_id()


class Telemetry:
    """The caller's provider makes the spans if it records them, and sends them on. Otherwise a private one does."""

    def __init__(self, settings: Settings, dependencies: Dependencies, write: Callable[[bytes], None]) -> None:
        resource = own_resource()
        self._lines = JsonLines(write, resource)
        self._ids = _Ids()
        with reading_variables():
            provider = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False, id_generator=self._ids)
            self._otlp = otlp_spans()
            self._own_meters = None if dependencies.meter_provider else otlp_metrics(resource)
        self._private = provider.get_tracer("laneaudit")
        self._tracer = (
            dependencies.tracer_provider.get_tracer("laneaudit") if dependencies.tracer_provider else self._private
        )
        self._provider = settings.stand_in or PROVIDERS[settings.provider]
        self._metrics = [
            Metrics(each, self._provider) for each in (dependencies.meter_provider, self._own_meters) if each
        ]
        self._captures_content = content.is_wanted()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, error: type[BaseException] | None, *_: object) -> None:
        """Send what is left, but do not hang on a collector that is down, least of all when told to stop."""
        self.flush()
        sender = threading.Thread(target=self._shut_down, daemon=True)
        sender.start()
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(sender.join, 0.5 if error else 5)

    def flush(self) -> None:
        self._lines.force_flush()

    @contextmanager
    def audit(self, repository: str) -> Iterator[None]:
        attributes = {"gen_ai.workflow.name": "audit", "laneaudit.repository": repository}
        try:
            with self._span("invoke_workflow audit", {"gen_ai.operation.name": "invoke_workflow", **attributes}):
                yield
        finally:
            self.flush()

    def lane(self, assignment: Assignment, model: str, start_ns: int | None = None) -> AbstractContextManager[Span]:
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": assignment.name,
            "gen_ai.provider.name": self._provider,
            "gen_ai.request.model": model,
            "laneaudit.role": assignment.role.value,
        }
        return self._span(f"invoke_agent {assignment.name}", attributes, start_ns=start_ns)

    def past_lane(self, assignment: Assignment, model: str, span_id: str, since: float) -> AbstractContextManager[Span]:
        """The span of a lane whose turns other processes have traced under `span_id`."""
        self._ids.chosen = int(span_id, 16)
        return self.lane(assignment, model, int(since * 1e9))

    def iteration(self, lane: str, turn: int) -> AbstractContextManager[Span]:
        return self._span("iteration", {"gen_ai.agent.name": lane, "laneaudit.turn": turn})

    def model_call(self, request: Request, model: str, max_tokens: int) -> AbstractContextManager[Span]:
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": self._provider,
            "gen_ai.request.model": model,
            "gen_ai.request.max_tokens": max_tokens,
            "gen_ai.agent.name": request.lane,
            "laneaudit.turn": request.turn,
        }
        if self._captures_content:
            attributes["gen_ai.input.messages"] = content.newest_input(request)
        return self._span(f"chat {model}", attributes, SpanKind.CLIENT)

    def tool_call(self, call: ToolCall, turn: int, number: int) -> AbstractContextManager[Span]:
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": call.name,
            "gen_ai.tool.call.id": call.id,
            "gen_ai.agent.name": call.lane,
            "laneaudit.turn": turn,
            "laneaudit.call": number,
        }
        return self._span(f"execute_tool {call.name}", attributes)

    def describe_reply(self, span: Span, model: str, message: Message, reply: Replied) -> None:
        answered = {f"gen_ai.response.{name}": message[name] for name in ("id", "model") if message.get(name)}
        finish = {"gen_ai.response.finish_reasons": [reply.stop_reason]}
        span.set_attributes(answered | finish | _spending(reply.usage, reply.cost))
        if self._captures_content:
            span.set_attribute("gen_ai.output.messages", content.output(reply))
        for metrics in self._metrics:
            metrics.count_reply(model, reply)

    def count_failure(self, model: str, seconds: float, error: BaseException) -> None:
        for metrics in self._metrics:
            metrics.count_failure(model, seconds, _kind_of(error))

    def describe_result(self, span: Span, call: ToolCall, result: ToolResult, error: str | None) -> None:
        if error:
            _fail(span, error)
        if self._captures_content:
            span.set_attribute("gen_ai.tool.call.arguments", json.dumps(call.arguments))
            span.set_attribute("gen_ai.tool.call.result", result.text)
        for metrics in self._metrics:
            metrics.count_tool_call(call.name, result.seconds, error)

    def describe_ending(self, span: Span, ended: Ended, account: Account) -> None:
        # Tokens stand on the model calls alone, so that a viewer's sum counts each once.
        span.set_attributes({"laneaudit.ending": ended.ending.value, "laneaudit.lane.cost_usd": usd(account.cost)})
        if not ended.ending.complete:
            _fail(span, ended.ending.value)

    @contextmanager
    def _span(
        self, name: str, attributes: dict[str, Any], kind: SpanKind = SpanKind.INTERNAL, start_ns: int | None = None
    ) -> Iterator[Span]:
        span = self._tracer.start_span(name, kind=kind, attributes=attributes, start_time=start_ns)
        if not isinstance(span, ReadableSpan):
            self._tracer = self._private
            span = self._tracer.start_span(name, kind=kind, attributes=attributes, start_time=start_ns)
        token = context.attach(trace.set_span_in_context(span))
        try:
            yield span
        except BaseException as error:
            # The kind alone, since a message may quote source.
            _fail(span, _kind_of(error))
            raise
        finally:
            context.detach(token)
            span.end()
            if isinstance(span, ReadableSpan):
                self._lines.on_end(span)
                if self._otlp and self._tracer is self._private:
                    self._otlp.on_end(span)

    def _shut_down(self) -> None:
        for export in (self._otlp, self._own_meters):
            if export:
                export.shutdown()


def _spending(usage: Usage, cost: int) -> dict[str, Any]:
    return {
        "gen_ai.usage.input_tokens": usage.prompt,
        "gen_ai.usage.output_tokens": usage.output,
        "gen_ai.usage.cache_read.input_tokens": usage.cache_read,
        "gen_ai.usage.cache_write.input_tokens": usage.cache_write,
        "laneaudit.cost_usd": usd(cost),
    }


def _kind_of(error: BaseException) -> str:
    if isinstance(error, ModelError):
        return type(error.__cause__ or error).__name__
    return error.ending.value if isinstance(error, EndLane) else type(error).__name__


def _fail(span: Span, kind: str) -> None:
    span.set_attribute("error.type", kind)
    span.set_status(StatusCode.ERROR)


def current_traceparent() -> str:
    carrier: dict[str, str] = {}
    TraceContextTextMapPropagator().inject(carrier)
    return carrier.get("traceparent", f"00-{0:032x}-{0:016x}-00")


@contextmanager
def within_trace(traceparent: str, span_id: str | None = None) -> Iterator[None]:
    """Carry on a trace that began in another process, under its span or under another."""
    version, trace_id, parent, flags = traceparent.split("-")
    traceparent = "-".join([version, trace_id, span_id or parent, flags])
    token = context.attach(TraceContextTextMapPropagator().extract({"traceparent": traceparent}))
    try:
        yield
    finally:
        context.detach(token)
