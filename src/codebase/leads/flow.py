"""Where a value comes from, followed backwards through the assignments of its function."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from . import syntax
from .pattern import Pattern
from .rulebook import Language
from .text import Text

MAX_STEPS = 400
"""For one value. It keeps the time for a file in proportion to its size."""

_MUTATORS = (b".append", b".extend", b".update", b".push", b".add", b".Append", b".WriteString", b".push_str")
_NO_FLOW = syntax.FUNCTIONS | {"comparison_operator", "not_operator", "if_clause", "for_in_clause", "type"}

Parameter = tuple[int, int, str]
"""The line of a function's name, and the position and name of one of its parameters."""


@dataclass
class Trace:
    input_line: int = 0
    """Where outside input enters, if it does."""
    variable: bool = False
    parameters: set[Parameter] = field(default_factory=set)
    expressions: list[Node] = field(default_factory=list)
    """The value, and whatever was assigned on the way to it."""
    callees: list[bytes] = field(default_factory=list)


class _Assignment(NamedTuple):
    value: Node
    replaces: bool


class Flow:
    def __init__(self, root: Node, text: Text, language: Language) -> None:
        self._root, self._text, self._language = root, text, language
        self._scopes: dict[int, dict[bytes, list[_Assignment]]] = {}

    @cached_property
    def _sources(self) -> set[Node]:
        spans = self._language.sources.spans(self._text.code)
        return {syntax.node_at(self._root, span) for span in spans if not syntax.in_string(self._root, span[0])}

    def trace(self, values: Iterable[Node], sanitisers: Pattern | None = None) -> Trace:
        trace = Trace(expressions=list(values))
        stack, seen = trace.expressions[:], set[Node]()
        while stack and len(seen) < MAX_STEPS:
            if (
                (node := stack.pop()) in seen
                or node.type in _NO_FLOW
                or syntax.keeps_values_apart(node, self._text.code)
            ):
                continue
            seen.add(node)
            if node.type in syntax.CALLS:
                callee = syntax.callee(node, self._text.code)
                if self._language.sanitisers.search(callee) or (sanitisers and sanitisers.search(callee)):
                    continue
                if self._language.lookups.search(callee):
                    trace.variable = True
                    continue
                trace.callees.append(callee)
            if node in self._sources:
                self._note_input(trace, node)
            elif node.type in syntax.NAMES or node.type in syntax.MEMBERS:
                stack += self._follow(node, trace)
            else:
                stack += _operands(node)
        return trace

    def _follow(self, use: Node, trace: Trace) -> Iterator[Node]:
        """The values that a name may hold at `use`, from the innermost function outwards."""
        name, assigned = self._code(use), False
        for scope in (*(outer for outer in syntax.ancestors(use) if outer.type in syntax.FUNCTIONS), self._root):
            for value, replaces in reversed(self._assignments(scope).get(name, ())):
                if value.end_byte <= use.start_byte or _is_comprehension_source(value, use):
                    assigned = True
                    trace.expressions.append(value)
                    yield value
                    if replaces and _always_precedes(value, use):
                        return
            for position, parameter in enumerate(syntax.parameters(scope)):
                if name in self._names(syntax.field(parameter, "name", "pattern", "left", "declarator") or parameter):
                    return self._note_parameter(trace, scope, parameter, (position, name.decode()))
        if use.type in syntax.MEMBERS:
            if not name.rpartition(b".")[2].isupper():
                yield use.named_children[0]
        elif not (assigned or name.isupper() or name.startswith(b"__")):
            trace.variable = True

    def _note_parameter(self, trace: Trace, function: Node, parameter: Node, which: tuple[int, str]) -> None:
        trace.variable = True
        if self._language.trusted_parameters.search(self._code(parameter)):
            return
        body = syntax.field(function, "body") or function
        head = self._text.code[syntax.with_decorators(function).start_byte : body.start_byte]
        if self._language.handlers.search(head):
            self._note_input(trace, parameter)
        else:
            trace.parameters.add((self._line(syntax.field(function, "name", "declarator") or function), *which))

    def _note_input(self, trace: Trace, node: Node) -> None:
        trace.variable = True
        trace.input_line = trace.input_line or self._line(node)

    def _line(self, node: Node) -> int:
        return self._text.line_at(node.start_byte)

    def _assignments(self, scope: Node) -> dict[bytes, list[_Assignment]]:
        if scope.id not in self._scopes:
            found = self._scopes[scope.id] = defaultdict(list)
            for node in syntax.walk(scope, skip=syntax.FUNCTIONS):
                if node.type in syntax.ASSIGNMENTS or node.type in syntax.ADDITIONS:
                    target, value = _sides(node)
                    replaces = node.type in syntax.ASSIGNMENTS and target.type not in syntax.SUBSCRIPTS
                    for name in self._names(target) if value != target else ():
                        found[name].append(_Assignment(value, replaces))
                elif node.type in syntax.CALLS and (callee := syntax.callee(node, self._text.code)).endswith(_MUTATORS):
                    found[callee.partition(b".")[0]] += [_Assignment(value, False) for value in syntax.arguments(node)]
        return self._scopes[scope.id]

    def _names(self, target: Node) -> list[bytes]:
        """What an assignment to `target` changes."""
        if target.type in syntax.SUBSCRIPTS:
            return [self._code(target.named_children[0])]
        if target.type in syntax.NAMES or target.type in syntax.MEMBERS:
            return [self._code(target)]
        parts = syntax.walk(target, skip=frozenset({"type"}))
        return [self._code(p) for p in parts if p.type in syntax.NAMES or p.type.endswith("identifier_pattern")]

    def _code(self, node: Node) -> bytes:
        return self._text.code[node.start_byte : node.end_byte]


def _sides(assignment: Node) -> tuple[Node, Node]:
    parts = assignment.named_children or [assignment]  # `for (;;);` has none
    first, last = parts[0], parts[-1]
    if alias := syntax.field(assignment, "alias"):
        return alias, first
    target = syntax.field(assignment, "left", "name", "pattern", "declarator") or first
    return target, syntax.field(assignment, "right", "value") or (target if last.type in syntax.BLOCKS else last)


def _operands(node: Node) -> list[Node]:
    """The parts whose content can end up in the value: not a key, a keyword or a condition."""
    parts = node.named_children
    if node.type in syntax.SUBSCRIPTS:
        return parts[:1]
    if node.type == "keyword_argument":
        return parts[1:]
    if node.type in ("conditional_expression", "ternary_expression"):
        condition = syntax.field(node, "condition")
        return [part for part in parts if part != condition] if condition else parts[::2]
    return parts


def _always_precedes(value: Node, use: Node) -> bool:
    block = syntax.statement_of(value).parent
    return block is None or use.end_byte <= block.end_byte


def _is_comprehension_source(value: Node, use: Node) -> bool:
    clause = value.parent
    comprehension = clause.parent if clause and clause.type == "for_in_clause" else None
    return comprehension is not None and comprehension.start_byte < use.start_byte
