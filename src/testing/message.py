"""Turning a scripted reply into a whole message, as the API would write it."""

from itertools import takewhile

from ..lanes.models.interface import Message
from .prompt import Block, Prompt, blocks_of
from .steps import Reply
from .tokens import Prefix, Signature, prefixes_of, tokens_in

THINKING_TOKENS = 40
_ASIDE = "toolu_aside_"


def write_message(
    reply: Reply, prompt: Prompt, prefixes: list[Prefix], bytes_per_token: float, *, full_length: bool = False
) -> Message:
    """The same request always gives the same message. With `full_length`, thinking uses up `max_tokens`.

    The thinking comes first, after any white space that the reply opens with.
    """
    history = prefixes[-1].fingerprint.hex()
    room = prompt.body["max_tokens"]
    thinking = min(THINKING_TOKENS, room) if reply.content else 0
    room -= thinking
    content: list[Block] = []
    for block in _with_ids(reply, history):
        room -= tokens_in(block, bytes_per_token)
        if room < 0:
            break
        content.append(block)
    if thinking:
        thinking += max(room, 0) if full_length else 0
        blank = list(takewhile(lambda block: block["type"] == "text" and block["text"].isspace(), content))
        begun = Prompt(prompt.body | {"messages": [*prompt.body["messages"], {"role": "assistant", "content": blank}]})
        content.insert(len(blank), _thinking(thinking, prefixes_of(begun, bytes_per_token) if blank else prefixes))
    searches = sum(block["type"] == "web_search_tool_result" for block in content)
    return {
        "id": f"msg_{history}",
        "type": "message",
        "role": "assistant",
        "model": prompt.body["model"],
        "content": content,
        "stop_reason": reply.stop_reason if room >= 0 else "max_tokens",
        "stop_sequence": None,
        "stop_details": reply.stop_details,
        "usage": {
            "input_tokens": prefixes[-1].tokens,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": 0,
            "output_tokens": prompt.body["max_tokens"] - (0 if full_length and thinking else max(room, 0)),
            "server_tool_use": {"web_search_requests": searches, "web_fetch_requests": 0} if searches else None,
        },
    }


def _thinking(tokens: int, before: list[Prefix]) -> Block:
    earlier = next((prefix for prefix in reversed(before) if prefix.block.get("type") == "thinking"), None)
    signature = Signature(before[-1].fingerprint.hex(), earlier.fingerprint.hex() if earlier else "", tokens)
    return {"type": "thinking", "thinking": "", "signature": str(signature)}


def is_aside(message: Message) -> bool:
    """Whether an earlier reply only prepared its step. Its ids say so, since the script remembers nothing."""
    return str(blocks_of(message["content"])[-1].get("id")).startswith(_ASIDE)


def _with_ids(reply: Reply, history: str) -> list[Block]:
    blocks: list[Block] = []
    for number, block in enumerate(reply.content):
        match block["type"]:
            case "tool_use":
                blocks.append({"id": f"{_ASIDE if reply.aside else 'toolu_'}{history}_{number}"} | block)
            case "server_tool_use":
                blocks.append({"id": f"srvtoolu_{history}_{number}"} | block)
            case "web_search_tool_result":
                blocks.append({"tool_use_id": blocks[-1]["id"]} | block)
            case _:
                blocks.append(dict(block))
    return blocks
