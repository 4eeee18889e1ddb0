"""The tools about one function: its source, its callers and its callees."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from ...codebase.index import Definition, Edge
from ...codebase.workspace import Workspace
from ...common.errors import ToolError
from ..context import ToolContext
from ..tool import tool
from .corpus import Hit
from .lookup import is_audited, is_product, look_up
from .outlines import facts, signature
from .page import CODE_CHARS, Offset, Page, counted, standing
from .searching import MAX_HITS, show_hits

# The shares of a page that investigate_method gives to each part.
BODY_CHARS = 12_000
GUARD_CHARS = 3_000
CALLER_CHARS = 2_500
CALLEE_CHARS = 3_500
MAX_BASES = 10
MAX_NAMESAKES = 5
"""More unresolved calls than this have a common name, such as `get`, and nearly all lead elsewhere."""

_NAME = re.compile(r"\w+")

HEADINGS = {
    "resolved": "Resolved calls",
    "possible": "Possible calls (overrides, references, guesses by name)",
    "unresolved": "Unresolved calls of the same name",
}
UNRESOLVED = list(HEADINGS).index("unresolved")


class Site(NamedTuple):
    """A line that may call a function. These sort into the order in which they are shown."""

    outside: bool
    """Of the product: in a test or a dependency."""
    certainty: int
    unaudited: bool
    path: str
    line: int


@tool
async def read_method(context: ToolContext, name: str, path: str | None = None) -> str:
    """Read one function, modifier or class by name. Use it to follow a call without reading the whole file. `name`
    is plain or qualified, as in `Vault.withdraw`, and `path` picks among several; the tools below take the same
    two. Returns the numbered source, with every overload.
    """
    page = Page(context, CODE_CHARS)
    _show_sources(page, look_up(context.workspace, name, path))
    return str(page)


@tool
async def investigate_method(context: ToolContext, name: str, path: str | None = None) -> str:
    """See a function and its surroundings in one call. Use it first on a function that you suspect. Returns its
    source, the source of its modifiers, decorators or middleware, its call sites in context, and its callees'
    signatures.
    """
    definitions = look_up(context.workspace, name, path)
    page = Page(context, BODY_CHARS)
    _show_sources(page, definitions)

    page.room = GUARD_CHARS
    _show_class(page, definitions[0])
    edges = _callees(context.workspace, definitions)
    modifiers = [edge.callee for edge in edges if edge.kind == "modifier" and edge.certainty == "resolved"]
    guards = list(dict.fromkeys([*modifiers, *_wrappers(context.workspace, definitions[0])]))
    _show_sources(page, guards, "Guard ")

    page.room = CALLER_CHARS
    sites = _sites(context.workspace, definitions)
    # Tests call a function most often, and say least about who can reach it.
    inside = [site for site in sites if not site.outside]
    namesakes = sum(site.certainty == UNRESOLVED for site in inside)
    limit = len(inside) - namesakes * (namesakes > MAX_NAMESAKES or bool(definitions[0].entry)) if inside else 3
    _show_callers(page, "Callers", definitions[0].name, sites, context_lines=2, limit=limit)

    page.room = CALLEE_CHARS
    _show_callees(page, [edge for edge in edges if edge.callee not in guards])
    return str(page)


@tool
async def get_callers(context: ToolContext, name: str, path: str | None = None, offset: Offset = None) -> str:
    """List the lines that call a function or construct a class. Use it to work back towards an entry point. Returns
    resolved calls, possible ones, and unresolved calls of the same name, each labelled. Calls from templates,
    configuration or reflection are not indexed: search for those.
    """
    definitions = look_up(context.workspace, name, path)
    sites = _sites(context.workspace, definitions)
    if offset and offset >= len(sites):
        raise ToolError(f"There are only {len(sites)} call sites. Lower `offset`.")
    page = Page(context)
    first = definitions[0]
    subject = f"Callers of {_title(first)}{f' (entry point: {first.entry})' if first.entry else ''}"
    _show_callers(page, subject, first.name, sites, context_lines=0, offset=offset or 0)
    return str(page)


@tool
async def get_callees(context: ToolContext, name: str, path: str | None = None, offset: Offset = None) -> str:
    """List the repository's functions that a function calls. Use it to follow input towards a sink. Returns each
    one's place and signature and the lines that call it, marked `possible` where the target is not certain.
    """
    definitions = look_up(context.workspace, name, path)
    page = Page(context)
    page.say(f"Function {_title(definitions[0])}{facts(definitions[0])}")
    _show_callees(page, _callees(context.workspace, definitions), offset)
    return str(page)


def _title(definition: Definition) -> str:
    return f"{definition.qualified}, {definition.path}:{definition.line}"


def _show_sources(page: Page, definitions: Sequence[Definition], label: str = "") -> None:
    for position, definition in enumerate(definitions):
        if page.room <= 0:
            places = ", ".join(f"{d.path}:{d.line}" for d in definitions[position:])
            page.say(f"[More, for read_file: {places}]")
            return
        source = page.context.workspace.snapshot.source(definition.path)
        end = min(definition.end_line, source.line_count)
        # A decorator is about to be shown as source; a route's middleware stands elsewhere.
        header = "".join("".join(source.lines[definition.start_line - 1 : definition.line]).split())
        unseen = tuple(guard for guard in definition.guards if "".join(guard.split()) not in header)
        known = "" if label else facts(definition._replace(guards=unseen))
        page.say(f"{label or definition.kind.capitalize() + ' '}{_title(definition)}{standing(source)}{known}")
        if (line := page.code(source, definition.start_line, end)) <= end:
            page.say(f"[Go on with read_file: start_line={line}, end_line={end}]")


def _show_class(page: Page, function: Definition) -> None:
    """A view's route and checks often stand in its class, or in a base."""
    index, owner = page.context.workspace.index, function.parent
    if owner and owner.guards:
        page.say(f"Its {owner.kind} has the guards: {', '.join(owner.guards)}")
    if not (owner and owner.is_class and function.entry):
        return
    if owner.kind == "class":
        page.say(f"Its class: {signature(owner)}{f' [{owner.entry}]' if owner.entry else ''}")
        for base in index.lineage(owner)[1:MAX_BASES]:
            page.say(f" {signature(base)} ({base.path}:{base.line})")
    known = {*index.guards(function._replace(parent=None)), *owner.guards}
    if inherited := [guard for guard in index.guards(function) if guard not in known]:
        page.say(f"From its classes it has the guards: {'; '.join(inherited)}")


