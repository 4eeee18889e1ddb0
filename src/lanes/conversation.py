"""A lane's history on the wire: append-only, with each message encoded once and kept as bytes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Any

from pydantic_core import to_json

from .opening import BACKGROUND_CALL, EXCHANGE, SOURCE_CALL, TOOL, split_briefing

MARGIN_TOKENS = 1_000
"""For what the API adds to a prompt by itself, such as its instructions on tool use."""

BYTES_PER_TOKEN = 3.2
"""Typical of source code. It serves estimates only: holds count a token for every byte."""

_BREAKPOINT = b',"cache_control":{"type":"ephemeral"}}'
_HOURLY_BREAKPOINT = b',"cache_control":{"type":"ephemeral","ttl":"1h"}}'
_OPENING_TOOL, _OPENING_EXCHANGE = to_json(TOOL), [to_json(message) for message in EXCHANGE]


@dataclass(frozen=True)
class RequestPrefix:
    """The part of a request that is the same on every turn."""

    model: str
    tools: bytes
    system: bytes
    output_config: bytes

    @classmethod
    def of(
        cls, model: str, tools: Sequence[object], system: str, output_config: dict[str, Any], addendum: str = ""
    ) -> "RequestPrefix":
        """`addendum` follows the system prompt's breakpoint, so lanes that differ in it still share that entry."""
        blocks = [_cached(_text(system)), *([_text(addendum)] if addendum else [])]
        return cls(model, to_json(tools), b"[%b]" % b",".join(blocks), to_json(output_config))

    @property
    def has_tools(self) -> bool:
        return self.tools != b"[]"

    @cached_property
    def digest(self) -> str:
        return sha256(self.tools + self.system).hexdigest()

    @cached_property
    def encoded(self) -> bytes:
        return self._with(self.system)

    @cached_property
    def encoded_hourly(self) -> bytes:
        return self._with(_hourly(self.system))

    @cached_property
    def with_opening_tool(self) -> "RequestPrefix":
        return replace(self, tools=b"[%b%b%b" % (_OPENING_TOOL, b"," * self.has_tools, self.tools[1:]))

    def _with(self, system: bytes) -> bytes:
        tools = b',"tools":%b' % self.tools if self.has_tools else b""
        parts = to_json(self.model), tools, system, self.output_config
        return b'{"model":%b,"stream":true%b,"system":%b,"output_config":%b' % parts


class _Opening:
    """The blocks ahead of the first reply: as text, or `fetched` as the results of calls with the task after them."""

    def __init__(self, shared: str, own: str) -> None:
        self._shared, self._own = to_json(shared), _text(own)
        task, items = split_briefing(own)
        background = [{"type": "text", "text": item} for item in items] or "None."
        self._own_fetched = [_result(BACKGROUND_CALL, to_json(background)), _text(task)]
        plain, fetched = self.blocks(fetched=False), [_OPENING_TOOL, *_OPENING_EXCHANGE, *self.blocks(fetched=True)]
        self.shared_bytes, self.size = len(plain[0]), sum(map(len, plain))
        self.fetching_bytes = sum(map(len, fetched)) - self.size
        """What the fetched form adds to a request."""

    def blocks(self, *, fetched: bool, hourly: bool = False) -> list[bytes]:
        if fetched:
            return [_cached(_result(SOURCE_CALL, self._shared), hourly=hourly), *self._own_fetched]
        return [_cached(b'{"type":"text","text":%b}' % self._shared, hourly=hourly), self._own]


