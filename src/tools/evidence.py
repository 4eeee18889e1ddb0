"""Checking a model's quote against the snapshot, and naming a finding by what it quotes."""

import difflib
import hashlib
import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice

from ..codebase.repository import Removal, Snapshot, Source
from ..codebase.secrets import MASK
from ..codebase.workspace import Workspace
from ..common.errors import ToolError
from ..common.lines import Lines
from ..common.visible import visible
from ..findings import Excerpt, Finding, Location

SLACK_LINES = 10
"""How far a quote may stand from the lines that were named."""
MAX_GAP_LINES = 60
"""How many lines an ellipsis in a quote may stand for."""
MAX_QUOTE_CHARS = 8_000
EXCERPT_LINES = 6
"""How much of the source on each side of a quote is kept with the run."""
MAX_EXCERPT_LINE_CHARS = 300

_FENCE = re.compile(r"\A\s*```.*\n|\n\s*```\s*\Z|\A\s*`|`\s*\Z")
_MARGIN = re.compile(r"^(?: *\d+[>+]?(?:[\t|→:]| +[|│]| |$)|[-+][\t ])", re.MULTILINE)
_ELLIPSIS = re.compile(r"(?:(?:#|//) *)?(?:\.\.\.|…)")


def locate(
    workspace: Workspace, path: str, start_line: int, end_line: int, quote: str, *, removed: bool = False
) -> Location:
    """The lines that `quote` stands on, near the ones named. Raises a `ToolError` that says what to correct.

    White space, copied line numbers, a code fence and `...` for lines left out are forgiven. With `removed`, the
    quote may also be of lines that the audited change deleted: it is then placed where they stood.
    """
    source, removals = _text_to_search(workspace.snapshot, path, removed)
    start, end = sorted((start_line, end_line))
    # A scripted model, or an agent with the files at hand, quotes a secret as it stands on disk.
    readings = _readings(quote) + (_readings(Source(path, quote).masked().text) if source.original else [])
    if not readings:
        raise ToolError("`quote` must hold the code itself, copied from the lines that you name.")

    def distance(lines: Lines) -> int:
        return max(0, lines.start - end, start - lines.end)

    def search(first: int, last: int) -> list[Lines]:
        spans = _spans(source.lines[first - 1 : last], readings)
        found = [Lines(source.path, first + top - 1, first + bottom - 1) for top, bottom in spans]
        gone = [_code_near(source, removal.before) for removal in removals if _spans(removal.lines, readings)]
        found += [Lines(source.path, line, line) for line in gone]
        return sorted(found, key=lambda lines: (distance(lines), abs(lines.start - start)))

    margin = SLACK_LINES + MAX_GAP_LINES + quote.count("\n")
    found = search(max(1, start - margin), max(0, end + margin)) or search(1, source.line_count)
    if not found:
        raise ToolError(_not_found(source, start, end, quote))
    if distance(best := found[0]) > SLACK_LINES:
        places = ", ".join(f"{lines.start}-{lines.end}" for lines in found[:5])
        raise ToolError(f"That quote is not at lines {start}-{end} but at {places}. Send the lines that you mean.")
    enclosing = workspace.index.enclosing(source.path, best.start)
    return Location(
        path=source.path,
        start_line=best.start,
        end_line=best.end,
        quote=_text(source, best, quote),
        function=enclosing.qualified if enclosing else None,
    )


def excerpts_around(snapshot: Snapshot, findings: Sequence[Finding]) -> list[Excerpt]:
    excerpts = []
    for location in (location for finding in findings for location in finding.locations):
        if source := snapshot.get(location.path):
            start = max(1, location.start_line - EXCERPT_LINES)
            lines = source.lines[start - 1 : location.end_line + EXCERPT_LINES]
            # A line is dropped whole: one that was cut could show half of a secret that is masked elsewhere.
            kept = [line if len(line) <= MAX_EXCERPT_LINE_CHARS else "..." for line in lines]
            excerpts.append(Excerpt(path=source.path, start_line=start, lines=kept))
    return excerpts


def as_named(workspace: Workspace, quoted: Location, start_line: int, end_line: int) -> Location:
    """The range that was named, as far as its function goes, if the quote is a part of it."""
    source, (start, end) = workspace.snapshot.get(quoted.path), sorted((start_line, end_line))
    if not source or not 1 <= start <= quoted.start_line <= quoted.end_line <= end <= source.line_count:
        return quoted
    if enclosing := workspace.index.enclosing(quoted.path, quoted.start_line):
        start, end = max(start, enclosing.start_line), max(quoted.end_line, min(end, enclosing.end_line))
    text = "\n".join(source.lines[start - 1 : end])
    if end - start >= MAX_GAP_LINES or len(text) > MAX_QUOTE_CHARS or (quoted.quote or "") not in text:
        return quoted
    return quoted.model_copy(update={"start_line": start, "end_line": end, "quote": text})


