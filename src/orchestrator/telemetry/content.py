"""Messages in the GenAI conventions' form, for those who opt in to having source text in their traces."""

import json
import os
from typing import Any

from ...lanes.entries import Replied
from ...lanes.models.interface import Request


def is_wanted() -> bool:
    mode = os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "")
    return mode.lower() in ("true", "span_only", "span_and_event")


def newest_input(request: Request) -> str:
    """Earlier messages stand on earlier spans. Repeating them would make a trace grow with the square of its turns."""
    message = json.loads(request.body)["messages"][-1]
    return json.dumps([{"role": message["role"], "parts": [_part(block) for block in message["content"]]}])


def output(reply: Replied) -> str:
    parts = [_part(block) for block in reply.content]
    return json.dumps([{"role": "assistant", "parts": parts, "finish_reason": reply.stop_reason}])


def _part(block: dict[str, Any]) -> dict[str, Any]:
    match block["type"]:
        case "text":
            return {"type": "text", "content": block["text"]}
        case "thinking":
            return {"type": "reasoning", "content": block["thinking"]}
        case "tool_use":
            return {"type": "tool_call", "id": block["id"], "name": block["name"], "arguments": block["input"]}
        case "tool_result":
            return {"type": "tool_call_response", "id": block["tool_use_id"], "response": block["content"]}
        case other:
            return {"type": other}
