"""A plan: what would be read, by which lanes, and at what cost."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from rich.console import Console

from .. import wording
from ..escapes import one_line
from ..wording import count, dollars
from .findings import left_out
from .lines import BLANK, Line, print_lines, wrapped

if TYPE_CHECKING:
    from ..plan import Plan

_LANES = 60


def print_plan(plan: "Plan", console: Console) -> None:
    print_lines(_plan(plan, console.width), console)


def _plan(plan: "Plan", width: int) -> Iterator[Line]:
    scope = f": {count(plan.lines, 'line')} in {count(plan.files, 'file')}, {count(len(plan.lanes), 'lane')}"
    yield [(f"Plan for {one_line(plan.repository)}", "bold"), (f"{scope}, {one_line(plan.tier)} tier", "")]
    for warning in plan.warnings:
        yield from wrapped(one_line(warning), width, "  - ", "yellow")
    if plan.lanes:
        yield from (BLANK, *_lanes(plan, width))
    yield from left_out(list(wording.exclusions(plan)), width)
    yield BLANK
    for label, text, style in _forecast(plan):
        yield from wrapped(text, width, f"{label:<12}", style, "bold")


def _lanes(plan: "Plan", width: int) -> Iterator[Line]:
    """Names go last, because they can be long. Lanes that read the same files stand under the riskiest of them."""
    lanes, rows = plan.lanes[:_LANES], [["files", "lines", "turns", "calls", "likely", "worst", "model", "lane"]]
    for lane in lanes:
        sizes = [f"{size:,}" for size in (len(lane.paths), lane.lines, lane.max_turns, lane.max_tool_calls)]
        costs = [f"${cost:,.2f}" for cost in (lane.likely_usd, lane.worst_usd)]
        rows.append([*sizes, *costs, one_line(lane.model), one_line(lane.name)])
    *widths, model_width, _ = (max(map(len, column)) for column in zip(*rows, strict=True))

    def row(cells: list[str], style: str = "") -> Line:
        *figures, model, name = cells
        numbers = "".join(f"  {figure:>{width}}" for figure, width in zip(figures, widths, strict=True))
        return [(numbers, style), (f"  {model:<{model_width}}  ", "dim"), (name, style)]

    yield row(rows[0], "dim")
    for paths, group in groupby(zip(lanes, rows[1:], strict=True), lambda pair: pair[0].paths):
        heading = "The whole scope" if len(paths) == plan.files else wording.some(paths, 2, _tail)
        yield from wrapped(heading, width, "", "cyan")
        yield from (row(cells) for _, cells in group)
    if len(plan.lanes) > _LANES:
        yield [(f"  and {len(plan.lanes) - _LANES:,} more, which --format json lists", "dim")]


def _tail(path: str) -> str:
    return one_line("/".join(path.split("/")[-2:]))


def _forecast(plan: "Plan") -> Iterator[tuple[str, str, str]]:
    if plan.offline:
        yield "Cost", "None. An offline run reports rule matches that no model reviewed.", ""
        return
    if plan.lines_carried:
        yield "Carried", f"{count(plan.lines_carried, 'line')}, which leaves {plan.lines - plan.lines_carried:,}", ""
    basis = "going by the earlier run" if plan.from_earlier_run else "by how long the model thinks"
    spread = f"between {dollars(plan.low_usd)} and {dollars(plan.high_usd)}"
    yield "Likely", f"{dollars(plan.likely_usd)} by estimate, and {spread}, {basis}", ""
    yield "Cap", f"{dollars(plan.max_usd)}, which the bill never passes", ""
    yield "Worst case", f"{dollars(plan.worst_usd)} without the cap, if every lane used all its turns and calls", ""
    if plan.percent_covered is None:
        yield "Coverage", "Unknown, since these lanes choose what they read", ""
    elif plan.percent_covered == 100 and plan.usd_for_all <= plan.max_usd:
        yield "Coverage", "The cap is likely to buy all of the scope", "green"
    else:
        remedy = f"For a complete audit, pass --max-usd {math.ceil(plan.usd_for_all)} or narrow the scope."
        yield "Coverage", f"The cap is likely to buy {plan.percent_covered:g}% of the scope. {remedy}", "yellow"
        shares = [f"{folder} ({lines / plan.lines:.0%})" for folder, lines in plan.folders.items() if lines]
        yield "Largest", wording.some(shares, 5), ""
    if plan.high_usd_for_all > plan.max_usd:
        yield "At length", f"At the top of that range, a complete audit takes ${math.ceil(plan.high_usd_for_all):,}", ""
