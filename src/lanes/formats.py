"""The lines of a brief that a program may read, as the scripted model does. Each is written and read here alone."""

import json
import re
from collections.abc import Iterable
from typing import Any

from .spec import Assignment, Role

REPORT, FINDING, PAIR, ACCEPTANCE = "Report", "Finding", "Pair", "Acceptance"

_HEADING = re.compile(r"Lane: (.*)\nRole: (\w+)")
_ANSWER_FORMAT = "The required format of your last reply is one JSON value with this schema: "


def heading(assignment: Assignment) -> str:
    return f"Lane: {assignment.name}\nRole: {assignment.role}"


def read_heading(brief: str) -> tuple[str, Role] | None:
    return (found[1], Role(found[2])) if (found := _HEADING.match(brief)) else None


def answer_format(schema: object) -> str:
    """For a provider that does not enforce it."""
    return _ANSWER_FORMAT + json.dumps(schema)


def read_answer_format(text: str) -> dict[str, Any] | None:
    return json.loads(text.removeprefix(_ANSWER_FORMAT)) if text.startswith(_ANSWER_FORMAT) else None


def numbered(label: str, items: Iterable[str]) -> str:
    """Each item is one line of JSON."""
    return "\n".join(f"{label} {number}: {item}" for number, item in enumerate(items, 1))


def read_numbered(label: str, brief: str) -> dict[int, Any]:
    lines = re.findall(rf"^{label} (\d+): ([\[{{].*)$", brief, re.MULTILINE)
    return {int(number): json.loads(item) for number, item in lines}
