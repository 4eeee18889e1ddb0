"""The floor under laneaudit: its encoding and its use of the SDK, with no journal, ledger, spans or validation."""

from laneaudit import tool
from laneaudit.lanes.conversation import Conversation, RequestPrefix
from laneaudit.lanes.models.claude import Claude
from laneaudit.lanes.models.interface import Request

from ..harness.job import Effort, Job, side_by_side
from .sdk import client_for


async def work(job: Job, effort: Effort) -> None:
    head = RequestPrefix.of(job.model, [tool(function).declaration for function in job.tools], job.system, {})
    functions = {function.__name__: function for function in job.tools}

    async def converse(prompt: str) -> None:
        conversation = Conversation(head.digest, "Begin.", prompt)
        while conversation.awaits_reply:
            body = conversation.body(head, job.max_tokens, tool_free=False)
            reply = await model.send(Request("", 0, body), on_start=lambda headers: None)
            conversation.add_reply(reply["content"])
            for block in reply["content"]:
                if block["type"] == "tool_use":
                    conversation.add_result(block["id"], await functions[block["name"]](**block["input"]), False)

    async with client_for(tuned=True) as client:
        model = Claude(client)
        await side_by_side(job, effort, converse)
