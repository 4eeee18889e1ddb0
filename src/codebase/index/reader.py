"""Turns one syntax tree into facts. It runs in a worker process; each language has a subclass."""

from bisect import insort
from collections.abc import Iterable, Sequence
from operator import itemgetter
from sys import intern
from typing import TYPE_CHECKING, ClassVar

from .definitions import CLASSES, FUNCTIONS
from .facts import RETURNED, Call, Expression, Facts, Outline, Route, inherited, instance, member, result

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_DEPTH = 24
MAX_NESTING = 400
MAX_QUOTED_CHARS = 400
TYPES = CLASSES | {"extension", "object"}
"""The scopes whose names are members."""
HTTP_VERBS = "get|post|put|patch|delete|head|options"
_CALLABLE = FUNCTIONS | {"lambda"}


def text(node: "Node | None") -> str:
    return intern((node.text or b"").decode()) if node else ""


def quoted(code: str) -> str:
    """Code on one line of bounded length."""
    line = " ".join(code[: 8 * MAX_QUOTED_CHARS].split()).replace("( ", "(").replace(", )", ")").replace(" )", ")")
    return line if len(line) <= MAX_QUOTED_CHARS else line[:MAX_QUOTED_CHARS] + "…"


def children(node: "Node | None", *kinds: str) -> list["Node"]:
    """The named children that are not comments; only those of the given kinds, if any are given."""
    if node is None:
        return []
    if kinds:
        return [child for child in node.named_children if child.type in kinds]
    return [child for child in node.named_children if not child.is_extra]


def child(node: "Node | None", *kinds: str) -> "Node | None":
    """The first of `children`. It is nearly always the first node, which spares making the others."""
    first = node.named_child(0) if node and node.named_child_count else None
    if first is None or (first.type in kinds if kinds else not first.is_extra):
        return first
    return next(iter(children(node, *kinds)), None)


def _first_skipped_line(root: "Node") -> int:
    """A token that is only missing does not count: the parser supplies it, and loses nothing."""
    pending = [root]
    while pending:
        if (node := pending.pop()).is_error:
            return node.start_point[0] + 1
        pending += [inner for inner in reversed(node.children) if inner.has_error] if node.has_error else ()
    return 0


