"""The timeline as the flat rows that the page's script draws."""

from collections.abc import Iterator
from typing import NamedTuple

from ...common.visible import visible
from ...findings import Finding, Origin
from ..escapes import one_line
from ..report import Report
from ..timeline import Bill, Kind, Node, has_holes
from ..wording import arguments, clip

# Tool results can add up to gigabytes. The longest are cut until about this much is left.
_TEXT_CHARS = 8_000_000
_LEAST_CHARS = 300


class Row(NamedTuple):
    """Sent as an array, to keep the page small. `scripts/trace.js` unpacks the fields in this order."""

    kind: Kind
    name: str
    start_s: float | None
    seconds: float | None
    error: str
    bill: Bill | None
    note: str
    text: int
    """This and the next two are positions in `texts`."""
    arguments: int
    result: int


class Waterfall:
    """Rows in the order of a walk down the tree, and the texts that they share."""

    def __init__(self, audit: Node, report: Report) -> None:
        self.has_holes = has_holes(audit)
        self.rows: list[Row] = []
        self.texts: dict[str, int] = {"": 0}
        self._positions: dict[tuple[str | int, ...], int] = {}
        nodes = dict(_walk(audit, ()))
        self._limit = _fair_limit({node.step.result for node in nodes.values() if node.step})
        for keys, node in nodes.items():
            self._positions[keys] = len(self.rows)
            self.rows.append(self._row(node, report))

    def row_of_lane(self, lane: str) -> int | None:
        return self._positions.get((lane,))

    def row_of_finding(self, finding: Finding) -> int | None:
        """The call that reported it or, failing that, its turn."""
        origin: Origin | tuple[()] = finding.origin or ()
        return self._positions.get(origin) or self._positions.get(origin[:2]) or None

    def _row(self, node: Node, report: Report) -> Row:
        note, text = "", node.text
        if node.kind == "lane" and (lane := report.lanes.get(node.name)):
            note, text = ", ".join(filter(None, [lane.role, lane.model, lane.ending, lane.reason])), lane.summary
        return Row(
            node.kind,
            one_line(node.name),
            None if node.start_s is None else round(node.start_s, 6),
            None if node.seconds is None else round(node.seconds, 6),
            one_line(node.error),
            node.bill if any(node.bill) else None,
            one_line(note),
            self._keep(text),
            self._keep(arguments(node.step) if node.step else ""),
            self._keep(node.step.result if node.step else ""),
        )

    def _keep(self, text: str) -> int:
        return self.texts.setdefault(visible(clip(text, self._limit)), len(self.texts))


def _walk(node: Node, keys: tuple[str | int, ...]) -> Iterator[tuple[tuple[str | int, ...], Node]]:
    yield keys, node
    for key, child in node.children.items():
        yield from _walk(child, (*keys, key))


def _fair_limit(texts: set[str]) -> int:
    """The greatest length to which cutting every text keeps their total in bounds."""
    room = _TEXT_CHARS
    for done, size in enumerate(sorted(map(len, texts))):
        share = room // (len(texts) - done)
        if size > share:
            return max(share, _LEAST_CHARS)
        room -= size
    return _TEXT_CHARS
