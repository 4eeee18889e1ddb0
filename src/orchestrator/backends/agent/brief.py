"""What a coding agent is told when it takes a lane. A model gets the same through its request."""

import json
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ....lanes.config import LaneConfig
from ....lanes.notices import briefing
from ....lanes.state import LaneState
from ....tools.tool import LeanSchema, Tool

_RULES = """\
Work through these tools alone: code that you read in any other way is not counted, and may be newer than the audit. \
You can send several calls at once. Each is one of the lane's {turns:g} turns, except for pages of your source."""

_BY_SHELL = """\
Call a tool, and at the end give your answer, like this. Short JSON can also be the last argument. To report \
several findings in one turn, give a list of objects.

    laneaudit agent call {place} TOOL <<'JSON'
    {{"name": "value"}}
    JSON

    laneaudit agent finish {place} <<'JSON'
    {{...}}
    JSON

A result can be 25,000 characters, so do not join several in one command. The tools (`?` marks what is optional):

{tools}"""

_BY_MCP = "Give {lane} as `lane` in every call, and end with `finish_lane`. Your tools: {tools}."


def brief(lane: LaneState, config: LaneConfig, system: str, tools: Iterable[Tool], shell: Path | None) -> str:
    """`shell` is the run's folder for an agent that calls commands, which must be told what the tools are."""
    name = lane.assignment.name
    if shell:
        how = _BY_SHELL.format(place=shlex.join([str(shell), name]), tools="\n".join(map(_described, tools)))
    else:
        how = _BY_MCP.format(lane=json.dumps(name), tools=", ".join(tool.name for tool in tools))
    schema = json.dumps(config.answer.model_json_schema(schema_generator=LeanSchema))
    return "\n\n".join(
        [
            system,
            "## Your tools",
            _RULES.format(turns=config.limits.turns),
            how,
            f"Finishing takes the place of your last reply. It is final, so see the results of your calls first. "
            f"Its answer is JSON of this schema: {schema}",
            "## Your task",
            briefing(lane),
        ]
    )


def _described(tool: Tool) -> str:
    schema = tool.declaration["input_schema"]
    return f"- {tool.name} {_shape(schema, schema)}\n  {tool.declaration['description']}"


def _shape(schema: Mapping[str, Any], root: Mapping[str, Any]) -> str:
    """A schema in the few words of a type, such as `{path: string, line?: integer}`."""
    match schema:
        case {"$ref": str(reference)}:
            return _shape(root["$defs"][reference.rpartition("/")[2]], root)
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"anyOf": choices}:
            return " | ".join(_shape(choice, root) for choice in choices)
        case {"items": items}:
            return f"[{_shape(items, root)}]"
        case {"properties": fields}:
            needed = schema.get("required", ())
            listed = (f"{name}{'?' * (name not in needed)}: {_shape(field, root)}" for name, field in fields.items())
            return f"{{{', '.join(listed)}}}"
        case _:
            return str(schema.get("type", "any"))
