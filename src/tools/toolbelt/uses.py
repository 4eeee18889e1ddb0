"""The tool that says who reads and who writes a variable. It goes by name and by the shape of each line."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from anyio import to_thread

from ...codebase.index import Definition, Index
from ...codebase.workspace import Workspace
from ...common.errors import ToolError
from ..context import ToolContext
from ..tool import tool
from .corpus import Hit, compile_pattern, corpora, is_bundle
from .lookup import is_product
from .page import Offset, Page, counted, remark
from .searching import Query, show_hits

MAX_USES = 1_000
HEADINGS = "Writes", "Reads", "In tests, documents and the like"

_SEPARATOR = re.compile(r"::|->|[.#]")
_COMMENT = re.compile(r"\s*(//|/\*|\*[ /]|\*$|#[ #])")
_PLACE = r"""["']?\]?(?:\[(?:[^\[\]]|\[[^\[\]]*\])*\]|(?:\.|->)\w+)*?"""
_ASSIGNED = r"\)?\s*(?:(?:[-+*/%|&^:]|<<|>>|\*\*|//|\?\?|\|\||&&)?=(?![=>~])|\+\+|--(?!\w))"
_CHANGED = (
    r"(?:\.|->)(?i:push\w*|pop\w*|append|add|insert|remove|clear|update|extend|set\w*|delete|put\w*|store|save|write"
    r"|discard|splice|shift|unshift|upsert|borrow_mut|(?:in|de)crement\w*)\("
)
_AFTER_WRITE = re.compile(rf"{_PLACE}(?:{_ASSIGNED}|{_CHANGED})|(?:, ?[\w.]+)+\)? :?=(?!=)|: [\w\[\], |.]+ = ")
_BEFORE_WRITE = re.compile(
    r"(?:\b(?:delete|del|unset)[ (]|&mut |\+\+|--|\b(?:borrow_global_mut|move_from|move_to)<|\bmove_to\(.*"
    r"|\b(?:setattr|[sS]etenv|putenv)\([^\"']*[\"'])[\w.$>-]*$"
)
_OWN = re.compile(r"(?:\b(?:self|this|cls)(?:\.|->)|@)$")


@tool
async def get_uses(context: ToolContext, name: Query, offset: Offset = None) -> str:
    """List who writes and who reads a state variable, field, constant or setting. Use it to check an invariant at
    every place that can break it. `name` is plain or qualified, as in `Vault.totalShares`. Returns the lines under
    their functions, writes first; in contracts, also writes through storage pointers and libraries.
    """
    workspace = context.workspace
    *qualifiers, plain = _SEPARATOR.split(name.strip())
    if not re.fullmatch(r"[$@]?[\w-]+", plain):
        raise ToolError("`name` must be the name of a variable, field or setting. search_code finds any text.")
    owners = [found for found in workspace.index.find(".".join(qualifiers)) if found.is_class] if qualifiers else []
    uses = await to_thread.run_sync(_uses, workspace, plain.lstrip("$@"), owners, abandon_on_cancel=True)
    if not uses:
        raise ToolError(remark(f"No code uses the name {name[:200]}. search_code finds any text."))
    if (position := offset or 0) >= len(uses):
        raise ToolError(f"There are only {len(uses)} uses. Lower `offset`.")

    page = Page(context)
    writes, reads = (sum(rank == wanted for rank, _ in uses) for wanted in (0, 1))
    cut_short = f" among the first {MAX_USES} lines with that name" * (len(uses) == MAX_USES)
    page.say(f"Uses of {name.strip()}: {counted(writes, 'write')}, {counted(reads, 'read')}{cut_short}")
    if not offset and (indirect := _indirect_writers(workspace, plain, owners, uses)):
        page.say(f"Also written, through a pointer or a library, by: {', '.join(indirect)}")
    for rank, group in groupby(uses[position:], key=lambda use: use[0]):
        if page.room > 0:
            page.say(f"{HEADINGS[rank]}:")
            position += show_hits(page, [hit for _, hit in group], context_lines=0)
    if position < len(uses):
        page.say(f"[{len(uses) - position} more: repeat with offset={position}]")
    return str(page)


def _uses(workspace: Workspace, name: str, owners: list[Definition]) -> list[tuple[int, Hit]]:
    """Each line with its place in `HEADINGS`."""
    snapshot, index = workspace.snapshot, workspace.index
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    literal = compile_pattern(name, literal=True)

    def found() -> Iterator[tuple[int, Hit]]:
        for part in corpora(snapshot):
            for hit in part.hits(literal, lambda path: not is_bundle(snapshot.sources[path])):
                path, line = hit.source.path, hit.source.lines[hit.line - 1]
                near = word.finditer(line, max(0, hit.column - 1), hit.column + 2_000)
                sides = [(line[max(0, at.start() - 80) : at.start()], line[at.end() : at.end() + 200]) for at in near]
                sides = [side for side in sides if _may_be_of(index, owners, hit, side[0])]
                if sides and not _COMMENT.match(line):
                    written = any(_is_write(before, after) for before, after in sides)
                    yield (int(not written) if is_product(snapshot, path) else 2), hit

    return sorted(islice(found(), MAX_USES), key=lambda use: use[0])


def _is_write(before: str, after: str) -> bool:
    is_key = before.endswith("[") and not before.endswith(" [")
    is_keyword_argument = after.startswith("=") and before.rstrip().endswith(("(", ","))
    return not (is_key or is_keyword_argument) and bool(_AFTER_WRITE.match(after) or _BEFORE_WRITE.search(before))


def _may_be_of(index: Index, owners: list[Definition], hit: Hit, before: str) -> bool:
    """A bare name or `self.name` belongs to the class around it. Of `other.name`, nothing is known."""
    if not owners or (before.endswith((".", "->", "::")) and not _OWN.search(before)):
        return True
    around = index.enclosing(hit.source.path, hit.line)
    while around and not around.is_class and around.parent:
        around = around.parent
    if around and around.is_class:
        return any(owner in index.lineage(around) or around in index.lineage(owner) for owner in owners)
    # The methods of Rust and Go stand outside their types, and so does a literal of a struct.
    return any(owner.kind == "struct" for owner in owners)


def _indirect_writers(
    workspace: Workspace, name: str, owners: list[Definition], uses: list[tuple[int, Hit]]
) -> list[str]:
    index = workspace.index
    direct = {index.enclosing(hit.source.path, hit.line) for rank, hit in uses if rank == 0}
    return [
        f"{function.qualified} ({function.path}:{function.line})"
        for path in dict.fromkeys(hit.source.path for rank, hit in uses if rank < 2)
        for function in index.functions(path)
        if name in function.writes
        and function not in direct
        and _may_be_of(index, owners, Hit(workspace.snapshot.sources[path], function.line, 0), "")
    ]
