"""Digests of what a flaw depends on: its function, the guards in front of it, its callers and its callees."""

import hashlib
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from ..common.lines import Lines
from ..findings import Fingerprint
from .essence import Row, essence, rows_of
from .index import Definition, Edge, Index
from .repository import Snapshot
from .repository.kinds import Kind
from .secrets import has_bare_values, seal, without_values

MAX_CALLS = 3
"""How far up the callers a guard is looked for."""
MAX_DIGESTS = 24
"""More are folded into one, which also differs when one of them is gone."""

NAME = re.compile(r"[A-Za-z_]\w*")
_BINDING = re.compile(r"#define\s+(\w+)|(?:[\w<>\[\],.?*&]++\s+){0,6}[$@*]*(\w+)(?:\s*:[^=]+|\[.*\])?\s*[+|:]?=(?!=)")
_IMPORT = re.compile(r"(?:import|from|use|using|package|namespace|#include)\b")


class _Statement(NamedTuple):
    rows: list[Row]
    binds: str | None
    """The name that it assigns, an empty one for an import, and None for any other statement."""


class Fingerprints:
    """They outlast moved lines, comments, indentation, and a new name for the function or its file."""

    def __init__(self, snapshot: Snapshot, index: Index) -> None:
        self._snapshot, self._index = snapshot, index
        self._rows = cache(lambda path: rows_of(source) if (source := snapshot.get(path)) else [])
        self._outside = cache(self._statements_by_scope)
        self._of_function = cache(self._function)
        self.guards = cache(self._read_guards)
        self._ways_in = cache(self._read_ways_in)
        self._calls = cache(self._read_calls)
        self._text = cache(self._read_text)
        self._without_values = cache(without_values)

    def of(self, lines: Lines) -> Fingerprint:
        """That of each function that the lines are in, or else of the top-level code around them."""
        holders = {row: self._function_at(lines.path, row.number) for row in self._between(*lines)}
        parts = [self._of_function(function) for function in set(holders.values()) if function]
        if loose := [row for row, function in holders.items() if not function]:
            rows = self._top_level(lines.path, loose)
            parts.append(Fingerprint(code=[_digest(essence(rows))], outline=[self._outline(lines.path, rows)]))
        seals = [seal("code", digest) for part in parts for digest in part.code]
        return Fingerprint.joined([*parts, Fingerprint(seals=[*seals, *self._secrets(lines)])])

    def _secrets(self, lines: Lines) -> Iterator[str]:
        if (source := self._snapshot.get(lines.path)) and source.original:
            for number in source.masked_lines.intersection(range(lines.start, lines.end + 1)):
                yield seal(*("".join(each.lines[number - 1].split()) for each in (source, source.unmasked)))

    def _function(self, function: Definition) -> Fingerprint:
        body = self._between(function.path, function.line, function.end_line)
        closure = [
            row
            for scope in _scopes(function.parent)
            if scope and scope.is_function
            for statement in self._outside(function.path)[scope]
            for row in statement.rows
            if row.number < function.start_line
        ]
        around = [*closure, *self._bindings(function.path, function.parent, [*body, *closure])]
        # Losing its last caller must not look like a new way in.
        is_reached = function.entry or self._calls(function) or self.guards(function)
        return Fingerprint(
            code=[_digest(self._text(function), essence(around), *self._guard_names(function))],
            guards=self._ways_in(function, MAX_CALLS) if is_reached else [],
            callers=_few(map(self._lead_up, self._calls(function))),
            callees=_few(_digest(self._text(each)) for each in self._called(function)),
            outline=[self._outline(function.path, self._rows_of(function), around)],
        )

    def _outline(self, path: str, *parts: list[Row]) -> str:
        blank = partial(self._without_values, bare_values=has_bare_values(path))
        return _digest(*(essence([row._replace(text=blank(row.text)) for row in rows]) for rows in parts))

    def _read_ways_in(self, function: Definition, calls: int) -> list[str]:
        """For each way to the function, all the guards on it. So a new way counts only if it is guarded otherwise."""
        callers = {call.caller for call in self._calls(function)} if calls else set()
        ways = {way for caller in callers for way in self._ways_in(caller, calls - 1)}
        if function.entry or not ways:
            # Becoming an entry point adds a digest, and ceasing to be one adds none.
            ways |= {_digest(""), _digest("entry point")} if function.entry else {_digest("")}
        own = self.guards(function)
        return _few(_digest(way, own) if own else way for way in ways)

    def _top_level(self, path: str, quoted: list[Row]) -> list[Row]:
        """The paragraphs that hold the rows, what decides whether they run, and the values that they use."""
        scope = self._scope_at(path, quoted[0].number)
        statements = [statement for each in _scopes(scope) for statement in self._outside(path)[each]]
        lines, first, last = self._snapshot.source(path).lines, quoted[0].number, quoted[-1].number
        while first > 1 and lines[first - 2].strip():
            first -= 1
        while last < len(lines) and lines[last].strip():
            last += 1
        rows = {
            row
            for statement in statements
            if statement.rows[0].number <= last
            and (statement.binds is None or (statement.binds and statement.rows[-1].number >= first))
            for row in statement.rows
        }
        return sorted({*rows, *quoted, *self._bindings(path, scope, rows)})

    def _bindings(self, path: str, scope: Definition | None, rows: Iterable[Row]) -> list[Row]:
        """What assigns the names in `rows` in the scopes around them, and the names in those in turn."""
        unused: dict[str | None, list[Row]] = defaultdict(list)
        for statement in (statement for each in _scopes(scope) for statement in self._outside(path)[each]):
            unused[statement.binds] += statement.rows
        found = list(rows)
        given = len(found)
        for row in found:
            found += [bound for name in NAME.findall(row.text) for bound in unused.pop(name, ())]
        return sorted(found[given:])

    def _read_guards(self, function: Definition) -> str:
        """As they are written, and what the project's own do: a guard can be emptied as well as removed."""
        index = self._index
        if not (guards := index.guards(function)):
            return ""
        called = {edge.callee for edge in index.callees(function)}
        bodies = set()
        for name in {name for guard in guards for name in NAME.findall(re.split(r"""["']""", guard)[0])}:
            named = [
                each
                for each in index.find(name)
                if is_own(self._snapshot, each.path) and (each.is_function or each.is_class)
            ]
            bodies |= called.intersection(named) or set(named if len(named) == 1 else ())
        bodies -= {function, *_scopes(function.parent)}
        bodies |= {edge.callee for body in bodies for edge in index.callees(body) if edge.certainty == "resolved"}
        texts = sorted(self._text(body) for body in bodies - {function} if is_own(self._snapshot, body.path))
        return _digest(*self._guard_names(function), *texts)

    def _guard_names(self, function: Definition) -> list[str]:
        return ["".join(guard.split()) for guard in self._index.guards(function)]

    def _read_calls(self, function: Definition) -> list[Edge]:
        edges = self._index.callers(function)
        return [
            e
            for e in edges
            if e.certainty == "resolved" and e.caller != function and is_own(self._snapshot, e.caller.path)
        ]

    def _called(self, function: Definition) -> set[Definition]:
        called = {edge.callee for edge in self._index.callees(function) if edge.certainty == "resolved"}
        return {each for each in called - {function} if each.is_function and is_own(self._snapshot, each.path)}

    def _lead_up(self, call: Edge) -> str:
        """A caller as far as the call, since what follows can neither feed nor guard it."""
        caller = call.caller
        rows = self._between(caller.path, caller.line if caller.is_function else call.line, call.line)
        depth = rows[-1].opened if rows else 0
        for row in self._between(caller.path, call.line + 1, caller.end_line) if depth > 0 else ():
            rows.append(row)
            if (depth := depth + row.opened) <= 0:
                break
        return _digest(essence(_nameless(_nameless(rows, caller.name, caller.line), call.callee.name, call.line)))

    def _read_text(self, definition: Definition) -> str:
        return essence(self._rows_of(definition))

    def _rows_of(self, definition: Definition) -> list[Row]:
        rows = self._between(definition.path, definition.start_line, definition.end_line)
        return _nameless(rows, definition.name, definition.line)

    def _statements_by_scope(self, path: str) -> dict[Definition | None, list[_Statement]]:
        """Only an assignment or an import goes on over several rows, so that a block is not one statement."""
        scopes: dict[Definition | None, list[_Statement]] = defaultdict(list)
        depths: dict[Definition | None, int] = defaultdict(int)
        for row in self._rows(path):
            scope = self._scope_at(path, row.number)
            if depths[scope] > 0:
                scopes[scope][-1].rows.append(row)
                depths[scope] += row.opened
                continue
            binds = bound_name(row.text) or ("" if _IMPORT.match(row.text) else None)
            scopes[scope].append(_Statement([row], binds))
            depths[scope] = 0 if binds is None else row.opened
        return scopes

    def _between(self, path: str, first: int, last: int) -> list[Row]:
        rows = self._rows(path)
        return rows[bisect_left(rows, (first,)) : bisect_left(rows, (last + 1,))]

    def _scope_at(self, path: str, line: int) -> Definition | None:
        scopes = _scopes(self._index.enclosing(path, line))
        return next(scope for scope in scopes if not scope or scope.is_function or scope.is_class)

    def _function_at(self, path: str, line: int) -> Definition | None:
        return next(scope for scope in _scopes(self._index.enclosing(path, line)) if not scope or scope.is_function)


def is_own(snapshot: Snapshot, path: str) -> bool:
    """Tests call anything, and a dependency may be installed on one machine and not on the next."""
    source = snapshot.sources.get(path)
    return source is not None and source.reason != Kind.TEST.reason


def bound_name(statement: str) -> str | None:
    bound = _BINDING.match(statement[:200]) if "=" in statement or "#" in statement else None
    return bound[1] or bound[2] if bound else None


def _scopes(definition: Definition | None) -> Iterator[Definition | None]:
    """It and those around it, and last None, for the file."""
    while definition:
        yield definition
        definition = definition.parent
    yield None


def _nameless(rows: list[Row], name: str, line: int) -> list[Row]:
    word = re.compile(rf"\b{re.escape(name)}\b")
    return [row._replace(text=word.sub("", row.text, count=1)) if row.number == line else row for row in rows]


def _few(digests: Iterable[str]) -> list[str]:
    distinct = sorted(set(digests))
    return distinct if len(distinct) <= MAX_DIGESTS else [_digest(*distinct)]


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]
