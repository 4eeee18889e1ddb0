"""An itinerary as each side's tool calls. Both put independent calls in one turn, and ask for no line twice."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from laneaudit.codebase.index import Definition
from laneaudit.codebase.repository import Snapshot
from laneaudit.common.lines import Lines, LineSet
from laneaudit.testing import Prompt, Step, answers, calls, together

from .itinerary import Itinerary, extent
from .plain_tools import MAX_LINES

WINDOW_LINES = 100
OUR_PAGE_LINES = 250

Turns = Iterator[list[Step]]
Reach = Callable[[Definition], Lines]


def script(turns: Turns, itinerary: Itinerary, snapshot: Snapshot) -> list[Step]:
    def answer_if_all_was_seen(prompt: Prompt) -> Step:
        texts = [prompt.opening, str(prompt.body["system"][0]["text"]), *(each.text for each in prompt.all_results)]
        seen = {(int(n), text.strip()) for n, text in re.findall(r"^(\d+)>?\t(.*)$", "\n".join(texts), re.MULTILINE)}
        for path, start, end in itinerary.sights:
            for number, line in enumerate(snapshot.source(path).lines[start - 1 : end], start):
                if line.strip() and line.isascii() and (number, line.strip()) not in seen:
                    raise RuntimeError(f"The lane {prompt.lane} was never shown {path}:{number}.")
        return answers()

    return [*(together(*turn) for turn in turns if turn), answer_if_all_was_seen]


def with_our_tools(itinerary: Itinerary, opening: Sequence[Lines]) -> Turns:
    held = LineSet(opening)
    if unread := _unread(held, itinerary.first):
        yield [calls("list_modules")]
        yield _reads(unread, OUR_PAGE_LINES)
    for leg in itinerary.legs:
        yield [calls("search_code", pattern=leg.pattern, context_lines=0)]
        yield [
            calls("investigate_method" if _unread(held, [extent(each)]) else "get_callers", **_naming(each))
            for each in leg.suspects
        ]
        yield [calls("read_method", **_naming(each)) for each in leg.callees if _unread(held, [extent(each)])]


def with_plain_tools(itinerary: Itinerary, reach: Reach, opening: Sequence[Lines] = ()) -> Turns:
    """A match does not name its function, so the search for callers must wait until that has been read."""
    held = LineSet(opening)
    if unread := _unread(held, itinerary.first):
        yield [calls("list_files")]
        yield _reads(unread, MAX_LINES)
    for leg in itinerary.legs:
        yield [calls("search", pattern=leg.pattern)]
        yield _reads(_unread(held, [reach(each) for each in leg.suspects if held.missing(extent(each))]), MAX_LINES)
        callees = [each for each in leg.callees if held.missing(extent(each))]
        callers = [calls("search", pattern=rf"\b{re.escape(_called_as(each))}\(") for each in leg.suspects]
        names = "|".join(re.escape(each.name) for each in callees)
        yield callers + [calls("search", pattern=rf"\b(def|function|modifier) ({names})\b")] * bool(callees)
        yield _reads(_unread(held, map(reach, callees)), MAX_LINES)


def window(function: Definition) -> Lines:
    """It starts at the function and never falls short of its end, which is better aim than a search allows."""
    start = function.start_line
    return Lines(function.path, start, max(function.end_line, start + WINDOW_LINES - 1))


def whole_file(snapshot: Snapshot) -> Reach:
    return lambda function: Lines(function.path, 1, snapshot.source(function.path).line_count)


def _unread(held: LineSet, wanted: Iterable[Lines]) -> list[Lines]:
    """What is missing of `wanted`, which from now on counts as held."""
    missing = []
    for lines in wanted:
        missing += held.missing(lines)
        held.add([lines])
    return missing


def _reads(ranges: Iterable[Lines], page: int) -> list[Step]:
    return [
        calls("read_file", path=path, start_line=first, end_line=min(end, first + page - 1))
        for path, start, end in ranges
        for first in range(start, end + 1, page)
    ]


def _naming(function: Definition) -> dict[str, str]:
    return {"name": function.name, "path": f"{function.path}:{function.line}"}


def _called_as(function: Definition) -> str:
    return function.parent.name if function.kind == "constructor" and function.parent else function.name
