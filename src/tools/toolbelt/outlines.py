"""The tools that zoom in from the map of the repository to the outline of one file."""

import difflib
from collections import Counter
from collections.abc import Sequence

from ...codebase.index import Definition, Index
from ...codebase.parsing import language_of
from ...codebase.repository import Snapshot, Source, Standing
from ...common.errors import ToolError
from ..context import ToolContext
from ..tool import tool
from .overview import folder_of, overview
from .page import LIST_CHARS, REMARK_CHARS, Offset, Page, counted, cut, remark, standing

SCOPE_ROWS = 80
OTHER_ROWS = 15


@tool
async def list_modules(context: ToolContext, offset: Offset = None) -> str:
    """Map the repository by folder, your own scope first. Use it to get your bearings, then get_module_skeletons to
    look into a folder. Returns each folder's files with their line counts, or its totals in a large repository.
    """
    snapshot, index = context.workspace.snapshot, context.workspace.index
    mine = [source for source in snapshot.in_scope if source.path in context.scope]
    others = [source for source in snapshot.in_scope if source.path not in context.scope]
    readable = [source for source in snapshot.sources.values() if source.standing is not Standing.IN_SCOPE]
    rows = []
    for heading, sources, max_rows in (
        ("Your scope:", mine, SCOPE_ROWS),
        ("The rest of the audit's scope:", others, OTHER_ROWS if mine else SCOPE_ROWS),
        ("Readable, but not in scope:", readable, OTHER_ROWS),
    ):
        rows += [heading, *overview(sources, index, max_rows)] if sources else []
    for heading, paths in (
        ("Installed dependencies, readable:", [f"{folder}/" for folder in sorted(snapshot.dependencies.folders)]),
        ("Deleted by the change:", [path for path, change in snapshot.changes.items() if change.deleted]),
    ):
        rows += [heading, *(f"  {path}" for path in paths)] if paths else []
    if reasons := Counter(snapshot.ignored.values()).most_common(10):
        rows.append(f"Not readable: {'; '.join(f'{reason} ({count})' for reason, count in reasons)}")
    page = Page(context)
    page.each(rows, page.say, offset)
    return str(page)


@tool
async def get_module_skeletons(context: ToolContext, module: str, offset: Offset = None) -> str:
    """Outline the files of one folder, and list its subfolders. Use it to choose what to read. `module` is a folder
    from list_modules, or "." for the root. Returns each file's signatures with their lines; for a large folder,
    only the names, with `*` on entry points.
    """
    snapshot, index = context.workspace.snapshot, context.workspace.index
    folder, sources = _module(snapshot, module)
    files = [source for source in sources if folder_of(source.path) == folder]
    nested = [source for source in sources if folder_of(source.path) != folder]
    outlines = [_outline(index, source) for source in files]
    size = sum(len(d.signature) + 10 for outline in outlines for d in outline)
    detailed = size <= LIST_CHARS * 2 // 3 or len(files) == 1
    rows = []
    for source, outline in zip(files, outlines, strict=True):
        rows += [_heading(index, source), *(_rows(outline) if detailed else _names(outline))]
    if nested:
        rows += ["Subfolders:", *overview(nested, index, OTHER_ROWS, under=folder)]
    page = Page(context)
    page.each(rows, page.say, offset)
    return str(page)


@tool
async def get_skeleton(context: ToolContext, path: str, offset: Offset = None) -> str:
    """Outline one file without its bodies. Use it on a long file, or to compare the guards of sibling functions.
    Returns each definition's lines, signature, decorators or modifiers and whether it is an entry point, and in
    Solidity the state that it writes and its external calls.
    """
    index, source = context.workspace.index, context.workspace.snapshot.source(path)
    page = Page(context)
    page.say(_heading(index, source))
    if outline := _outline(index, source):
        page.each(_rows(outline), page.say, offset)
    else:
        page.say(f"It has no {'definitions' if language_of(source.path, source.text) else 'parser'}: use read_file.")
    return str(page)


