"""Requests written by hand, and sent through the real SDK."""

from laneaudit.testing import (
    ScriptedModel,
    calls,
    forever,
    together,
)

SONNET = "claude-sonnet-5-6"
MARK = {"cache_control": {"type": "ephemeral"}}
TOOLS = [{"name": "look", "description": "Look.", "input_schema": {"type": "object"}}]
LOOKING = ScriptedModel(forever(together(calls("look", at="the left door"), calls("look", at="the right door"))))


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


def schema(**properties):
    shape = {"type": "object", "properties": properties, "additionalProperties": False}
    return {"output_config": {"format": {"type": "json_schema", "schema": shape}}}


def request(*messages, **fields):
    return {
        "model": SONNET,
        "max_tokens": 1000,
        "tools": TOOLS,
        "messages": list(messages or [user(text("Go"))]),
    } | fields


def long_request(*more, **fields):
    """1,000 tokens of system prompt and 2,000 of message, each with a breakpoint, then 10 more."""
    message = user(text("m" * 8000, **MARK), text("t" * 40), *more)
    return request(message, **{"system": [text("s" * 4000, **MARK)], "tools": []} | fields)


async def ask(api, body):
    async with api.client().messages.stream(model=body["model"], max_tokens=1, messages=[], extra_body=body) as stream:
        return await stream.get_final_message()


async def converse(api, body, turns):
    for _ in range(turns):
        reply = await ask(api, body)
        results = [{"type": "tool_result", "tool_use_id": call.id, "content": "Shut."} for call in reply.content[1:]]
        body["messages"] += [{"role": "assistant", "content": reply.to_dict()["content"]}, user(*results)]
    return body
