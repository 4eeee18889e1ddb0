"""The words that a script is written in. Each step is one reply of the model."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from ..lanes.spec import Role
from .prompt import Block, Prompt

_NUMBERED_LINE = re.compile(r"^\d+\+?\t(.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Reply:
    """Content blocks in the API's shape, less the ids and the thinking that the model adds."""

    content: tuple[Block, ...] = ()
    stop_reason: str | None = "end_turn"
    stop_details: Block | None = None
    aside: bool = False
    """Whether this reply only prepares its step, which is then taken again."""

    @property
    def calls_tools(self) -> bool:
        return any(block["type"].endswith("tool_use") for block in self.content)


Step: TypeAlias = Reply | Callable[[Prompt], "Step | Awaitable[Step]"]
"""A reply, or a function, plain or async, that chooses a step from the request."""


@dataclass(frozen=True)
class Forever:
    step: Step

    def __call__(self, prompt: Prompt) -> Step:
        return self.step


async def resolve(step: Step, prompt: Prompt) -> Reply:
    while not isinstance(step, Reply):
        chosen = step(prompt)
        step = await chosen if isinstance(chosen, Awaitable) else chosen
    return step


def says(text: str) -> Reply:
    """End the turn with exactly this text, which need not be a valid answer."""
    return Reply(({"type": "text", "text": text},))


def calls(tool: str, /, **arguments: object) -> Reply:
    """Call one tool. Neither its name nor its arguments need be valid."""
    return Reply(({"type": "tool_use", "name": tool, "input": arguments},), "tool_use")


def reports(path: str, line: int = 1, *, end_line: int | None = None, **fields: object) -> Step:
    """Report a finding, with any other argument of `report_finding`.

    Without a `quote` it takes two turns: the first reads the lines, so that the second can quote them.
    """
    defaults = {
        "title": f"Flaw at {path}:{line}",
        "description": f"Line {line} of {path} is unsafe.",
        "severity": "high",
    }
    place = {"path": path, "start_line": line, "end_line": end_line or line}
    if "quote" in fields:
        return calls("report_finding", **(defaults | place | fields))
    return partial(_report_what_was_read, place, defaults | fields)


def together(*steps: Step) -> Step:
    """Take several steps in one reply, as for parallel tool calls."""
    return partial(_join, steps)


def answers(**fields: object) -> Step:
    """End the lane with its typed answer. Fields that are left out get valid values."""
    return partial(_answer, fields)


def verdicts(
    verdict: str, reason: str = "As scripted.", guard: Mapping[str, object] | None = None, **fields: object
) -> Step:
    """Answer as a verifier, with the same verdict, and any other fields such as `severity`, on every finding."""
    return partial(_verdicts, {"verdict": verdict, "reason": reason, "guard": guard, **fields})


def refuses(category: str | None = "cyber", explanation: str | None = None) -> Reply:
    return Reply((), "refusal", {"type": "refusal", "category": category, "explanation": explanation})


def stops(reason: str | None, after: Reply = Reply()) -> Reply:
    """Stop for any reason, known to the API or not, with the content of `after`."""
    return Reply(after.content, reason)


def searches(query: str, results: Mapping[str, str] | None = None) -> Reply:
    """Search the web on the server's side, find `{url: title}`, and pause the turn."""
    found = [
        {"type": "web_search_result", "url": url, "title": title, "encrypted_content": title.encode().hex()}
        for url, title in (results or {}).items()
    ]
    search = {"type": "server_tool_use", "name": "web_search", "input": {"query": query}}
    return Reply((search, {"type": "web_search_tool_result", "content": found}), "pause_turn")


def forever(step: Step) -> Step:
    """Take this step in every turn from here on, whatever the lane is told, until tools are switched off."""
    return Forever(step)


def _report_what_was_read(place: dict[str, Any], fields: dict[str, object], prompt: Prompt) -> Step:
    # One line a call, since `read_file` only points to a longer stretch that the lane has already seen.
    reads = [
        place | {"start_line": line, "end_line": line} for line in range(place["start_line"], place["end_line"] + 1)
    ]
    texts = [
        next((result.text for result in prompt.results if (result.name, result.arguments) == ("read_file", read)), None)
        for read in reads
    ]
    if None in texts:
        return Reply(tuple(calls("read_file", **read).content[0] for read in reads), "tool_use", aside=True)
    quote = "\n".join(_NUMBERED_LINE.findall("\n".join(filter(None, texts))))
    return calls("report_finding", **(fields | place), quote=quote)


async def _join(steps: tuple[Step, ...], prompt: Prompt) -> Reply:
    replies = [await resolve(step, prompt) for step in steps]
    asides = [reply for reply in replies if reply.aside]
    joined = asides or replies
    content = tuple(block for reply in joined for block in reply.content)
    return Reply(content, joined[-1].stop_reason, joined[-1].stop_details, aside=bool(asides))


def _verdicts(verdict: dict[str, object], prompt: Prompt) -> Step:
    return answers(verdicts=[{"finding": number} | verdict for number in prompt.findings])


def _answer(fields: dict[str, object], prompt: Prompt) -> Step:
    if prompt.role is Role.VERIFY and "verdicts" not in fields:
        return verdicts("confirmed")
    schema = prompt.answer_schema or {"type": "object", "properties": {"summary": {"type": "string"}}}
    return says(json.dumps(_example(schema, schema) | fields))


def _example(schema: Mapping[str, Any], root: Mapping[str, Any]) -> Any:
    """The least value that fits `schema`."""
    match schema:
        case {"$ref": str(reference)}:
            return _example(root["$defs"][reference.rpartition("/")[2]], root)
        case {"const": value} | {"enum": [value, *_]}:
            return value
        case {"anyOf": [first, *_]} | {"allOf": [first, *_]}:
            return _example(first, root)
        case {"type": [kind, *_]}:
            return _example({**schema, "type": kind}, root)
        case {"type": "object"}:
            return {name: _example(field, root) for name, field in schema.get("properties", {}).items()}
        case {"type": "array"}:
            return [_example(schema["items"], root) for _ in range(schema.get("minItems", 0))]
        case _:
            return {"string": "Done.", "integer": 1, "number": 1, "boolean": False}.get(schema.get("type", "null"))
