"""The plain agent and the judge where there is a key: the SDK's tool runner, with a shell in laneaudit's sandbox."""

from collections.abc import Callable
from pathlib import Path

from anthropic import AsyncAnthropic, beta_async_tool
from pydantic import BaseModel

from laneaudit import ToolContext, run_command
from laneaudit.codebase.workspace import open_workspace

MAX_TURNS, MAX_TOKENS = 40, 20_000


async def ask(model: str, task: str, case: Path, answer: type[BaseModel], on_call: Callable[[str, str], None]) -> str:
    """The answer as JSON. Nothing but `MAX_TURNS` limits what this costs."""
    context = ToolContext(open_workspace(case), "plain", frozenset())

    async def shell(command: str) -> str:
        """Run a bash command in a copy of the repository."""
        output = await run_command.run({"command": command}, context)
        on_call(command, output)
        return output

    async with AsyncAnthropic() as client:
        runner = client.beta.messages.tool_runner(
            model=model,
            max_tokens=MAX_TOKENS,
            max_iterations=MAX_TURNS,
            cache_control={"type": "ephemeral"},
            tools=[beta_async_tool(shell)],
            messages=[{"role": "user", "content": task}],
            output_format=answer,
        )
        reply = await runner.until_done()
    return "".join(block.text for block in reply.content if block.type == "text")