def identify(location: Location, cwe: str | None, twins_above: int = 0) -> str:
    """A finding's id. It holds when lines move or are spaced anew, and differs for other code or another weakness."""
    identity = [location.path, location.function, _squash(location.quote or ""), cwe, twins_above]
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]


def unmasked(workspace: Workspace, location: Location) -> Location:
    """With its quote as it stands on disk. Ids come from this, and `Redactor` replaces those that hold a secret."""
    source, lines = workspace.snapshot.get(location.path), slice(location.start_line - 1, location.end_line)
    if not source or location.quote != "\n".join(source.lines[lines]):
        return location
    return location.model_copy(update={"quote": "\n".join(source.unmasked.lines[lines])})


def count_twins_above(workspace: Workspace, location: Location) -> int:
    """How often the same lines stand earlier in the same function, as `execute(query)` may for several flaws."""
    if not (source := workspace.snapshot.get(location.path)):
        return 0
    index, start = workspace.index, location.start_line
    enclosing = index.enclosing(source.path, start)
    first = enclosing.start_line if enclosing else 1
    lines = [_squash(line) for line in source.unmasked.lines[first - 1 : location.end_line]]
    quoted = lines[start - first :]
    return sum(
        lines[at : at + len(quoted)] == quoted and index.enclosing(source.path, first + at) == enclosing
        for at in range(start - first)
    )


def _text_to_search(snapshot: Snapshot, path: str, removed: bool) -> tuple[Source, Sequence[Removal]]:
    """A file with the lines removed from it, or the old text of one that has no line left to point at."""
    change = snapshot.changes.get(path.removeprefix("./")) if removed else None
    if change and (change.deleted or not snapshot.source(path).text.strip()):
        return Source(change.path, "".join(f"{line}\n" for gone in change.removed for line in gone.lines)), ()
    source = snapshot.source(path)
    change = snapshot.changes.get(source.path) if removed else None
    return source, change.removed if change else ()


def _squash(text: str) -> str:
    return "".join(visible(text).split())


def _readings(quote: str) -> list[list[str]]:
    """The ways to take a quote, most literal first. Each is the pieces that must stand in the source, in order."""
    unfenced = _FENCE.sub("", quote.replace("\r\n", "\n"))
    bare = _MARGIN.sub("", unfenced)
    # A report masks more than a lane is shown, and its quotes are looked for again by a later audit.
    ways = [quote], [unfenced], [bare], _ELLIPSIS.split(bare), quote.split(MASK)
    readings = ([_squash(piece) for piece in pieces] for pieces in ways)
    return [[*filter(None, pieces)] for pieces in readings if any(pieces)]


def _spans(lines: Sequence[str], readings: Sequence[Sequence[str]]) -> list[tuple[int, int]]:
    """The first and last line of each place that holds the first reading to be found at all."""
    squashed = [_squash(line) for line in lines]
    text, starts = "".join(squashed), [0, *accumulate(map(len, squashed))]

    def places(pieces: Sequence[str]) -> Iterator[tuple[int, int]]:
        position = 0
        while (position := text.find(pieces[0], position)) >= 0:
            first, end = bisect_right(starts, position), position + len(pieces[0])
            for piece in pieces[1:]:
                limit = starts[min(bisect_right(starts, end) + MAX_GAP_LINES, len(lines))]
                if (at := text.find(piece, end, limit + len(piece))) < 0:
                    break
                end = at + len(piece)
            else:
                yield first, bisect_right(starts, end - 1)
            position = starts[first]

    return next(filter(None, (list(places(pieces)) for pieces in readings)), [])


def _code_near(source: Source, line: int) -> int:
    """The first line from `line` on that is not blank, or else the last such line before it."""
    numbers: list[int] = [*range(line, source.line_count + 1), *range(min(line, source.line_count), 0, -1)]
    return next(number for number in numbers if source.lines[number - 1].strip())


def _text(source: Source, lines: Lines, quote: str) -> str:
    """The lines whole, unless one is so long that it would swamp a report."""
    text = "\n".join(source.lines[lines.start - 1 : lines.end])
    if len(text) <= MAX_QUOTE_CHARS:
        return text
    start = max(0, text.find(quote.strip()[:40]))
    return text[start : start + min(max(len(quote), 200), MAX_QUOTE_CHARS)]


def _not_found(source: Source, start: int, end: int, quote: str) -> str:
    if start > source.line_count:
        return f"The file ends at line {source.line_count}, and that quote is not in it. Check `path`."
    nearby = range(max(1, start - SLACK_LINES), min(end + SLACK_LINES, source.line_count) + 1)
    numbers = {source.lines[number - 1].strip()[:200]: number for number in islice(nearby, 200)}
    known = _squash(source.text)
    wrong = next((line for line in _MARGIN.sub("", quote).split("\n") if _squash(line) not in known), "")
    advice = "That quote is not in the file. Copy consecutive lines exactly, and put other places in `related`."
    for text in difflib.get_close_matches(wrong.strip()[:200], numbers, n=1) if wrong else ():
        return f"{advice} The nearest line is:\n{numbers[text]}\t{visible(text)}"
    return advice
