"""Code in passages that can be known again without their text: each function, and each stretch between functions."""

import hashlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Annotated, NamedTuple

from pydantic import Field

from ..common.collector import collector_paused
from ..common.lines import Lines
from .bindings import Binding, Bindings
from .essence import without_comments
from .fingerprints import NAME, is_own
from .index import Definition
from .parsing import language_of
from .repository.kinds import is_code, suffix_of
from .statements import imports_in, statements_in
from .workspace import Workspace

_SETTINGS = {"cfg", "ini", "json", "properties", "toml", "yaml", "yml"}


class Passage(NamedTuple):
    """Its first and last line are not blank, unless all of the file is."""

    start: int
    end: int
    code: str
    """A digest of its exact text, as a lane is shown it. Reports hold it, so no secret may go into it."""
    ties: str = ""
    """A digest of its direct callers and callees, its guards, and the values and imports that it uses."""


Passages = dict[str, list[Annotated[str, Field(pattern=r"^[0-9]{1,9} [0-9]{1,9} [0-9a-f]+ [0-9a-f]*$")]]]
"""As they are stored: by path, each with its fields on one line."""

_ByPath = Mapping[str, Sequence[Passage]]
_Placed = tuple[str, Passage]


def passages_of(workspace: Workspace, *, tied: bool = True) -> Passages:
    """Those of the files in scope. Their ties take most of the time."""
    cut = cache(lambda path: _cut(workspace, path))
    with collector_paused():
        ties = _ties(workspace, cut) if tied else {}
    return {
        path: [f"{each.start} {each.end} {each.code} {ties.get((path, each), '')}" for each in cut(path)]
        for path in sorted(workspace.scope)
    }


def read_passages(stored: Passages) -> _ByPath:
    fields = {path: [line.split(" ") for line in lines] for path, lines in stored.items()}
    return {path: [Passage(int(a), int(b), code, ties) for a, b, code, ties in rows] for path, rows in fields.items()}


def _ties(workspace: Workspace, cut: Callable[[str], list[Passage]]) -> dict[_Placed, str]:
    snapshot, scope = workspace.snapshot, workspace.scope
    starts = cache(lambda path: [passage.start for passage in cut(path)])
    ties: defaultdict[_Placed, set[str]] = defaultdict(set)

    def at(path: str, line: int) -> _Placed:
        return path, cut(path)[max(0, bisect_right(starts(path), line) - 1)]

    own = {path for path in snapshot.sources if path in scope or is_own(snapshot, path)}
    for call in workspace.index.edges:
        ends = {call.caller.path, call.callee.path}
        if call.caller.path not in own or ends.isdisjoint(scope):
            continue
        caller = at(call.caller.path, call.line)
        if ends <= own:
            callee = at(call.callee.path, call.callee.line)
            ties[caller].add(f"calls {callee[1].code}")
            ties[callee].add(f"called by {caller[1].code}")
        elif installed := snapshot.dependencies.get(call.callee.path):
            ties[caller].add(f"calls {installed.digest}")
    for path in scope:
        for function in workspace.index.functions(path):
            ties[at(path, function.line)].add(workspace.fingerprints.guards(function))
    for placed, tie in _ties_by_name(workspace, own, cut):
        ties[placed].add(tie)
    # Its own text goes in too, so that nobody who lacks that can try guesses at a value that it uses.
    return {
        (path, passage): _digest([*snapshot.sources[path].lines[passage.start - 1 : passage.end], *sorted(its - {""})])
        for (path, passage), its in ties.items()
        if its != {""}
    }


class Moves:
    """Where the lines of earlier passages stand now."""

    def __init__(self, pairs: Iterable[tuple[_Placed, _Placed]]) -> None:
        self._pairs: defaultdict[str, list[tuple[Passage, str, int]]] = defaultdict(list)
        for (path, passage), (new_path, new) in sorted(pairs):
            if passage.end - passage.start == new.end - new.start:
                self._pairs[path].append((passage, new_path, new.start - passage.start))

    @classmethod
    def of_unchanged(cls, earlier: _ByPath, now: _ByPath, workspace: Workspace) -> "Moves":
        return cls(_pairs(earlier, now, workspace, lambda passage: passage.code))

    @classmethod
    def of_settled(cls, earlier: _ByPath, now: _ByPath, workspace: Workspace) -> "Moves":
        """Only of those whose ties are unchanged too."""
        return cls(_pairs(earlier, now, workspace, lambda passage: passage.code + passage.ties))

    def __call__(self, lines: Lines) -> list[Lines]:
        """What is left of `lines`, in their earlier order."""
        pairs = self._pairs.get(lines.path, [])
        first = bisect_left(pairs, lines.start, key=lambda pair: pair[0].end)
        last = bisect_right(pairs, lines.end, key=lambda pair: pair[0].start)
        return [
            Lines(path, max(lines.start, passage.start) + shift, min(lines.end, passage.end) + shift)
            for passage, path, shift in pairs[first:last]
        ]

    def __iter__(self) -> Iterator[Lines]:
        """All that was there before, where it is now."""
        for pairs in self._pairs.values():
            yield from (Lines(path, passage.start + shift, passage.end + shift) for passage, path, shift in pairs)


