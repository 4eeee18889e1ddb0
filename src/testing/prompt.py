"""One request, as a script sees it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ..lanes.formats import FINDING, PAIR, REPORT, read_answer_format, read_heading, read_numbered
from ..lanes.notices import go_on
from ..lanes.opening import SOURCE_CALL, join_briefing
from ..lanes.spec import Role

Block = dict[str, Any]


class ToolResult(NamedTuple):
    name: str
    arguments: dict[str, Any]
    text: str
    is_error: bool


@dataclass(eq=False)
class Prompt:
    """A parsed request. One that does not come from a lane reads as that of a hunter with an empty name."""

    body: dict[str, Any] = field(repr=False)
    attempt: int = 1
    """How many times `FakeAPI` has been sent this conversation, this time included."""

    def __repr__(self) -> str:
        return f"<Prompt of {self.lane!r}, turn {self.turn}>"

    @cached_property
    def messages(self) -> list[dict[str, Any]]:
        """Those of `body`, with the opening as one message of text, however it was sent."""
        messages: list[dict[str, Any]] = self.body["messages"]
        match messages:
            case [_, _, {"content": [{"tool_use_id": call} as source, background, task, *notices]}, *later] if (
                call == SOURCE_CALL
            ):
                brief = join_briefing(task["text"], _texts(background["content"]))
                opening = {"type": "text", "text": "".join(_texts(source["content"]))}
                return [{"role": "user", "content": [opening, task | {"text": brief}, *notices]}, *later]
        return messages

    @cached_property
    def brief(self) -> str:
        """The part of the first message that names the lane and gives its focus."""
        return next((text for text in _texts(self.messages[0]["content"]) if read_heading(text)), "")

    @property
    def opening(self) -> str:
        """The source or map that stands ahead of the brief."""
        return next(iter(_texts(self.messages[0]["content"])), "")

    @cached_property
    def lane(self) -> str:
        return heading[0] if (heading := read_heading(self.brief)) else ""

    @cached_property
    def role(self) -> Role:
        return heading[1] if (heading := read_heading(self.brief)) else Role.HUNT

    @cached_property
    def turn(self) -> int:
        """How many of the model's replies the conversation holds: 0 in a lane's first request."""
        return sum(message["role"] == "assistant" for message in self.messages)

    @property
    def results(self) -> list[ToolResult]:
        """What the previous turn's tool calls returned, in call order."""
        return self._results(self.messages[-2:])

    @property
    def all_results(self) -> list[ToolResult]:
        return self._results(self.messages)

    @property
    def notices(self) -> list[str]:
        """What the engine has said since the previous turn, besides tool results."""
        return self.notices_in(self.messages[-1])

    def notices_in(self, message: dict[str, Any]) -> list[str]:
        texts = _texts(message["content"]) if message["role"] != "assistant" else []
        if message is self.messages[0]:
            return texts[texts.index(self.brief) + 1 :] if self.brief else []
        return texts

    @property
    def wrapping_up(self) -> bool:
        """Whether the lane has been told to wrap up, and not since then to go on."""
        told = self.brief.split("\n\n")[-1:] + [notice for each in self.messages for notice in self.notices_in(each)]
        orders = [notice for notice in told if notice.startswith("Wrap up") or notice == go_on(self.lane).text]
        return bool(orders) and orders[-1].startswith("Wrap up")

    @property
    def tool_choice(self) -> str:
        return str((self.body.get("tool_choice") or {}).get("type", "auto"))

    @property
    def model(self) -> str:
        return str(self.body["model"])

    @property
    def output_format(self) -> dict[str, Any]:
        return (self.body.get("output_config") or {}).get("format") or {}

    @property
    def answer_schema(self) -> dict[str, Any] | None:
        """Whether it is enforced, or only asked for in the system prompt."""
        asked = filter(None, map(read_answer_format, _texts(self.body.get("system"))))
        return self.output_format.get("schema") or next(asked, None)

    @property
    def findings(self) -> dict[int, dict[str, Any]]:
        """The findings that a verifier is to check, by number."""
        return read_numbered(FINDING, self.brief)

    @property
    def reports(self) -> dict[int, dict[str, Any]]:
        """The reports that the merge judge is to group, by number."""
        return read_numbered(REPORT, self.brief)

    @property
    def pairs(self) -> dict[int, list[dict[str, Any]]]:
        """The pairs among them that look alike, by number."""
        reports = self.reports
        return {number: [reports[each] for each in pair] for number, pair in read_numbered(PAIR, self.brief).items()}

    @staticmethod
    def _results(messages: list[dict[str, Any]]) -> list[ToolResult]:
        blocks = [block for message in messages for block in blocks_of(message["content"])]
        uses = {block["id"]: block for block in blocks if block["type"] == "tool_use"}
        return [
            ToolResult(use["name"], use["input"], "\n".join(_texts(block.get("content"))), bool(block.get("is_error")))
            for block in blocks
            if block["type"] == "tool_result" and (use := uses.get(block["tool_use_id"]))
        ]


def blocks_of(content: str | list[Block] | None) -> list[Block]:
    """The API takes a bare string as short for one text block."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _texts(content: str | list[Block] | None) -> list[str]:
    return [block["text"] for block in blocks_of(content) if block["type"] == "text"]
