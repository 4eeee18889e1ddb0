"""LangGraph's prebuilt agent, with no tracing and no checkpointer."""

from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware

from ..harness.job import Effort, Job, side_by_side
from .sdk import client_for


async def work(job: Job, effort: Effort, *, tuned: bool) -> None:
    async def converse(prompt: str) -> None:
        await agent.ainvoke({"messages": [("user", prompt)]}, {"recursion_limit": 2 * job.max_turns})

    async with client_for(tuned) as client:
        model = ChatAnthropic(model=job.model, max_tokens=job.max_tokens, async_client=client)
        middleware = [AnthropicPromptCachingMiddleware()] if tuned else []
        agent = create_agent(model, job.tools, system_prompt=job.system, middleware=middleware)
        await side_by_side(job, effort, converse)