class Conversation:
    def __init__(self, prefix_digest: str, shared: str, own: str) -> None:
        self.prefix_digest = prefix_digest
        self.shared_digest = hash(shared)
        self.replies = 0
        self._opening = _Opening(shared, own)
        self._first_notices: list[bytes] = []
        self._messages: list[bytes] = []
        """From the first reply on. The opening stays apart, since its form depends on who is to read it."""
        # The newest user message stays in blocks until it is answered, so that notices can join it.
        self._blocks: list[bytes] = []
        self._notices: list[bytes] = []
        self._server_calls: set[str] = set()
        self.shared_bytes = self._opening.shared_bytes
        self.measured_tokens = 0
        """The size at the last reply, as the API counted it."""
        self._bytes_since = self._opening.size

    @property
    def awaits_reply(self) -> bool:
        return not self.replies or bool(self._blocks or self._notices)

    def unmeasured_bytes(self, prefix: RequestPrefix) -> int:
        return self._bytes_since + (0 if self.measured_tokens else len(prefix.encoded))

    def likely_tokens(self, prefix: RequestPrefix) -> int:
        return self.measured_tokens + int(self.unmeasured_bytes(prefix) / BYTES_PER_TOKEN)

    def most_tokens(self, prefix: RequestPrefix) -> int:
        """A true upper bound on the next prompt, since no token is shorter than a byte."""
        fetching = 0 if self.measured_tokens else self._opening.fetching_bytes
        return self.measured_tokens + self.unmeasured_bytes(prefix) + fetching + MARGIN_TOKENS

    def forget_measure(self) -> None:
        """Another model may count differently."""
        later = self._first_notices + self._messages + self._blocks + self._notices
        self.measured_tokens, self._bytes_since = 0, self._opening.size + sum(map(len, later))

    def add_reply(self, content: list[dict[str, Any]], tokens: int = 0) -> None:
        """`tokens` is the size of the conversation with this reply, if the API's count gives it."""
        if not self.replies:
            self._first_notices = self._notices
        elif blocks := self._newest_blocks():
            self._messages.append(_message(b"user", blocks))
        if not self._server_calls:
            self._notices = []
        self._blocks = []
        self._messages.append(self._counted(b'{"role":"assistant","content":%b}' % to_json(content)))
        if tokens:
            # A signature is longer than all the rest of a reply, and the count covers the thinking that it stands for.
            signed = sum(len(block.get("signature") or "") for block in content)
            self.measured_tokens = tokens
            self._bytes_since = sum(map(len, self._notices)) + len(self._messages[-1]) - signed
        self.replies += 1
        for block in content:
            if block["type"] == "server_tool_use":
                self._server_calls.add(block["id"])
            elif "tool_use_id" in block:
                self._server_calls.discard(block["tool_use_id"])

    def add_result(self, call_id: str, text: str, is_error: bool) -> None:
        block = {"type": "tool_result", "tool_use_id": call_id, "content": text}
        self._blocks.append(self._counted(to_json(block | {"is_error": True} if is_error else block)))

    def add_notice(self, text: str) -> None:
        self._notices.append(self._counted(_text(text)))

    def body(
        self, prefix: RequestPrefix, max_tokens: int, *, tool_free: bool, hourly: bool = False, fetched: bool = False
    ) -> bytes:
        """With `hourly`, what it writes to the cache lasts an hour. With `fetched`, the opening is in tool results."""
        prefix, messages = (prefix.with_opening_tool, [*_OPENING_EXCHANGE]) if fetched else (prefix, [])
        opening, blocks = self._opening.blocks(fetched=fetched, hourly=hourly), self._newest_blocks()
        if self.replies:
            messages += [_message(b"user", opening + self._first_notices), *self._messages]
        else:
            blocks = opening + blocks
        if blocks:
            # A tool-free call is the last, so nothing would read what it wrote to the cache.
            newest = blocks[-1] if tool_free else _cached(blocks[-1], hourly=hourly)
            messages.append(_message(b"user", [*blocks[:-1], newest]))
        choice = b',"tool_choice":{"type":"none"}' if tool_free and prefix.has_tools else b""
        head = prefix.encoded_hourly if hourly else prefix.encoded
        return b'%b,"max_tokens":%d%b,"messages":[%b]}' % (head, max_tokens, choice, b",".join(messages))

    def _newest_blocks(self) -> list[bytes]:
        # While a server-side call lacks its result, the API takes only tool results, so notices wait.
        return self._blocks if self._server_calls else self._blocks + self._notices

    def _counted(self, encoded: bytes) -> bytes:
        self._bytes_since += len(encoded)
        return encoded


@dataclass(frozen=True, slots=True)
class NextRequest:
    """What a lane asks next. It becomes bytes only once it is known how long a reply the money allows."""

    turn: int
    conversation: Conversation
    max_tokens: int
    tool_free: bool


def _text(text: str) -> bytes:
    return b'{"type":"text","text":%b}' % to_json(text)


def _result(call_id: str, content: bytes) -> bytes:
    return b'{"type":"tool_result","tool_use_id":%b,"content":%b}' % (to_json(call_id), content)


def _message(role: bytes, blocks: list[bytes]) -> bytes:
    return b'{"role":"%b","content":[%b]}' % (role, b",".join(blocks))


def _cached(block: bytes, *, hourly: bool = False) -> bytes:
    return block[:-1] + (_HOURLY_BREAKPOINT if hourly else _BREAKPOINT)


def _hourly(text_blocks: bytes) -> bytes:
    """No text can pass for a breakpoint, since its quotes are escaped."""
    return text_blocks.replace(_BREAKPOINT, _HOURLY_BREAKPOINT)