class Reader:
    """For each capture `@name` of the language's query, in source order, the method `on_name` gets the node.

    A file may have syntax errors, so any field of a node may be missing.
    """

    names: ClassVar[frozenset[str]] = frozenset({"identifier"})
    """The kinds of node that are a plain name."""

    def __init__(self, source: bytes, path: str) -> None:
        self.source = source
        self.path = path
        self.outlines: list[Outline] = []
        self.scope = -1
        """The innermost open scope."""
        self._ends: list[int] = []
        self._levels: list[int] = []
        self._calls: list[Call] = []
        self._routes: list[Route] = []
        self._imports: dict[str, None] = {}
        self._declared: set[tuple[int, str]] = set()
        self._paths: dict[bytes, Expression] = {}
        self._depth = 0

    def read(self, root: "Node", captures: dict[str, list["Node"]]) -> Facts:
        self.open(root, "module")
        self._ends[0] = len(self.source) + 1
        self.begin(root)
        steps = []
        for name, nodes in sorted(captures.items()):
            if name.startswith("_"):  # only a predicate of the query needs it
                continue
            handler = getattr(self, f"on_{name}")
            steps += [(node.start_byte, -node.end_byte, handler, node) for node in nodes]
        steps.sort(key=itemgetter(0, 1))
        for start, _, handler, node in steps:
            while start >= self._ends[self.scope]:
                self.scope = self.outlines[self.scope].parent
            handler(node)
        outlines = [tuple(outline) for outline in self.outlines]
        return outlines, self._calls, self._routes, list(self._imports), _first_skipped_line(root)

    def begin(self, root: "Node") -> None:
        """Called before the first capture."""

    def translate(self, node: "Node") -> Expression:
        """The expression for a node that is a value or a type, but not a plain name."""
        raise NotImplementedError

    def expression(self, node: "Node | None") -> Expression:
        if node is None:
            return None
        if node.type in self.names:
            return intern(self.source[node.start_byte : node.end_byte].decode())
        if self._depth == MAX_DEPTH:
            return None
        self._depth += 1
        expression = self.translate(node)
        self._depth -= 1
        return expression

    def field(self, node: "Node", name: str) -> Expression:
        return self.expression(node.child_by_field_name(name))

    def typed(self, node: "Node | None") -> Expression:
        """A value of the type that `node` spells."""
        return instance(self.expression(node))

    def selection(self, node: "Node", target: str, name: str) -> Expression:
        """`target.name`, from the node's fields of those names."""
        code = self.source[node.start_byte : node.end_byte]
        if known := self._paths.get(code):
            return known
        found = member(self.expression(node.child_by_field_name(target)), text(node.child_by_field_name(name)))
        if isinstance(found, tuple) and isinstance(found[1], str):  # which is the same wherever it stands
            self._paths[code] = found
        return found

    def dotted(self, names: Iterable[str], start: Expression = None) -> Expression:
        for name in list(names)[:MAX_DEPTH]:
            start = name if start is None else member(start, name)
        return start

    @property
    def outline(self) -> Outline:
        return self.outlines[self.scope]

    @property
    def end(self) -> int:
        """The byte at which the open scope ends."""
        return self._ends[self.scope]

    @property
    def _level(self) -> int:
        return self._levels[self.scope] if self._levels else 0

    def around(self, kinds: frozenset[str] | set[str]) -> int | None:
        """The innermost open scope of one of these kinds."""
        scope = self.scope
        while scope >= 0 and self.outlines[scope].kind not in kinds:
            scope = self.outlines[scope].parent
        return scope if scope >= 0 else None

    def this(self) -> Expression:
        return instance(self.around(TYPES))

    def base(self) -> Expression:
        scope = self.around(TYPES)
        return None if scope is None else inherited(scope)

    def open(
        self,
        node: "Node",
        kind: str,
        name: "Node | str | None" = None,
        *,
        body: "Node | None" = None,
        first: "Node | None" = None,
        last: "Node | None" = None,
        guards: Sequence[str] = (),
        entry: str = "",
        visibility: str = "",
        bases: Iterable[Expression] = (),
        owner: Expression = None,
        shared: str | None = None,
        signature: str | None = None,
    ) -> int:
        """Enter a scope that lasts until the end of `node`, or of `last`. It binds no name: `define` does.

        The signature is what stands before `body`. `first` is a decorator or the like that stands before `node`.
        """
        start, (end, end_column) = node.start_point[0] + 1, (last or node).end_point
        line = start
        if name is not None and not isinstance(name, str):
            line = name.start_point[0] + 1
            name = text(name)
        if signature is None and name:
            signature = self.header(node, body)
        if self._level > MAX_NESTING:
            raise ValueError(f"scopes are nested more than {MAX_NESTING} deep")
        if kind == "function" and self.outline.kind in TYPES:
            kind = "method"
        lines = (line, min(line, first.start_point[0] + 1 if first else start), max(line, end + (end_column > 0)))
        header = quoted(signature).rstrip(":;{ ") if signature else ""
        described = (kind, name or "", self.scope, node.start_byte, lines, header, tuple(guards), entry, visibility)
        self.outlines.append(Outline(*described, owner, shared, list(bases), [], {}, []))
        self._ends.append((last or node).end_byte)
        self._levels.append(self._level + 1)
        self.scope = len(self.outlines) - 1
        return self.scope

    def header(self, node: "Node", body: "Node | None") -> str:
        """The code of `node` up to `body`, without comments."""
        start = node.start_byte
        stop = min(body.start_byte if body else node.end_byte, start + 8 * MAX_QUOTED_CHARS)
        code = self.source[start:stop]
        pending = [node] if b"/" in code or b"#" in code else []
        while pending:  # last first, so that the positions of the rest still hold
            part = pending.pop()
            if part.is_extra:
                code = code[: part.start_byte - start] + code[part.end_byte - start :]
            else:
                pending += [inner for inner in part.children if inner.start_byte < stop]
        return code.decode(errors="ignore")

    def define(self, name: str | None = None, *, getter: bool = False) -> None:
        """Make the scope just opened known in its parent. A getter's name stands for what it returns."""
        value = result(self.scope) if getter else self.scope
        self.bind(name or self.outline.name, value, into=self.outline.parent)

    def namespace(self, node: "Node", names: Iterable[str], *, last: "Node | None" = None) -> None:
        """Enter `a`, then `a.b` and so on. With no names, enter the global namespace, as `begin` must do first."""
        names = list(names)[:MAX_DEPTH]
        if not names:
            self.open(node, "package", shared="", last=last)
        for name in names:
            self.open(node, "package", name, shared=self.key(name), last=last)
            self.define()

    def key(self, name: str) -> str:
        """The `shared` key for a part of `name` that is opened here."""
        return f"{self.outline.shared or ''}.{name}"

    def bind(self, name: str, value: Expression, *, at: int = 0, into: int | None = None) -> None:
        """Give a name a value from byte `at` on, in the open scope or in `into`."""
        bindings = self.outlines[self.scope if into is None else into].names.setdefault(name, [])
        if bindings and bindings[-1][0] > at:
            insort(bindings, (at, value, self.scope), key=itemgetter(0))
        else:
            bindings.append((at, value, self.scope))

    def declare(self, name: str, value: Expression, *, at: int = 0, into: int | None = None) -> None:
        """Bind a name to its declared type, which no later `assign` overrules."""
        if value is not None:
            self._declared.add((self.scope if into is None else into, name))
        self.bind(name, value, at=at, into=into)

    def assign(self, name: str, value: Expression, *, at: int = 0, into: int | None = None) -> None:
        if (self.scope if into is None else into, name) not in self._declared:
            self.bind(name, value, at=at, into=into)

    def parameter(self, name: str, value: Expression, mode: str = "") -> None:
        """The next parameter of the function just opened. `mode` may be "optional" or "variadic"."""
        outline = self.outlines[self.scope]
        outline.parameters.append((value, mode))
        if name:
            self.declare(name, value, at=outline.start_byte + 1)

    def returns(self, value: Expression) -> None:
        """The declared result of the function just opened."""
        if value is not None:
            self.declare(RETURNED, value, at=self.outline.start_byte + 1)

    def returned(self, node: "Node | None") -> None:
        """A value that the enclosing function returns, which counts if it declares no result."""
        function = self.around(_CALLABLE)
        if node and function is not None and (function, RETURNED) not in self._declared:
            self.bind(RETURNED, self.expression(node), at=node.end_byte, into=function)

    def imported(self, specifier: str) -> Expression:
        """The module that the language's resolver locates for `specifier`."""
        self._imports[specifier] = None
        return ("import", specifier)

    def call(
        self, node: "Node", callee: Expression, arguments: tuple[Expression, ...] = (), kind: str = "call"
    ) -> None:
        """A use of `callee`, on the line where `node` ends. Arguments that name a function become references."""
        if callee is not None or arguments:
            self._calls.append((self.scope, node.end_byte - 1, node.end_point[0] + 1, kind, callee, arguments))

    def route(self, node: "Node", handler: Expression, why: str, guards: Sequence[str] = ()) -> None:
        """Make an entry point of a function that is registered here and defined anywhere."""
        self._routes.append((self.scope, node.start_byte, handler, quoted(why), tuple(guards)))

    def on_block(self, node: "Node") -> None:
        # A long `else if` chain nests without end.
        if self._level < MAX_NESTING // 2:
            self.open(node, "block")

    def on_return(self, node: "Node") -> None:
        self.returned(child(node))

    def on_reference(self, node: "Node") -> None:
        self.call(node, self.expression(node), kind="reference")
