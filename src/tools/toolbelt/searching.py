"""The two searches: for a pattern with its context, and for the places of a plain string."""

import heapq
import json
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby, islice
from typing import Annotated, Any

from anyio import to_thread
from pydantic import AfterValidator, StringConstraints

from ...codebase.index import Definition
from ...codebase.repository import Snapshot, Source, matcher
from ...common.errors import ToolError
from ...common.visible import visible
from ..context import ToolContext
from ..tool import tool
from .corpus import Corpus, Hit, compile_pattern, corpora, is_bundle
from .page import CODE_CHARS, Offset, Page, remark, standing

MAX_HITS = 300
MAX_CONTEXT_LINES = 10
MAX_DEPENDENCY_FILES = 2_000

Query = Annotated[str, StringConstraints(min_length=1, max_length=1_000)]


@tool
async def search_code(
    context: ToolContext,
    pattern: Query,
    path: str | None = None,
    context_lines: Annotated[int, AfterValidator(lambda count: min(max(0, count), MAX_CONTEXT_LINES))] = 1,
    offset: Offset = None,
) -> str:
    """Search the project's files line by line for a regular expression (RE2; `(?i)` ignores case). Use it
    to find sinks, settings and uses of a name, joining several with `|`. `path` narrows it to a file, folder or
    glob, which may be in a dependency. Returns the matching lines, marked `>`, with up to 10 lines of context, under
    their file and enclosing function, code in scope first.
    """
    compiled, offset = compile_pattern(pattern), offset or 0
    hits = await _take(lambda: _search(context.workspace.snapshot, compiled, path), offset)
    if not hits:
        return "No more matches." if offset else "No matches."

    page = Page(context)
    legible = [hit for hit in hits if not is_bundle(hit.source)]
    taken = show_hits(page, (legible or hits)[:MAX_HITS], context_lines)
    if taken < len(hits):
        rest = f"{len(hits) - taken}{' or' * (len(hits) > MAX_HITS)}"
        where = " in minified files" * is_bundle(hits[taken].source)
        page.say(f"[{rest} more matches{where}: narrow the search, or repeat with offset={offset + taken}]")
    return str(page)


@tool
async def search_files(context: ToolContext, query: Query, extension: str | None = None, offset: Offset = None) -> str:
    """Find every line that holds an exact, case-sensitive string. Use it when you need only the places, or for text
    full of special characters. `extension`, such as "sol", keeps to those files. Returns a JSON array of
    {file, line} sorted by both, ending in a {more} entry if it was cut.
    """
    if "\n" in query:
        raise ToolError("`query` must be text from a single line.")
    compiled, offset = compile_pattern(query, literal=True), offset or 0
    suffix = f".{extension.lstrip('*.').lower()}" if extension and extension.lstrip("*.") else ""

    def search() -> Iterator[Hit]:
        parts = corpora(context.workspace.snapshot)
        found = (part.hits(compiled, lambda path: path.lower().endswith(suffix)) for part in parts)
        return heapq.merge(*found, key=lambda hit: (hit.source.path, hit.line))

    hits = await _take(search, offset)
    entries: list[str] = []
    room = CODE_CHARS
    for hit in hits:
        if len(entries) == MAX_HITS or room <= 0:
            entries.append(_json(more=f"narrow the search, or repeat with offset={offset + len(entries)}"))
            break
        entries.append(_json(file=visible(hit.source.path), line=hit.line))
        room -= len(entries[-1]) + 1
    return f"[{','.join(entries)}]"


def show_hits(page: Page, hits: Sequence[Hit], context_lines: int) -> int:
    """Show hits under their files and functions while there is room, and return how many were shown."""
    index, taken = page.context.workspace.index, 0
    for source, group in groupby(hits, key=lambda hit: hit.source):
        columns = {hit.line: hit.column for hit in group}
        heading, last = None, 0
        for line, following in zip(columns, [*islice(columns, 1, None), source.line_count + 1], strict=True):
            if page.room <= 0:
                return taken
            if not last:
                page.say(f"File {source.path}{standing(source)}")
            definition = index.enclosing(source.path, line)
            if definition and definition.start_line == definition.end_line and not definition.is_function:
                definition = definition.parent
            if definition != heading:
                page.say(_within(definition))
            first = max(last + 1, line - context_lines, definition.start_line if definition else 1)
            last = min(line + context_lines, following - 1, definition.end_line if definition else following)
            numbers = (
                number for number in range(first, last + 1) if number == line or source.lines[number - 1].strip()
            )
            page.excerpt(source, numbers, columns)
            heading, taken = definition, taken + 1
    return taken


def _within(definition: Definition | None) -> str:
    if not definition:
        return "at top level"
    return f"in {definition.qualified}{' (entry point)' * bool(definition.entry)}"


def _search(snapshot: Snapshot, pattern: Any, path: str | None) -> Iterator[Hit]:
    path = (path or "").strip().removeprefix("./")
    if path in ("", ".", "/"):
        return chain.from_iterable(part.hits(pattern, bool) for part in corpora(snapshot))
    if source := snapshot.get(path):
        return Corpus([source]).hits(pattern, bool)
    wanted = matcher([path])
    if any(map(wanted, snapshot.sources)):
        return chain.from_iterable(part.hits(pattern, wanted) for part in corpora(snapshot))
    return Corpus(_installed(snapshot, path)).hits(pattern, bool)


def _installed(snapshot: Snapshot, folder: str) -> list[Source]:
    """The files under a folder of a dependency, which are read only now."""
    paths = snapshot.dependencies.listing(folder.rstrip("/*"))
    if not paths:
        raise ToolError(remark(f"No file matches {folder}. list_modules names the folders."))
    for path in paths:
        if len(paths) > MAX_DEPENDENCY_FILES:
            raise ToolError(remark(f"{folder} holds over {MAX_DEPENDENCY_FILES} files. Search a folder inside it."))
        paths += snapshot.dependencies.listing(path.rstrip("/")) if path.endswith("/") else ()
    return [source for path in paths if not path.endswith("/") and (source := snapshot.get(path))]


async def _take(search: Callable[[], Iterator[Hit]], offset: int) -> list[Hit]:
    """A page of hits and one more. RE2 releases the GIL, so other lanes go on meanwhile."""
    return await to_thread.run_sync(
        lambda: list(islice(search(), offset, offset + MAX_HITS + 1)), abandon_on_cancel=True
    )


def _json(**fields: object) -> str:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
