"""Handlers that are handed to a call or listed in a table, in Python, JavaScript and Go.

These are found by shape, whatever the framework. A wrong guess costs little, since a route counts only if its handler
turns out to be a function or a class of the repository.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from .. import facts
from ..facts import Expression
from ..reader import HTTP_VERBS, Reader, child, children, quoted, text

MAX_STEPS = 6
MAX_ROWS = 500
MAX_MIDDLEWARE = 30

_CALLS = frozenset({"call", "call_expression", "new_expression"})
_LAMBDAS = frozenset({"arrow_function", "function_expression", "generator_function", "func_literal"})
_MEMBERS = frozenset({"attribute", "member_expression", "selector_expression"})
_NAMES = _MEMBERS | {"identifier", "shorthand_property_identifier"}
_STRINGS = frozenset({"string", "template_string", "interpreted_string_literal", "raw_string_literal"})
_JOINS = frozenset({"binary_operator", "binary_expression", "concatenated_string"})
_ELEMENTS = frozenset({"subscript", "subscript_expression", "index_expression"})
_TABLES = frozenset({"dictionary", "list", "tuple", "array", "object", "literal_value"})
_PAIRS = frozenset({"pair", "keyed_element", "keyword_argument"})
_LITERALS = frozenset({"lambda", "unary_expression", "composite_literal", "object", "array"})
_VALUES = _CALLS | _LAMBDAS | _NAMES | _ELEMENTS | _LITERALS

_VERB = re.compile(f"{HTTP_VERBS}|all|any|del", re.IGNORECASE)
_REGISTERS = re.compile(
    r"(?:add|register|map)_?\w*(?:route|url_?rule|endpoint|view|resource)|(?:\w*[a-z])?(?-i:Route)"
    rf"|(?-i:Handle(?:Func)?)|add_(?:{HTTP_VERBS})",
    re.IGNORECASE,
)
_TAKES_PATH = re.compile(
    r"\w*(?:route|handle[rs]?|endpoint|mount|register|method|match|(?:web)?socket)\w*|add|map|ws|on", re.IGNORECASE
)
_URLS = frozenset({"path", "re_path", "url"})
_SERVICES = re.compile(r"Register\w+Server|add_\w+Servicer_to_server|addService|register_instance")
_SERVERS = re.compile(
    r"create(?:Secure)?Server|start_(?:unix_)?server|serve|\w*(?:HTTP|TCP)Server|ListenAndServe(?:TLS)?"
)
_CONSUMES = re.compile(r"(?:basic_|queue_?)?(?:consume|subscribe)|add_?consumer|register_function", re.IGNORECASE)
_LISTENS = frozenset({"on", "On", "OnEvent", "on_event", "handle", "process"})
_CHANNEL = re.compile(
    r"(?:socket|\bws+|\bio|conn(?:ection)?|server|consumer|queue|channel|bot|ipcMain)$", re.IGNORECASE
)
_LIFECYCLE = re.compile(r"\W*(?:error|close|end|finish|drain|timeout|listening|open|exit|ready|disconnect)\W*")
_ROUTER = re.compile(r"(?:app|router?|routes|mux|server|api|group|fastify)\d*$", re.IGNORECASE)
_CLIENT = re.compile(r"(?:\$|jquery|axios|client|request|agent|https?|cy)$", re.IGNORECASE)
_GROUPS = frozenset({"Group", "group", "Route", "route", "Party", "PathPrefix", "Path", "Combo", "With", "basePath"})
_USES = frozenset({"use", "Use", "add_middleware"})
_PATH = re.compile(r"""[a-zA-Z]{0,2}["'`]((?:[A-Z]+ )?(?:\^|\$?\{[^}]*\})*(?:/|\*["'`]).*)""", re.DOTALL)
_HANDLER_KEY = re.compile(r"\w*(?:handler|view|func|endpoint|callback|resource)\w*", re.IGNORECASE)
_GUARD_KEY = re.compile(r"dependencies|middlewares?|guards|preHandler|onRequest|auth|permissions?", re.IGNORECASE)
_PLUMBING = re.compile(r"(?:^|\.)(?:partial\w*|as_view|as_asgi|bind|HandlerFunc|[wW]rap\w*|\w*[aA]sync\w*|catch\w*)$")
_ONE_PATH = re.compile(r"[\w.]+\s*\.\s*(?:route|Combo)\(")
"""The verbs that follow have no path of their own, as in `app.route("/").get(handler)`."""


class Handler(NamedTuple):
    """What the call that registers a function says about it."""

    name: str
    entry: str
    guards: list[str]


class _Layer(NamedTuple):
    """A prefix and middleware for the routes that are registered before byte `end`."""

    start: int
    end: int
    router: str | None
    """None for any router, inside the function of a group."""
    prefix: str
    guards: list[str]


class Registrations:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._sources: dict[str, Node] = {}
        self._layers: list[_Layer] = []
        self.inline: dict[int, Handler] = {}
        """By the byte at which a function literal starts."""

    def assigned(self, target: Node | None, value: Node | None) -> None:
        """Note where a variable, or each variable of a loop, gets its value."""
        if target and value and (value.type in _VALUES or value.type in _TABLES or value.type in _STRINGS):
            for name in [target] if target.type in _NAMES else children(target, "identifier"):
                self._sources[text(name)] = value

    def use(self, router: str, guard: str, prefix: str = "") -> None:
        self._layers = [layer for layer in self._layers[-MAX_ROWS:] if layer.end >= self._reader.outline.start_byte]
        self._layers.append(_Layer(0, self._reader.end, router, prefix, [guard]))

    def call(self, node: Node, name: str) -> None:
        """Look at a call of something named `name`, which is empty if that is computed."""
        if not _may_register(name):
            return
        given = children(node.child_by_field_name("arguments"))
        if not any(argument.type in _VALUES or argument.type in _PAIRS for argument in given):
            return
        router = _receiver(node)
        is_chained = router is not None and router.type in _CALLS
        if len(given) == 1 and not (is_chained or name in _USES or name in _GROUPS or _takes_one(name)):
            return  # most calls of `get` or `add` end here
        path = next(filter(None, map(self._path, given[:3])), "")
        values = [part for argument in given if not self._path(argument) for part in _handlers_in(argument)]
        if name in _USES:
            self._use(node, router, path, values)
        elif name in _GROUPS and name != "route" and (body := next((v for v in values if v.type in _LAMBDAS), None)):
            guards = _spelled([value for value in values if value != body])
            self._layers.append(_Layer(body.start_byte, body.end_byte, None, path, guards))
        elif values and _VERB.fullmatch(name) and not path and _ONE_PATH.match(text(router)[:200]):
            self._register(node, name, "route", "", given, values)
        elif values and (kind := self._kind(name, text(router)[-40:], path, given)):
            first = given[len(given) > 1 and bool(_VERB.fullmatch(text(given[0]).strip("'\"")))]
            is_computed = not path and len(values) > 1 and first == values[0] and name != "add_resource"
            if kind == "route" and given[0] == values[-1] and name not in ("add_resource", "add_view"):
                return  # a handler follows its path
            path, values = (f"<{text(first)[:60]}>", values[1:]) if is_computed else (path, values)
            self._register(node, name, kind, path, given, values)

    def row(self, node: Node) -> None:
        """Look at a tuple, pair or record that may hold a path and its handler."""
        if self._reader.source.find(b"/", node.start_byte, min(node.end_byte, node.start_byte + 1_000)) < 0:
            return
        parts = children(node)[:12]
        keyed = {text(child(part)).strip("'\"").lower(): children(part)[-1] for part in parts if part.type in _PAIRS}
        named = next((keyed[key] for key in ("path", "url", "pattern", "route") if key in keyed), None)
        path = self._path(named) if named else next(filter(None, map(self._path, parts[:3])), "") * (not keyed)
        if path:
            handlers = [value for key, value in keyed.items() if _HANDLER_KEY.fullmatch(key) and key != "prehandler"]
            handlers += [part for part in parts if part.type == "method_definition" and text(child(part)) == "handler"]
            guards = _spelled([value for key, value in keyed.items() if _GUARD_KEY.fullmatch(key)])
            route = quoted(f"{text(keyed.get('method')).strip(chr(34) + chr(39))} {path}")
            for handler in handlers[-1:] if keyed else [p for p in map(_bare, parts[1:]) if p.type in _VALUES][:1]:
                self._hand_over(node, handler, Handler(route, f"route {route}", guards))

    def around(self, node: Node, router: Node | None) -> tuple[str, list[str]]:
        """The prefix and the middleware that a route gets from its router and from the groups that it stands in."""
        prefix, guards, names = "", list[str](), set[str | None]([None])
        for _ in range(2 * MAX_STEPS):
            if router and router.type in _CALLS:
                given = children(router.child_by_field_name("arguments"))
                name = _name_of(router)
                if name in _GROUPS or name.endswith(("Router", "Blueprint")):
                    prefix = next(filter(None, map(self._path, given)), "").rstrip("/") * (prefix != "/") + prefix
                    prefix = prefix or "/" * any(map(self._path, given))
                    others = [part for part in given if part.type in _VALUES and not self._path(part)]
                    guards = _spelled(others * (name in _GROUPS)) + _options(given) + guards
                router = _receiver(router)
            elif router and text(router) not in names:
                names.add(text(router))
                router = self._sources.get(text(router))
        layers = [one for one in self._layers if one.start <= node.start_byte < one.end and one.router in names]
        prefix = "".join(layer.prefix for layer in layers if layer.router is None) + prefix
        applying = (one for one in layers if one.router is None or self._is_under(node, prefix, one.prefix))
        return prefix, [guard for layer in applying for guard in layer.guards][:MAX_MIDDLEWARE] + guards

    def _is_under(self, node: Node, prefix: str, mount: str) -> bool:
        own = next(filter(None, map(self._path, children(node.child_by_field_name("arguments"))[:2])), "")
        return (prefix + own).startswith(mount.rstrip("*"))

    def _kind(self, name: str, router: str, path: str, given: Sequence[Node]) -> str:
        is_named = len(given) > 1 and given[0].type not in _LAMBDAS
        if _SERVICES.fullmatch(name):
            return facts.SERVICE
        if _SERVERS.fullmatch(name):
            return "request handler"
        if not name or _VERB.fullmatch(name):
            is_route = (name and path and not _CLIENT.search(router)) or (_ROUTER.search(router) and name != "del")
            return (
                "route"
                if is_named and (is_route or (given[0].type in _STRINGS and len(router) == 1 and router.isalpha()))
                else ""
            )
        if is_named and (_REGISTERS.fullmatch(name) or (name in _URLS and not router)):
            return "route"
        if (path and _TAKES_PATH.fullmatch(name)) or (
            is_named and name in ("register", "route") and _ROUTER.search(router)
        ):
            return "route"
        listens = name in _LISTENS and _CHANNEL.search(router) and not _LIFECYCLE.fullmatch(text(given[0]))
        return "consumer" if is_named and (listens or _CONSUMES.fullmatch(name)) else ""

    def _use(self, node: Node, router: Node | None, path: str, values: Sequence[Node]) -> None:
        """`app.use("/admin", guard, routes)`. The last may be a guard, a handler, or the router of another file."""
        last = values[-1] if values else None
        is_mounted = last and (last.type in _NAMES or text(last).startswith("require("))
        if last and is_mounted:
            guards = self.around(node, router)[1] + _spelled(values[:-1])
            self._reader.route(node, facts.mounted(self._reader.expression(last)), "", guards)
        if path and last and (last.type in _LAMBDAS or last.type in _CALLS) and not is_mounted and len(values) == 1:
            self._hand_over(node, last, Handler(f"USE {path}", f"route USE {path}", []))
        elif path and last and len(values) > 1:
            self._hand_over(node, last, Handler(f"USE {path}", f"route USE {path}", _spelled(values[:-1])))
        for guard in _spelled(values):
            self.use(text(router), guard, path)

    def _register(
        self, node: Node, name: str, kind: str, path: str, given: Sequence[Node], values: Sequence[Node]
    ) -> None:
        prefix, guards = self.around(node, _receiver(node)) if kind == "route" else ("", [])
        # Python's options follow the handler. Elsewhere, middleware goes before it.
        is_first = node.type == "call" or kind == "consumer"
        handler = values[0] if is_first and kind != "request handler" else values[-1]
        guards += _options(given) + ([] if is_first or kind != "route" else _spelled(values[:-1]))
        strings = [text(argument).lstrip("rf")[1:-1] for argument in given[:2] if argument.type in _STRINGS]
        verbs = [word for word in (name.removeprefix("add_"), *strings[:1]) if _VERB.fullmatch(word)]
        label = quoted(f"{''.join(verbs[:1]).upper()} {prefix}{path or ''.join(strings[:1])}") or name
        why = f"{kind} {label}" if kind in ("route", "consumer") else kind
        self._hand_over(node, handler, Handler(label, why, guards))

    def _hand_over(self, node: Node, value: Node, handler: Handler, steps: int = MAX_STEPS) -> None:
        """Follow variables and tables to each handler, and then look inside its wrappers."""
        value = _bare(value)
        source = self._sources.get(text(value)) if value.type in _NAMES else None
        if value.type in _ELEMENTS:
            source = child(value)
        elif value.type in _CALLS and _name_of(value) in ("items", "values", "entries", "get"):
            is_static = text(_receiver(value)) == "Object"
            source = child(value.child_by_field_name("arguments")) if is_static else _receiver(value)
        elif value.type in _MEMBERS and not source and (table := self._sources.get(text(child(value)))):
            source = table if table.type in _TABLES or (table.type in _NAMES and table != value) else None
        rows = value.child_by_field_name("body") if value.type == "composite_literal" else value
        is_table = rows and rows.type in _TABLES and (rows == value or text(value).startswith(("[", "map")))
        if source and steps and source.type not in _LAMBDAS:
            self._hand_over(node, source, handler, steps - 1)
        elif is_table and steps:
            for part in children(rows)[:MAX_ROWS]:
                path = self._path(child(part)) if part.type in _PAIRS or part.type == "tuple" else ""
                own = handler._replace(name=path, entry=f"route {path}") if path else handler
                self._hand_over(node, children(part)[-1] if part.type in _PAIRS else part, own, steps - 1)
        elif value.type in _VALUES or value.type == "method_definition":
            self._unwrap(node, value, handler)

    def _unwrap(self, node: Node, value: Node, handler: Handler) -> None:
        express = self._reader.expression
        named: list[Expression] = []
        factories: list[Expression] = []
        wrappers: list[str] = []
        pending = [value]
        for part in pending:
            if part.type in _LAMBDAS or part.type == "method_definition":
                self.inline[part.start_byte] = handler._replace(guards=handler.guards + wrappers)
                self._reader.route(node, facts.opened_at(part.start_byte), handler.entry)
                return
            if part.type in _NAMES:
                named.append(express(part))
            elif part.type == "lambda":
                called = children(part, "call")
                named += [express(call.child_by_field_name("function")) for call in called]
            elif part.type in _CALLS and len(pending) < 4 * MAX_STEPS:
                function = part.child_by_field_name("function")
                inner = [v for a in children(part.child_by_field_name("arguments")) for v in _handlers_in(a)]
                if _name_of(part) in ("as_view", "as_asgi", "bind"):
                    inner = [receiver] if (receiver := _receiver(part)) else []
                pending += inner[:1] if _name_of(part).startswith("partial") else inner
                factories.insert(0, express(function))
                wrappers += [quoted(text(function))] * bool(function and inner and not _PLUMBING.search(text(function)))
        found = facts.handler(tuple(named), express(value), tuple(factories))
        self._reader.route(node, found, handler.entry, handler.guards + wrappers)

    def _path(self, node: Node | None) -> str:
        """The URL path that a string, a sum of strings or a variable spells, or nothing."""
        node = node and _bare(node)
        if node and node.type == "keyword_argument":
            node = children(node)[-1] if re.fullmatch(r"path|rule|(url_)?prefix", text(child(node))) else None
        if node and node.type == "identifier":
            node = self._sources.get(text(node))
        if node and node.type in _STRINGS:
            return found[1][:-1][:200] if (found := _PATH.match(text(node)[:200])) else ""
        is_sum = node and node.type in _JOINS and node.end_byte - node.start_byte < 200
        return quoted(text(node)) if is_sum and re.search(r"""["'`]/""", text(node)) else ""


@cache
def _may_register(name: str) -> bool:
    patterns = _VERB, _REGISTERS, _TAKES_PATH, _SERVICES, _SERVERS, _CONSUMES
    known = not name or name in _URLS | _LISTENS | _GROUPS | _USES
    return known or (len(name) < 80 and any(pattern.fullmatch(name) for pattern in patterns))


def _takes_one(name: str) -> bool:
    return bool(_SERVERS.fullmatch(name) or _SERVICES.fullmatch(name))


def _function(call: Node) -> Node:
    return call.child_by_field_name("function") or call.child_by_field_name("constructor") or call


def _receiver(call: Node) -> Node | None:
    function = _function(call)
    return child(function) if function.type in _MEMBERS | _ELEMENTS else None


def _name_of(call: Node) -> str:
    function = _function(call)
    return text(children(function)[-1] if function.type in _MEMBERS else function)[:80]


def _bare(node: Node) -> Node:
    while node.type in ("literal_element", "parenthesized_expression", "expression_list", "as_expression"):
        if not (inner := child(node)):
            break
        node = inner
    return node


def _handlers_in(argument: Node) -> Iterator[Node]:
    """What in an argument may be a handler or middleware."""
    if argument.type == "keyword_argument":
        yield from children(argument)[-1:] * bool(_HANDLER_KEY.fullmatch(text(child(argument))))
    elif argument.type == "array":
        yield from (part for part in children(argument) if part.type in _VALUES)
    elif (argument := _bare(argument)).type in _VALUES and text(argument) not in ("self", "nil", "undefined"):
        yield argument


def _spelled(guards: Sequence[Node]) -> list[str]:
    return [quoted(text(guard)) for guard in guards if guard.type not in _LAMBDAS]


def _options(given: Sequence[Node]) -> list[str]:
    keywords = (argument for argument in given if argument.type == "keyword_argument")
    return _spelled([keyword for keyword in keywords if _GUARD_KEY.fullmatch(text(child(keyword)))])
