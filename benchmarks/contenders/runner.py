"""The Anthropic SDK's tool runner. Its server-side threads are on by default, so it uploads only what is new."""

import tempfile

from anthropic import beta_async_tool
from opentelemetry.sdk.trace import TracerProvider

from laneaudit.lanes.models.pricing import Usage, published_pricing, usd
from laneaudit.orchestrator.telemetry.export import JsonLines

from ..harness.job import Effort, Job, side_by_side
from .sdk import client_for

CACHED = {"cache_control": {"type": "ephemeral"}}


async def work(job: Job, effort: Effort, *, tuned: bool, **more: object) -> None:
    request = {"model": job.model, "max_tokens": job.max_tokens, "system": job.system, **more}
    if tuned:
        request |= CACHED | {"system": [{"type": "text", "text": job.system} | CACHED]}
    tools = [beta_async_tool(function) for function in job.tools]
    pricing, spent = published_pricing(job.model, "anthropic") if job.max_usd else None, 0

    async def converse(prompt: str) -> None:
        nonlocal spent
        messages = [{"role": "user", "content": prompt}]
        runner = client.beta.messages.tool_runner(**request, tools=tools, messages=messages)
        async for reply in runner:
            # It has no dollar limit, so this is the check that its user would write.
            if pricing:
                spent += pricing.cost(Usage.of(reply.usage.model_dump()))
                if usd(spent) >= job.max_usd:
                    await runner.close()

    with tempfile.TemporaryFile() as trace:
        # Its spans go to a file by the same code as laneaudit's, which is cheaper than the stock exporters.
        spans = TracerProvider(shutdown_on_exit=False)
        spans.add_span_processor(JsonLines(trace.write, spans.resource))
        async with client_for(tuned, open_telemetry={"tracer_provider": spans}) as client:
            await side_by_side(job, effort, converse)
