"""The steps of a lane as the journal stores them. Replaying them rebuilds the lane byte for byte.

Field names are the stored format: changing one needs a migration.
"""

import json
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Self

from pydantic import JsonValue

from ..common.lines import Lines
from ..findings import Excerpt, Finding
from ..findings.fix import Attempt
from .models.interface import ErrorKind, Message, ModelError
from .models.pricing import Nanos, Usage
from .spec import Ending

PAUSES = ("pause_turn", "compaction")
"""Stop reasons that ask for nothing but another request."""

THINKING = ("thinking", "redacted_thinking")

_ALWAYS_BILLED_REFUSALS = ("bio", "frontier_llm", "reasoning_extraction")


class ToolCall(NamedTuple):
    """A call that a model asked for. `approve` is given one."""

    name: str
    arguments: dict[str, Any]
    lane: str
    id: str


@dataclass(frozen=True, slots=True)
class ConversationStarted:
    """A conversation begins: the lane's first, or a fresh one in place of one that grew too long."""

    lane: str
    prefix: str
    """A digest of the tools and system prompt, which thinking blocks are signed against."""
    shared: str
    own: str
    shown: list[Lines]


@dataclass(frozen=True, slots=True)
class Replied:
    """A paid reply. It settles the lane's hold."""

    lane: str
    stop_reason: str
    content: list[dict[str, Any]]
    usage: Usage
    cost: Nanos
    seconds: float
    refusal: str | None = None
    """The provider's category."""
    explanation: str | None = None

    @classmethod
    def of(cls, lane: str, message: Message, usage: Usage, cost: Nanos, seconds: float) -> Self:
        """Raises `ModelError` for a reply that could not be replayed, so that none is ever stored."""
        if not all(map(_is_whole, message["content"])):
            raise ModelError("The reply had a malformed block.", ErrorKind.TRANSIENT, unbilled=False)
        details = message.get("stop_details") or {}
        said = [details.get(name) and str(details[name])[:500] for name in ("category", "explanation")]
        # The API sends lone surrogates, and does not take them back.
        kept = json.dumps([_without_blanks(message["content"]), *said], ensure_ascii=False).encode(errors="replace")
        content, refusal, explanation = json.loads(kept)
        reason = message["stop_reason"]
        if reason == "end_turn" and any(block["type"] == "tool_use" for block in content):
            # Some gateways end every turn so.
            reason = "tool_use"
        free = reason == "refusal" and not message["content"] and refusal not in _ALWAYS_BILLED_REFUSALS
        return cls(lane, reason, content, usage, 0 if free else cost, seconds, refusal, explanation)

    @property
    def searched(self) -> bool:
        """Whether the server made several passes over the prompt, which its usage adds up."""
        return bool(self.usage.web_searches) or any("tool_use_id" in block for block in self.content)

    @property
    def calls(self) -> list[ToolCall]:
        """Under any other stop reason a call may be half-written, so there are none."""
        blocks = self.content if self.stop_reason == "tool_use" else []
        return [ToolCall(b["name"], b["input"], self.lane, b["id"]) for b in blocks if b["type"] == "tool_use"]

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.content if block["type"] == "text")

    @property
    def echoable(self) -> bool:
        """Whether it can stand in the history. The rest were cut short, are empty, or hold calls that never run."""
        kinds = {block["type"] for block in self.content if not _is_blank(block)}.difference(THINKING)
        if "tool_use" in kinds:
            return self.stop_reason == "tool_use"
        return bool(kinds) and self.stop_reason in ("end_turn", "stop_sequence", *PAUSES)


@dataclass(slots=True)
class ToolResult:
    """The result of the `call`-th tool call of the last reply, with its effects."""

    lane: str
    call: int
    text: str
    is_error: bool = False
    ran: bool = True
    seconds: float = 0
    shown: list[Lines] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    excerpts: list[Excerpt] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class SourceShown:
    """A coding agent has fetched a page of its opening."""

    lane: str
    shown: list[Lines]


class Notice(StrEnum):
    INVALID = "invalid"
    CUT_OFF = "cut_off"
    HAND_OVER = "hand_over"
    WRAP_UP = "wrap_up"
    OUT_OF_MONEY = "out_of_money"
    GO_ON = "go_on"
    UNREAD = "unread"


@dataclass(frozen=True, slots=True)
class NoticeSent:
    """A notice from the loop to the model."""

    lane: str
    notice: Notice
    text: str
    reason: str = ""
    """What the report says, should this be why the lane ends."""


@dataclass(frozen=True, slots=True)
class FellBack:
    """The lane's model declined, so the same conversation goes to this one."""

    lane: str
    model: str


@dataclass(frozen=True, slots=True)
class Ended:
    lane: str
    ending: Ending
    reason: str = ""
    answer: JsonValue = None


LaneEntry = ConversationStarted | SourceShown | Replied | ToolResult | NoticeSent | FellBack | Ended


def _without_blanks(blocks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The API takes no blank text back, except white space ahead of thinking, which that is signed against."""
    signed = max((number for number, block in enumerate(blocks) if block["type"] in THINKING), default=0)
    return [block for number, block in enumerate(blocks) if not _is_blank(block) or (block["text"] and number < signed)]


def _is_blank(block: dict[str, Any]) -> bool:
    return block["type"] == "text" and not block["text"].strip()


def _is_whole(block: dict[str, Any]) -> bool:
    match block:
        case {"type": "tool_use" | "server_tool_use"}:
            return all(isinstance(block.get(key), kind) for key, kind in (("id", str), ("name", str), ("input", dict)))
        case {"type": "text"}:
            return isinstance(block.get("text"), str)
        case _:
            return isinstance(block.get("type"), str)
