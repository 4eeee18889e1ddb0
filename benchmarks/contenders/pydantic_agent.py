"""A pydantic-ai agent, with no instrumentation and nothing stored."""

from contextlib import suppress
from decimal import Decimal

from pydantic_ai import Agent, RunUsage, UsageLimitExceeded, UsageLimits
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

from ..harness.job import Effort, Job, side_by_side
from .sdk import client_for


async def work(job: Job, effort: Effort, *, tuned: bool) -> None:
    settings = {"max_tokens": job.max_tokens}
    if tuned:
        settings |= {"anthropic_cache": True, "anthropic_cache_instructions": True}
    limits = UsageLimits(request_limit=None, cost_limit=Decimal(str(job.max_usd)) if job.max_usd else None)
    shared_usage = RunUsage() if job.max_usd else None

    async def converse(prompt: str) -> None:
        with suppress(UsageLimitExceeded):
            await agent.run(prompt, usage=shared_usage, usage_limits=limits)

    async with client_for(tuned) as client:
        model = AnthropicModel(job.model, provider=AnthropicProvider(anthropic_client=client))
        agent = Agent(model, name="auditor", instructions=job.system, tools=job.tools, model_settings=settings)
        await side_by_side(job, effort, converse)
