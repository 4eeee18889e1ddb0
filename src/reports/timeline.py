"""A run as a tree in time: the audit, its lanes, their turns, and each turn's model and tool calls.

Times and tokens come from the trace, and words from the journal. Either may have holes, after a kill or a full disk.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import add
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic_core import from_json

from ..common.run_files import TRACE_FILE
from .report import Step, Turn

Kind = Literal["audit", "lane", "turn", "model", "tool"]

_KINDS: dict[str, Kind] = {
    "invoke_workflow": "audit",
    "invoke_agent": "lane",
    "iteration": "turn",
    "chat": "model",
    "execute_tool": "tool",
}


class Bill(NamedTuple):
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0


@dataclass(slots=True)
class Node:
    kind: Kind
    name: str
    start_s: float | None = None
    """Since the audit began. None for a step that the journal has and the trace lacks."""
    end_s: float = 0
    error: str = ""
    bill: Bill = field(default_factory=Bill)
    text: str = ""
    """What the model said in a turn."""
    step: Step | None = None
    children: dict[str | int, "Node"] = field(default_factory=dict)
    """Lanes by name, turns by number, tool calls by their index in the turn, and model calls by span id."""

    @property
    def seconds(self) -> float | None:
        return None if self.start_s is None else self.end_s - self.start_s

    def child(self, key: str | int, kind: Kind, name: str) -> "Node":
        if key not in self.children:
            self.children[key] = Node(kind, name)
        return self.children[key]

    def stretch(self, start_s: float, end_s: float) -> None:
        self.start_s = start_s if self.start_s is None else min(self.start_s, start_s)
        self.end_s = max(self.end_s, end_s)


class _Span(NamedTuple):
    start_ns: int
    end_ns: int
    id: str
    kind: Kind
    name: str
    lane: str
    turn: int
    call: int
    error: str
    bill: Bill


def read_timeline(folder: Path, turns: Mapping[str, Sequence[Turn]]) -> Node:
    """The spans of a resumed lane join those of its first run, and the time between the runs is cut out."""
    audit = Node("audit", "audit")
    idle_ns = busy_until_ns = 0
    for span in sorted(_read_spans(folder / TRACE_FILE)):
        idle_ns += max(0, span.start_ns - busy_until_ns)
        busy_until_ns = max(busy_until_ns, span.end_ns)
        for node in _path_to(span, audit):
            node.stretch((span.start_ns - idle_ns) / 1e9, (span.end_ns - idle_ns) / 1e9)
            if span.kind == "model":
                node.bill = Bill(*map(add, node.bill, span.bill))
        node.error = span.error
    for lane, history in turns.items():
        for turn in history:
            node = _turn(audit, lane, turn.number)
            node.text = turn.text
            for call, step in enumerate(turn.steps):
                tool = node.child(call, "tool", step.name)
                tool.step = step
                tool.error = tool.error or ("error" if step.is_error else "")
    return audit


def has_holes(audit: Node) -> bool:
    return any(turn.start_s is None for lane in audit.children.values() for turn in lane.children.values())


def _path_to(span: _Span, audit: Node) -> list[Node]:
    """The nodes from the audit down to the span's own. They are found by name, since a killed run lacks parents."""
    if span.kind == "audit":
        return [audit]
    lane = audit.child(span.lane, "lane", span.lane)
    if span.kind == "lane":
        return [audit, lane]
    turn = _turn(audit, span.lane, span.turn)
    if span.kind == "turn":
        return [audit, lane, turn]
    return [audit, lane, turn, turn.child(span.call if span.kind == "tool" else span.id, span.kind, span.name)]


def _turn(audit: Node, lane: str, number: int) -> Node:
    return audit.child(lane, "lane", lane).child(number, "turn", f"turn {number}")


def _read_spans(path: Path) -> Iterator[_Span]:
    if not path.is_file():
        return
    with path.open("rb") as lines:
        for line in lines:
            try:
                scopes = [scope for resource in from_json(line)["resourceSpans"] for scope in resource["scopeSpans"]]
                yield from filter(None, (_span(span) for scope in scopes for span in scope["spans"]))
            except (ValueError, LookupError, TypeError):
                continue  # A kill or a full disk can tear a line.


def _span(span: dict[str, Any]) -> _Span | None:
    operation, _, name = str(span["name"]).partition(" ")
    if operation not in _KINDS:
        return None
    fields = {pair["key"]: value for pair in span.get("attributes", ()) for value in dict.values(pair["value"])}
    return _Span(
        start_ns=int(span["startTimeUnixNano"]),
        end_ns=int(span["endTimeUnixNano"]),
        id=str(span["spanId"]),
        kind=_KINDS[operation],
        name=name if operation == "execute_tool" else f"{operation} {name}",
        lane=str(fields.get("gen_ai.agent.name", "")),
        turn=int(fields.get("laneaudit.turn", 0)),
        call=int(fields.get("laneaudit.call", 0)),
        error=str(fields.get("error.type", "")),
        bill=Bill(
            int(fields.get("gen_ai.usage.input_tokens", 0)),
            int(fields.get("gen_ai.usage.cache_read.input_tokens", 0)),
            int(fields.get("gen_ai.usage.cache_write.input_tokens", 0)),
            int(fields.get("gen_ai.usage.output_tokens", 0)),
            float(fields.get("laneaudit.cost_usd", 0)),
        ),
    )
