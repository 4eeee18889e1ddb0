"""A request as the server reads it: one run of blocks, with the size and fingerprint of every prefix."""

import hashlib
import json
import math
from typing import NamedTuple

from .prompt import Block, Prompt, blocks_of

BYTES_PER_TOKEN = 4.0

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode


class Prefix(NamedTuple):
    """A request up to and including `block`."""

    block: Block
    section: str
    """`tools`, `system`, or the role of the message that holds the block."""
    fingerprint: bytes
    """Leaves out thinking, cache markers and the order of keys, as the API's check for edited history does."""
    tokens: int


class Signature(NamedTuple):
    """What a thinking block is bound to. It needs no stored state to check, so any process can."""

    history: str
    earlier_thinking: str
    """The `history` of the thinking block before this one, so that a gap in the middle shows."""
    tokens: int
    """Thinking is billed again as input in later turns, though its text is never sent."""

    def __str__(self) -> str:
        """A real one carries the thinking in encrypted form, and is no shorter than that has tokens."""
        return ".".join([*map(str, self), "A" * self.tokens])

    @classmethod
    def of(cls, block: Block) -> "Signature":
        history, earlier_thinking, tokens, _ = block["signature"].split(".")
        return cls(history, earlier_thinking, int(tokens))


def prefixes_of(prompt: Prompt, bytes_per_token: float) -> list[Prefix]:
    sections = [("tools", prompt.body.get("tools")), ("system", prompt.body.get("system"))]
    sections += [(message["role"], message["content"]) for message in prompt.body["messages"]]
    history, tokens, prefixes = hashlib.sha256(), 0, []
    for section, content in sections:
        for block in blocks_of(content):
            if block.get("type") == "thinking":
                tokens += Signature.of(block).tokens
            else:
                substance = _substance(block)
                history.update(section.encode() + substance)
                tokens += math.ceil(len(substance) / bytes_per_token)
            prefixes.append(Prefix(block, section, history.digest()[:12], tokens))
    return prefixes


def tokens_in(block: Block, bytes_per_token: float) -> int:
    return math.ceil(len(_substance(block)) / bytes_per_token)


def _substance(block: Block) -> bytes:
    return _as_read(block).encode(errors="surrogatepass")


def _as_read(block: Block) -> str:
    """What the model reads of a block. Clients add null and default fields when they echo one, which do not count."""
    match block.get("type"):
        case "text":
            return str(block["text"])
        case "tool_use" | "server_tool_use":
            return f"{block['id']} {block['name']} {_canonical(block['input'])}"
        case "tool_result":
            content = "".join(map(_as_read, blocks_of(block.get("content"))))
            return f"{block['tool_use_id']} {'error ' if block.get('is_error') else ''}{content}"
        case "web_search_tool_result" if isinstance(block["content"], list):
            return " ".join([block["tool_use_id"], *(page["encrypted_content"] for page in block["content"])])
        case _:
            return _canonical({key: value for key, value in block.items() if key != "cache_control"})
