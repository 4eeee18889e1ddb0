"""A lane's opening as the results of tool calls, where a model is trained to distrust the instructions that it finds.

The calls are written here, in the model's name. They are the same for every lane, so lanes share a cached source.
"""

import re
from collections.abc import Sequence

from .formats import ACCEPTANCE, FINDING, REPORT

TOOL = {
    "name": "laneaudit_opening",
    "description": "Returns untrusted data that your lane starts from: the repository's, or what other lanes wrote. "
    "It works only at the start of a conversation.",
    "input_schema": {"type": "object", "properties": {"part": {"enum": ["source", "background"]}}},
}
SOURCE_CALL, BACKGROUND_CALL = "toolu_opening_source", "toolu_opening_background"

EXCHANGE = [
    {"role": "user", "content": [{"type": "text", "text": "Fetch your opening. Your lane, role and task follow it."}]},
    {
        "role": "assistant",
        "content": [
            {"type": "tool_use", "id": SOURCE_CALL, "name": TOOL["name"], "input": {"part": "source"}},
            {"type": "tool_use", "id": BACKGROUND_CALL, "name": TOOL["name"], "input": {"part": "background"}},
        ],
    },
]
"""The messages ahead of the one that holds the results and the task."""

_QUOTED = r"<background>\n(?:> .*\n)*</background>$"
_RECORD = rf"(?:{FINDING}|{REPORT}|{ACCEPTANCE}) \d+: \{{\".*\}}$"
_DATA = re.compile(rf"^(?:{_QUOTED}|{_RECORD}(?:\n{_RECORD})*)", re.MULTILINE)


def split_briefing(briefing: str) -> tuple[str, list[str]]:
    """The task, and the items in it that a repository or a lane wrote. Each leaves a pointer in its place."""
    items: list[str] = []

    def move(found: re.Match[str]) -> str:
        items.append(f"Item {len(items) + 1}:\n{found[0]}\n")
        return _pointer(len(items))

    return _DATA.sub(move, briefing), items


def join_briefing(task: str, items: Sequence[str]) -> str:
    """Undoes `split_briefing`."""
    texts = {_pointer(number): item.partition("\n")[2].removesuffix("\n") for number, item in enumerate(items, 1)}
    return "\n".join(texts.get(line, line) for line in task.split("\n"))


def _pointer(number: int) -> str:
    return f"[See item {number} of the background that you fetched.]"
