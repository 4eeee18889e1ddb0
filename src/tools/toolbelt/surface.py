"""The tools about the attack surface: where outsiders get in, and how they reach a function."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ...codebase.index import READ_ONLY, VIEW, Chain, Definition, Index, is_served
from ...codebase.repository import Snapshot, matcher
from ...common.errors import ToolError
from ..context import ToolContext
from ..tool import tool
from .lookup import is_product, look_up
from .page import CODE_CHARS, LINE_CHARS, Offset, Page, counted, cut, remark

MAX_ODD_ROWS = 80
MAX_ODD_SIBLINGS = 12
MAX_FOLDED_FILES = 5
MAX_ENDS = 8
MAX_STEPS = 12
_INDIRECT = ("",)
"""Stands for the guards of what no client can ask for by name, which are not compared."""
_LISTING_CHARS = CODE_CHARS - 3_000


class Handler(NamedTuple):
    """An entry point, or a class that inherits some."""

    definition: Definition
    guards: tuple[str, ...]
    methods: tuple[str, ...] = ()
    """The entry points that a class inherits."""

    def __str__(self) -> str:
        definition = self.definition
        is_plain = definition.entry.endswith(" function") or " handler of " in definition.entry
        why = "" if is_plain or definition.entry == VIEW else cut(definition.entry.removeprefix("route "), 120)
        inherited = f" (inherits {', '.join(self.methods)})" if self.methods else ""
        name = "" if definition.name in why.split(", ") else definition.qualified
        return f"{definition.line} {name}{inherited}{': ' * bool(name and why)}{why}"


@tool
async def list_entry_points(context: ToolContext, path: str | None = None, offset: Offset = None) -> str:
    """List where outsiders get in: routes, RPC methods, consumers, contract functions, a library's exports. Use it to
    find the handler that lacks its siblings' check. `path` narrows it to a file, folder or glob. Returns the odd ones
    out, then all of them grouped by their guards, inherited ones and middleware included, the least guarded first.
    """
    snapshot, index = context.workspace.snapshot, context.workspace.index
    handlers = list(_handlers(index, _chosen(snapshot, path)))
    if not handlers:
        return "No entry point is recognised there. search_code may find how its code is registered."
    rows = _odd_ones(handlers)
    rows += _groups(handlers, _LISTING_CHARS - sum(map(len, rows)))
    page = Page(context, CODE_CHARS - 1_500)
    page.say(
        f"{counted(len(handlers), 'entry point')}. Guards are known by name; those set for the whole application "
        "(settings, filter chains, interceptors) are not shown, so look there before you report a gap."
    )
    page.each(rows, page.say, offset)
    return str(page)


@tool
async def paths_to(
    context: ToolContext, name: str, path: str | None = None, tests: bool = False, offset: Offset = None
) -> str:
    """Show how outsiders reach a function. Use it on a sink, instead of get_callers step by step. Returns the shortest
    chain of calls from each entry point, with the guards on the way; `?` marks a call that is only possible.
    Tests are left out unless `tests` is true.
    """
    snapshot, index = context.workspace.snapshot, context.workspace.index
    targets = look_up(context.workspace, name, path)
    found = index.chains_to(targets, lambda file: tests or is_product(snapshot, file))
    resolved = sum(chain.is_resolved for chain in found.entered)
    page, first = Page(context), targets[0]
    page.say(
        f"Paths to {first.qualified}, {first.path}:{first.line}: from {counted(resolved, 'entry point')} by resolved "
        f"calls, from {len(found.entered) - resolved} more by possible ones"
        + (". There are too many callers to follow them all" * (not found.complete))
    )
    shown: set[Definition] = set()

    def show(chain: Chain) -> None:
        for row in _steps(index, chain, shown):
            page.say(row)

    page.each(found.entered, show, offset)
    if not resolved and not offset:
        if found.ended:
            page.say("No caller is known where these start, so reflection, a template or a framework may call them:")
        for chain in found.ended[:MAX_ENDS]:
            show(chain)
        if unresolved := index.unresolved_calls(first.name):
            page.say(f"[{counted(len(unresolved), 'unresolved call')} of the same name: get_callers]")
    return str(page)


def _described(index: Index, function: Definition) -> str:
    guards = index.guards(function)
    return f" [guards: {_joined(guards)}]" if guards else ""


def _joined(guards: Sequence[str]) -> str:
    """The innermost guards are the particular ones, so a long list loses its start."""
    joined = "; ".join(guards)
    return joined if len(joined) <= 2 * LINE_CHARS else f"…{joined[-2 * LINE_CHARS :]}"


def _steps(index: Index, chain: Chain, shown: set[Definition]) -> Iterator[str]:
    """Each function with the line at which it calls the next. Where chains join, the rest is not repeated."""
    start, edges = chain
    guards = _described(index, start) or " [no guard known]" * bool(start.entry)
    line = edges[0].line if edges else start.line
    yield f"From {cut(start.entry) + ': ' if start.entry else ''}{start.qualified}, {start.path}:{line}{guards}"
    for edge, following in zip(edges[:MAX_STEPS], [*edges[1:], None], strict=False):
        step = f"  {'?' * (edge.certainty != 'resolved')}> {edge.callee.qualified}"
        if edge.callee in shown:
            yield step + ", and on as above" * bool(following)
            return
        shown.add(edge.callee)
        yield step + (f", {edge.callee.path}:{following.line}" if following else "") + _described(index, edge.callee)
    if len(edges) > MAX_STEPS:
        yield f"  [{counted(len(edges) - MAX_STEPS, 'more call')}]"


def _chosen(snapshot: Snapshot, path: str | None) -> Callable[[str], bool]:
    """The product's files, or those that `path` names. Tests count only if it names nothing else."""
    path = (path or "").strip().removeprefix("./")
    if path in ("", ".", "/"):
        return lambda file: is_product(snapshot, file)
    files = {path} if path in snapshot.sources else set(filter(matcher([path]), snapshot.sources))
    if not files:
        raise ToolError(remark(f"No file matches {path}. list_modules names the folders."))
    return ({file for file in files if is_product(snapshot, file)} or files).__contains__


