"""What each lane said and was shown, turn by turn, for the trace viewers."""

from collections import defaultdict
from collections.abc import Iterable

from ...lanes.entries import Replied, ToolResult
from ...reports.report import Step, Turn
from .codec import TAGS, Row, entry_of


def turns_in(rows: Iterable[Row]) -> dict[str, list[Turn]]:
    """Read from the journal when it is wanted, so that a run need not keep every tool result in memory."""
    lanes: defaultdict[str, list[Turn]] = defaultdict(list)
    for entry in (entry_of(row) for row in rows if row.kind in (TAGS[Replied], TAGS[ToolResult])):
        if isinstance(entry, Replied):
            steps = [Step(name=call.name, arguments=call.arguments) for call in entry.calls]
            lanes[entry.lane].append(Turn(number=len(lanes[entry.lane]) + 1, text=entry.text, steps=steps))
        elif isinstance(entry, ToolResult):
            steps = lanes[entry.lane][-1].steps
            outcome = {"result": entry.text, "is_error": entry.is_error, "excerpts": entry.excerpts}
            steps[entry.call] = steps[entry.call].model_copy(update=outcome)
    return dict(lanes)