def _pairs(
    earlier: _ByPath, now: _ByPath, workspace: Workspace, key: Callable[[Passage], str]
) -> Iterator[tuple[_Placed, _Placed]]:
    """One to one, since a copy is new code. Where the copy cannot be told from the original, both are."""
    same = {path for path, passages in now.items() if earlier.get(path) == passages}
    for path in same:
        whole = path, now[path][0]._replace(end=now[path][-1].end)
        yield whole, whole
    before, after = (_grouped({path: each[path] for path in each.keys() - same}, key) for each in (earlier, now))
    for digest in before.keys() & after.keys():
        olds, news = before[digest], after[digest]
        left = [placed for path in olds.keys() - news.keys() for placed in olds[path]]
        arrived = [placed for path in news.keys() - olds.keys() for placed in news[path]]
        for path in olds.keys() & news.keys():
            if len(news[path]) <= len(olds[path]):
                yield from zip(olds[path], news[path], strict=False)
        # Code outside any definition means what its file makes of it, so it moves only with the file.
        if arrived and not workspace.index.enclosing(arrived[0][0], arrived[0][1].start):
            left = [placed for placed in left if placed[0] not in workspace.snapshot.sources]
        if len(arrived) <= len(left):
            yield from zip(sorted(left), sorted(arrived), strict=False)


def _grouped(passages: _ByPath, key: Callable[[Passage], str]) -> Mapping[str, Mapping[str, list[_Placed]]]:
    groups: defaultdict[str, dict[str, list[_Placed]]] = defaultdict(dict)
    for path, each in passages.items():
        for passage in each:
            groups[key(passage)].setdefault(path, []).append((path, passage))
    return groups


def _cut(workspace: Workspace, path: str) -> list[Passage]:
    """At the edges of classes and of outermost functions."""
    lines = workspace.snapshot.sources[path].lines
    edges, inside_until = {1, len(lines) + 1}, 0
    for definition in workspace.index.definitions(path):
        if definition.start_line > inside_until and (definition.is_function or definition.is_class):
            edges |= {definition.start_line, definition.end_line + 1}
        if definition.is_function:
            inside_until = max(inside_until, definition.end_line)
    passages = []
    for start, stop in pairwise(sorted(edge for edge in edges if edge <= len(lines) + 1)):
        if code := [number for number in range(start, stop) if lines[number - 1].strip()]:
            passages.append(Passage(code[0], code[-1], _digest(lines[code[0] - 1 : code[-1]])))
    return passages or [Passage(1, max(1, len(lines)), _digest(lines))]


def _ties_by_name(
    workspace: Workspace, own: Iterable[str], cut: Callable[[str], list[Passage]]
) -> Iterator[tuple[_Placed, str]]:
    """A passage depends on what its names stand for, and one between functions on its place in the file."""
    bindings = Bindings(workspace, (each for path in own for each in _bindings_in(workspace, path, cut(path))))
    for path in workspace.scope:
        lines, above = workspace.snapshot.sources[path].lines, ""
        for passage in cut(path):
            holder = workspace.index.enclosing(path, passage.start)
            if not (holder and holder.is_function):
                yield (path, passage), f"in {holder.signature}" if holder else f"below {above}"
            names = set(NAME.findall("\n".join(lines[passage.start - 1 : passage.end])))
            yield (path, passage), " ".join(sorted(bindings.digests(path, passage.start, _class(holder), names)))
            above = passage.code
    bindings.close()


def _bindings_in(workspace: Workspace, path: str, passages: Iterable[Passage]) -> Iterator[Binding]:
    lines = workspace.snapshot.sources[path].lines
    if suffix_of(path) in _SETTINGS and path in workspace.scope:
        yield from (Binding(path, 1, None, each) for line in lines for each in statements_in(line))
    for passage in passages if is_code(path) else ():
        holder = workspace.index.enclosing(path, passage.start)
        start, owner = passage.start, _class(holder)
        code = "\n".join(lines[start - 1 : passage.end])
        if holder and holder.is_function:
            yield from (Binding(path, start, None, each) for each in imports_in(code))
            continue
        if any(mark in code for mark in ("#", '"""', "//", "/*")):
            code = without_comments(code, language_of(path))
        if owner and start <= owner.line < passage.end:
            code = code.split("\n", owner.line - start + 1)[-1]
        yield from (Binding(path, start, owner, each) for each in statements_in(code))


def _class(definition: Definition | None) -> Definition | None:
    """It, or the nearest class around it."""
    while definition and not definition.is_class:
        definition = definition.parent
    return definition


def _digest(lines: Iterable[str]) -> str:
    # Long enough that nobody can write a flaw to have the digest of harmless code.
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:32]