def facts(definition: Definition) -> str:
    """What the index knows of a definition that its signature does not say, with a space in front."""
    # Of a public function, the signature says why it is an entry point.
    why = "" if definition.entry.endswith(" function") else f": {definition.entry}"
    known = {
        "guards": [guard for guard in definition.guards if guard not in definition.signature + why],
        "writes": definition.writes,
        "calls out": definition.external_calls,
    }
    listed = "".join(f" [{label}: {cut(', '.join(values))}]" for label, values in known.items() if values)
    return f" [entry point{why}]{listed}" if definition.entry else listed


def signature(definition: Definition) -> str:
    written = cut(definition.signature)
    return written if definition.name in written else f"{definition.name} {written}".rstrip()


def _module(snapshot: Snapshot, module: str) -> tuple[str, list[Source]]:
    """The folder that is meant, and the files under it. A dotted name or one file will do as well."""
    name = module.strip().removeprefix("./").strip("/")
    for folder in ("",) if name in ("", ".") else (f"{name}/", f"{name.replace('.', '/')}/"):
        if sources := [source for path, source in snapshot.sources.items() if path.startswith(folder)]:
            return folder, sources
    if source := snapshot.get(name):
        return folder_of(source.path), [source]
    if inside := snapshot.dependencies.listing(name):
        names = " ".join(path.removeprefix(f"{name}/") for path in inside)
        raise ToolError(remark(f"{name} is a dependency, to be read one file at a time. It holds: {names}"))
    folders = sorted(set(map(folder_of, snapshot.sources)))
    nearest = [folder for folder in folders if folder.endswith(f"/{name.replace('.', '/')}/")][:5]
    nearest = nearest or difflib.get_close_matches(name[:200], folders)
    advice = f"Nearest: {', '.join(nearest)}" if nearest else "list_modules names them."
    raise ToolError(remark(f"There is no folder {name[:200]}. {advice}"))


def _heading(index: Index, source: Source) -> str:
    failure = "; it could not be parsed whole" if source.path in index.unparsed else ""
    return f"File {source.path}, {counted(source.line_count, 'line')}{standing(source)}{failure}"


def _outline(index: Index, source: Source) -> list[Definition]:
    """Its definitions, less the helpers inside functions, which are part of a body."""
    return [
        d for d in index.definitions(source.path) if not (d.parent and d.parent.is_function) or d.entry or d.is_class
    ]


def _rows(outline: Sequence[Definition]) -> list[str]:
    """The guards that all entry points share are said once, so that those which differ stand out."""
    entries = [definition for definition in outline if definition.entry]
    guards = [guard for entry in entries[:1] for guard in entry.guards if guard not in entry.signature]
    shared = [guard for guard in guards if len(entries) > 2 and all(guard in entry.guards for entry in entries)]
    rows = [f" Every entry point below also has the guards: {', '.join(shared)}"] if shared else []
    return rows + [
        _row(d._replace(guards=tuple(guard for guard in d.guards if guard not in shared)) if d.entry else d)
        for d in outline
    ]


def _row(definition: Definition) -> str:
    depth, parent = 1, definition.parent
    while parent and depth < 8:
        depth, parent = depth + 1, parent.parent
    lines = f"{definition.start_line}{f'-{definition.end_line}' * (definition.end_line > definition.start_line)}"
    return f"{' ' * depth}{lines} {signature(definition)}{facts(definition)}"


def _names(outline: Sequence[Definition]) -> list[str]:
    """A row for each class with its functions, and one for those outside a class."""
    members: dict[str, list[str]] = {}
    for definition in outline:
        if definition.is_class:
            members.setdefault(f"{definition.qualified}:", [])
        elif definition.is_function:
            owner = definition.qualified.rpartition(".")[0]
            members.setdefault(f"{owner}:" if owner else "", []).append(definition.name + "*" * bool(definition.entry))
    per_row = REMARK_CHARS // 40
    return [
        " " + " ".join([owner, *names[start : start + per_row]]).strip(": ")
        for owner, names in members.items()
        for start in range(0, len(names) or 1, per_row)
    ]