def _handlers(index: Index, wanted: Callable[[str], bool]) -> Iterator[Handler]:
    for function in index.entry_points:
        if wanted(function.path):
            yield Handler(function, index.guards(function) if is_served(function.entry) else _INDIRECT)
    for view, methods in index.views.items():
        if wanted(view.path):
            first, *others = [index.guards(method, view) for method in methods] or [index.guards(view)]
            guards = tuple(guard for guard in first if all(guard in other for other in others))
            yield Handler(view, guards, tuple(method.name for method in methods))


def _odd_ones(handlers: Sequence[Handler]) -> list[str]:
    """Those without a guard that most others in their file have. The more that have it, the earlier they stand."""
    files = defaultdict(list)
    for handler in handlers:
        # A contract's getters are open to all.
        if READ_ONLY not in handler.guards and handler.guards != _INDIRECT:
            files[handler.definition.path].append(handler)
    odd: dict[tuple[float, str, str], list[Handler]] = defaultdict(list)
    for path, siblings in files.items():
        counts = Counter(kind for handler in siblings for kind in set(map(_kind, handler.guards)))
        usual = {kind for kind, count in counts.items() if count > 1 and len(siblings) / 2 < count < len(siblings)}
        for handler in siblings if usual else ():
            if lacking := sorted(usual.difference(map(_kind, handler.guards))):
                count = max(counts[kind] for kind in lacking)
                heading = f" {path}: {count} of {len(siblings)} have {cut('; '.join(lacking))}, but not"
                odd[-count / len(siblings), path, heading].append(handler)
    rows = []
    for (_, _, heading), members in sorted(odd.items()):
        members.sort(key=lambda handler: len(handler.guards))
        rows += [heading, *(f"  {handler}" for handler in members[:MAX_ODD_SIBLINGS])]
        rows += [f"  and {len(members) - MAX_ODD_SIBLINGS} more"] * (len(members) > MAX_ODD_SIBLINGS)
    more = ["[More: give a folder as `path`]"] * (len(rows) > MAX_ODD_ROWS)
    return ["Odd ones out:", *rows[:MAX_ODD_ROWS], *more] if rows else []


def _kind(guard: str) -> str:
    """Siblings often ask for different permissions in the same way, and that is not odd."""
    return guard if guard.startswith("in body") or not guard.partition("(")[0] else guard.partition("(")[0]


def _groups(handlers: Sequence[Handler], room: int) -> list[str]:
    """What is common says least, so the unguarded and the small groups are listed first, and the rest only counted."""
    groups: dict[tuple[str, ...], list[Handler]] = defaultdict(list)
    for handler in sorted(handlers, key=lambda handler: (handler.definition.path, handler.definition.line)):
        groups[tuple(sorted(handler.guards))].append(handler)
    rows = {guards: [_folded(members)] if len(members) > 2 else _listed(members) for guards, members in groups.items()}
    room -= sum(_size([_heading(groups[guards]), *group]) for guards, group in rows.items())
    one_file = len({handler.definition.path for handler in handlers}) == 1
    for guards in sorted(groups, key=lambda guards: (guards == _INDIRECT, bool(guards), len(groups[guards]))):
        listed = _listed(groups[guards])
        if (more := _size(listed) - _size(rows[guards])) <= room or one_file:
            rows[guards], room = listed, room - more
    order = sorted(groups, key=lambda key: (key == _INDIRECT or READ_ONLY in key, len(key), len(groups[key])))
    return [row for guards in order for row in (_heading(groups[guards]), *rows[guards])]


def _size(rows: Sequence[str]) -> int:
    return sum(len(row) + 1 for row in rows)


def _heading(members: Sequence[Handler]) -> str:
    guards = members[0].guards
    if guards == _INDIRECT:
        return f"{len(members)} that a user, a framework or an importer calls:"
    return f"{len(members)} with {_joined(guards) or 'no guard known'}:"


def _listed(members: Sequence[Handler]) -> list[str]:
    files = groupby(members, key=lambda handler: handler.definition.path)
    return [row for path, handlers in files for row in (f" {path}", *(f"  {handler}" for handler in handlers))]


def _folded(members: Sequence[Handler]) -> str:
    files = Counter(handler.definition.path for handler in members)
    named = ", ".join(f"{path} ({count})" for path, count in files.most_common(MAX_FOLDED_FILES))
    rest = f" and {len(files) - MAX_FOLDED_FILES} more files" * (len(files) > MAX_FOLDED_FILES)
    return f" listed if you give `path`: {named}{rest}"
