"""A run's trace as a tree, and one lane's turns in full."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rich.cells import cell_len
from rich.console import Console

from ...common.errors import SetupError
from .. import wording
from ..escapes import one_line
from ..report import Turn
from ..timeline import Node, has_holes, read_timeline
from .lines import BLANK, Line, print_lines, wrapped

_NAME_CELLS = 36
_BAR_CELLS = 16


def print_trace(folder: Path, console: Console, lane: str | None, turns: Mapping[str, Sequence[Turn]]) -> None:
    """Print every lane with a line for each turn or, given `lane`, all that it said, called and was shown."""
    audit = read_timeline(folder, turns)
    if lane is None:
        print_lines(_tree(audit, ascii_only=console.options.ascii_only), console)
    elif lane in audit.children:
        print_lines(_transcript(audit.children[lane], console.width), console)
    else:
        names = wording.some([node.name for node in audit.children.values()], 30) or "none"
        raise SetupError(f"This run has no lane named {lane!r}. Its lanes: {names}.")


def _tree(audit: Node, *, ascii_only: bool) -> Iterator[Line]:
    fork, last, stem, bar = ("|- ", "`- ", "|  ", "=") if ascii_only else ("├─ ", "└─ ", "│  ", "━")
    lanes = list(audit.children.values())
    cells = min(_NAME_CELLS, max([14, *(len(fork) + cell_len(one_line(lane.name)) for lane in lanes)]))

    def row(guide: str, node: Node, note: str) -> Line:
        style = "" if node.kind == "turn" else "bold"
        name = one_line(node.name)
        # A long name gets a line to itself and is never cut, because it is what one types to see the lane's turns.
        spare = cells - len(guide) - cell_len(name)
        name += " " * spare if spare >= 0 else "\n" + " " * cells
        errors = ", ".join(map(one_line, _errors(node)))
        return [
            (guide, "dim"),
            (f"{name} ", style),
            (_bar(node, audit, bar), "cyan" if node.kind == "turn" else "blue"),
            (_figures(node), style),
            (f"  {note}", "dim"),
            (f" ({errors})" if errors else "", "red"),
        ]

    yield [(" " * (cells + 1 + _BAR_CELLS) + _columns("time", "tokens in", "cached", "out", "cost"), "dim")]
    yield row("", audit, wording.count(len(lanes), "lane"))
    for lane in lanes:
        is_last = lane is lanes[-1]
        turns = list(lane.children.values())
        yield row(last if is_last else fork, lane, wording.count(len(turns), "turn"))
        for turn in turns:
            yield row(("   " if is_last else stem) + (last if turn is turns[-1] else fork), turn, _tools(turn))
    if has_holes(audit):
        yield [(wording.TRACE_HOLES, "yellow")]


def _figures(node: Node) -> str:
    if node.start_s is None:
        return _columns("-", "-", "-", "-", "-")
    bill = node.bill
    if not bill.input_tokens:
        return _columns(_time(node), "-", "-", "-", "-")
    cached = f"{bill.cache_read_tokens / bill.input_tokens:.0%}"
    cost = wording.exact_dollars(bill.cost_usd)
    return _columns(_time(node), f"{bill.input_tokens:,}", cached, f"{bill.output_tokens:,}", cost)


def _columns(time: str, tokens_in: str, cached: str, tokens_out: str, cost: str) -> str:
    return f" {time:>11} {tokens_in:>10} {cached:>6} {tokens_out:>7} {cost:>8}"


def _bar(node: Node, audit: Node, mark: str) -> str:
    if node.start_s is None or not audit.end_s:
        return " " * _BAR_CELLS
    start = min(_BAR_CELLS - 1, int(node.start_s / audit.end_s * _BAR_CELLS))
    end = round(node.end_s / audit.end_s * _BAR_CELLS)
    return (" " * start + mark * max(1, end - start)).ljust(_BAR_CELLS)


def _tools(turn: Node) -> str:
    calls = Counter(one_line(call.name) for call in turn.children.values() if call.kind == "tool")
    return ", ".join(name if times == 1 else f"{name} x{times}" for name, times in calls.items())


def _errors(node: Node) -> list[str]:
    nodes = [node, *node.children.values()] if node.kind == "turn" else [node]
    return list(dict.fromkeys(each.error for each in nodes if each.error))


def _time(node: Node) -> str:
    return "-" if node.seconds is None else wording.duration(node.seconds)


def _transcript(lane: Node, width: int) -> Iterator[Line]:
    yield _heading("lane ", lane, "bold")
    for turn in lane.children.values():
        yield from (BLANK, _heading("", turn, "bold"))
        for call in turn.children.values():
            if call.kind == "model":
                yield _heading("  ", call, "blue")
        yield from wrapped(turn.text, width, "  > ")
        for call in turn.children.values():
            if call.kind == "tool":
                yield _heading("  tool ", call, "cyan")
            if call.step:
                yield from wrapped(wording.arguments(call.step), width, "    < ")
                yield from ([("    | ", "dim"), (line, "dim")] for line in call.step.result.split("\n"))


def _heading(lead: str, node: Node, style: str) -> Line:
    facts, bill = [_time(node)], node.bill
    if bill.input_tokens:
        facts.append(f"{bill.input_tokens:,} tokens in ({bill.cache_read_tokens:,} cached), {bill.output_tokens:,} out")
        facts.append(wording.exact_dollars(bill.cost_usd))
    error = f"  {one_line(node.error)}" if node.error else ""
    return [(lead + one_line(node.name), style), (f"  {', '.join(facts)}", "dim"), (error, "red")]