def _wrappers(workspace: Workspace, definition: Definition) -> list[Definition]:
    """The project's own decorators and middleware around a function. The code that applies them lies outside it."""
    index = workspace.index
    files = {definition.path, *(edge.caller.path for edge in index.callers(definition) if edge.kind == "reference")}

    def applies(edge: Edge) -> bool:
        if edge.caller.path == definition.path and definition.start_line <= edge.line < definition.line:
            return True
        return edge.kind == "reference" and edge.caller.path in files

    return [
        wrapper
        for name in dict.fromkeys(_NAME.findall(" ".join(definition.guards)))
        for wrapper in index.find(name)
        if wrapper.is_function
        and wrapper != definition
        and wrapper.path in workspace.snapshot.sources
        and any(map(applies, index.callers(wrapper)))
    ]


def _sites(workspace: Workspace, definitions: Sequence[Definition]) -> list[Site]:
    snapshot, index, ranks = workspace.snapshot, workspace.index, list(HEADINGS)
    calls = [(edge.certainty, edge.caller.path, edge.line) for d in definitions for edge in index.callers(d)]
    unresolved = [("unresolved", site.path, site.line) for site in index.unresolved_calls(definitions[0].name)]
    sites = sorted(
        Site(not is_product(snapshot, path), ranks.index(certainty), not is_audited(snapshot, path), path, line)
        for certainty, path, line in [*calls, *unresolved]
    )
    surest: dict[tuple[str, int], Site] = {}
    for site in sites:
        surest.setdefault((site.path, site.line), site)
    return list(surest.values())


def _show_callers(
    page: Page,
    subject: str,
    name: str,
    sites: Sequence[Site],
    *,
    context_lines: int,
    offset: int = 0,
    limit: int = MAX_HITS,
) -> None:
    workspace = page.context.workspace
    counts = Counter(site.certainty for site in sites)
    tally = ", ".join(f"{counts[rank]} {certainty}" for rank, certainty in enumerate(HEADINGS))
    page.say(f"{subject}: {tally if sites else 'none found'}")

    position = offset
    for (_, rank), group in groupby(sites[offset : offset + min(limit, MAX_HITS)], key=lambda site: site[:2]):
        if page.room <= 0:
            break
        page.say(f"{list(HEADINGS.values())[rank]}:")
        hits = []
        for site in group:
            source = workspace.snapshot.source(site.path)
            hits.append(Hit(source, site.line, max(0, source.lines[site.line - 1].find(name))))
        position += show_hits(page, hits, context_lines)
    if rest := sites[position:]:
        outside = " outside the scope" * rest[0].outside
        page.say(f"[{len(rest)} more{outside}: get_callers with offset={position}]")
    if unparsed := workspace.index.unparsed:
        page.say(f"[{counted(len(unparsed), 'file')} could not be parsed whole; search_code covers any calls there]")


def _callees(workspace: Workspace, definitions: Sequence[Definition]) -> list[Edge]:
    """The calls in the lines of these definitions, so those of a closure or a method count as well."""
    index = workspace.index
    inner = [
        d
        for d in index.definitions(definitions[0].path)
        if any(outer.start_line <= d.start_line and d.end_line <= outer.end_line for outer in definitions)
    ]
    own = set(inner) - set(definitions)
    return [edge for caller in inner for edge in index.callees(caller) if edge.callee not in own]


def _show_callees(page: Page, edges: Sequence[Edge], offset: Offset = None) -> None:
    calls: dict[Definition, list[Edge]] = {}
    for edge in sorted(edges, key=lambda edge: (edge.certainty != "resolved", edge.line)):
        calls.setdefault(edge.callee, []).append(edge)
    # Overrides are alike but for their place, so they share a row.
    rows: dict[str, list[str]] = {}
    for callee, (first, *others) in calls.items():
        lines = sorted({first.line, *(edge.line for edge in others if edge.certainty == first.certainty)})
        label = ",".join(map(str, lines[:8])) + " possible" * (first.certainty != "resolved")
        place = f"line {callee.line}" if callee.path == first.caller.path else f"{callee.path}:{callee.line}"
        owner = f" in {callee.parent.name}" if callee.parent and callee.parent != first.caller.parent else ""
        rows.setdefault(f" {label}: {signature(callee)}{facts(callee._replace(entry=''))}", []).append(place + owner)
    entries = [
        f"{call} ({'; '.join(places[start : start + 6])})"
        for call, places in rows.items()
        for start in range(0, len(places), 6)
    ]
    page.say("Callees, by calling line:" if entries else "It calls nothing that the index defines.")
    page.each(entries, page.say, offset, "get_callees")
