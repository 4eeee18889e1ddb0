"""Reading a file by its lines."""

from dataclasses import replace

from ...codebase.repository import Change, Snapshot, Source
from ...common.errors import ToolError
from ...common.lines import Lines, LineSet
from ...common.visible import visible
from ..context import Effects, ToolContext
from ..tool import tool
from .page import CODE_CHARS, Page, counted, standing

PIECE_CHARS = 20_000


@tool
async def read_file(
    context: ToolContext,
    path: str,
    start_line: int | None = None,
    end_line: int | None = None,
    column: int | None = None,
    before_change: bool | None = None,
) -> str:
    """Read numbered lines of any text file, by default from its start to its end. Use it for code that you have not
    seen, and prefer one wide range to several narrow ones. Returns about 500 lines at most, then the arguments
    to go on with; lines that you were shown earlier are only pointed to. In the audit of a change, `+` marks added
    lines and `-` removed ones, and `before_change` gives the file as it was.
    """
    source, former = _version(context.workspace.snapshot, path, bool(before_change))
    if former:
        # These are not the snapshot's lines, so they are no part of coverage or of the lane's context.
        context = replace(context, in_context=LineSet(), effects=Effects())

    page = Page(context, CODE_CHARS)
    aside = " before the change" if former else standing(source)
    page.say(f"File {source.path}, {counted(source.line_count, 'line')}{aside}")
    start = max(1, start_line or 1)
    end = source.line_count if end_line is None or end_line < 0 else min(end_line, source.line_count)
    if start > max(1, source.line_count):
        raise ToolError(f"The file ends at line {source.line_count}. Lower `start_line`.")
    if source.line_count and end < start:
        raise ToolError(f"`end_line` must not be under `start_line`, which is {start}.")

    column = max(1, column or 1)
    line = page.code(source, start, end) if column == 1 else start
    if line == start <= end:
        if rest := _piece(page, source, start, column):
            page.say(f"[Line {start} goes on: start_line={start}, column={rest}]")
            return str(page)
        line += 1
    if line <= end:
        page.say(f"[Go on with start_line={line}]")
    return str(page)


def _piece(page: Page, source: Source, line: int, column: int) -> int | None:
    """Show a part of a line that no page can hold, and return the column where the rest starts."""
    text = visible(source.lines[line - 1])
    if column > max(1, len(text)):
        raise ToolError(f"Line {line} ends at column {len(text)}. Lower `column`.")
    rest = column + PIECE_CHARS
    page.add(f"{line}\t{text[column - 1 : rest - 1]}")
    if rest <= len(text):
        return rest
    # A lane that followed the pieces from the first arrives on their grid; one that jumped has not seen the line.
    if column % PIECE_CHARS == 1:
        page.context.effects.shown.append(Lines(source.path, line, line))
    return None


def _version(snapshot: Snapshot, path: str, before_change: bool) -> tuple[Source, bool]:
    """The text to show, and whether it is from before the change, as it is where the change left none."""
    if (change := snapshot.changes.get(path.removeprefix("./"))) and change.deleted:
        return _undo(Source(change.path, ""), change), True
    source = snapshot.source(path)
    if (change := snapshot.changes.get(source.path)) and (before_change or not source.text):
        return _undo(source, change), True
    return source, False


def _undo(source: Source, change: Change) -> Source:
    added = {number for lines in change.added for number in range(lines.start, lines.end + 1)}
    kept = [(number, 1, [text]) for number, text in enumerate(source.lines, 1) if number not in added]
    gone = [(removal.before, 0, removal.lines) for removal in change.removed]
    return Source(change.path, "".join(f"{text}\n" for *_, lines in sorted(kept + gone) for text in lines))
