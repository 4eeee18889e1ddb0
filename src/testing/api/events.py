"""A message as server-sent events."""

import json
from collections.abc import Iterator

from ...lanes.models.interface import Message
from ..prompt import Block

DELTA_CHARS = 256


def event(kind: str, **fields: object) -> bytes:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()


def start_events(message: Message) -> bytes:
    usage = message["usage"] | {"output_tokens": min(1, message["usage"]["output_tokens"]), "server_tool_use": None}
    empty: Message = message | {"content": [], "stop_reason": None, "stop_details": None, "usage": usage}
    return event("message_start", message=empty) + event("ping")


def content_events(message: Message, delta_chars: int, *, halved: bool = False) -> bytes:
    """Every block. If `halved`, the last one breaks off in the middle and is left open."""
    events = []
    for index, block in enumerate(message["content"]):
        cut = halved and index == len(message["content"]) - 1
        start, deltas = _split(block, delta_chars, cut=cut)
        events.append(event("content_block_start", index=index, content_block=start))
        events += [event("content_block_delta", index=index, delta=delta) for delta in deltas]
        if not cut:
            events.append(event("content_block_stop", index=index))
    return b"".join(events)


def end_events(message: Message) -> bytes:
    """The counts here repeat those of `message_start`: they are cumulative."""
    delta = {name: message[name] for name in ("stop_reason", "stop_sequence", "stop_details")}
    usage = {name: count for name, count in message["usage"].items() if name != "cache_creation"}
    return event("message_delta", delta=delta, usage=usage) + event("message_stop")


def _split(block: Block, size: int, *, cut: bool) -> tuple[Block, list[Block]]:
    match block["type"]:
        case "text":
            return block | {"text": ""}, [
                {"type": "text_delta", "text": part} for part in _parts(block["text"], size, cut)
            ]
        case "tool_use" | "server_tool_use":
            parts = ["", *_parts(json.dumps(block["input"]), size, cut)]
            return block | {"input": {}}, [{"type": "input_json_delta", "partial_json": part} for part in parts]
        case "thinking":
            return block | {"signature": ""}, [{"type": "signature_delta", "signature": block["signature"]}]
        case _:
            return block, []


def _parts(text: str, size: int, cut: bool) -> Iterator[str]:
    """At least two where there is room, so that no client gets by on the first alone."""
    text = text[: len(text) // 2] if cut else text
    size = min(size, len(text) // 2 + 1)
    return (text[start : start + size] for start in range(0, len(text), size))
