"""Ruby: reading a file."""

import re

from tree_sitter import Node

from ... import facts
from ...definitions import FUNCTIONS
from ...facts import Expression
from ...reader import HTTP_VERBS, MAX_DEPTH, TYPES, Reader, child, children, quoted, text
from .filters import FILTER
from .resolver import EXTENDED, singleton

_VERB = re.compile(HTTP_VERBS)
_VISIBILITIES = ("private", "protected", "public")
_CLASS = frozenset({"class"})


class RubyReader(Reader):
    names = frozenset()

    def begin(self, root: Node) -> None:
        self.namespace(root, [])
        self._spoken_for: set[int] = set()
        """The identifiers that are not calls of a method with no receiver and no arguments."""
        self._visibility: dict[int, str] = {}
        self._singletons: set[int] = set()
        """The scopes in which `self` is the class."""
        self._endings: set[int] = set()
        self._setters: set[int] = set()
        self._takers: dict[int, Expression] = {}
        self._routed: dict[int, str] = {}

    def _self(self) -> Expression:
        owner, method = self.around(TYPES), self.around(FUNCTIONS | _CLASS)
        if owner is None:
            return facts.GLOBAL
        return owner if method == owner or method in self._singletons else facts.instance(owner)

    def _local(self, name: str) -> int | None:
        """The scope that has the variable so far."""
        scope = self.scope
        while f"%{name}" not in self.outlines[scope].names:
            if self.outlines[scope].kind != "lambda":
                return 0 if scope == 1 and f"%{name}" in self.outlines[0].names else None
            scope = self.outlines[scope].parent
        return scope

    def _set(self, name: Node | None, value: Expression, at: int, scope: int | None = None) -> None:
        if name and name.type == "identifier":
            self._spoken_for.add(name.id)
            scope = self.scope if scope is None else scope
            self.bind(f"%{text(name)}", value, at=at, into=0 if scope == 1 else scope)

    def translate(self, node: Node) -> Expression:
        match node.type:
            case "identifier":
                is_local = self._local(text(node)) is not None
                return f"%{text(node)}" if is_local else self._result(self._self(), text(node))
            case "self":
                return self._self()
            case "instance_variable":
                return facts.member(self._self(), text(node))
            case "constant" | "scope_resolution":
                path = text(node)[:400]
                return ("constant", self._keys(path), self.dotted(path.removeprefix("::").split("::")))
            case "call":
                return self._result(self._receiver(node), text(node.child_by_field_name("method")))
            case "parenthesized_statements" | "body_statement" | "argument_list" | "begin" | "then" | "else":
                return self.expression(children(node)[-1] if children(node) else None)
            case "assignment" | "operator_assignment":
                return self.field(node, "right")
            case "binary" if text(node.child_by_field_name("operator")) in ("||", "or"):
                return facts.either(self.field(node, "left"), self.field(node, "right"))
            case "element_reference":
                return facts.element(self.field(node, "object"))
            case "array":
                return facts.container(self.expression(child(node)))
            case "string" | "integer" | "float" | "simple_symbol" | "regex":
                return facts.builtin()
        return None

    def _keys(self, constant: str) -> tuple[str, ...]:
        """The `shared` keys that a class of that name may have, nearest first."""
        keys, scope = [], -1 if constant.startswith("::") else self.scope
        while scope > 1:
            keys += [key] if (key := self.outlines[scope].shared) else []
            scope = self.outlines[scope].parent
        return tuple(f"{key}.{constant.removeprefix('::').replace('::', '.')}" for key in [*keys[:MAX_DEPTH], ""])

    def _receiver(self, call: Node) -> Expression:
        receiver = call.child_by_field_name("receiver")
        return self.expression(receiver) if receiver else self._self()

    def _result(self, receiver: Expression, name: str) -> Expression:
        return facts.result(facts.member(receiver, name))

    def on_class(self, node: Node) -> None:
        name, base = node.child_by_field_name("name") or node, child(node.child_by_field_name("superclass"))
        path = text(name)[:400]
        holder = self.outlines[self.around(_CLASS) or 1]
        key = ("" if path.startswith("::") else holder.shared or "") + "." + path.removeprefix("::").replace("::", ".")
        inherited = self.expression(base)
        if isinstance(inherited, tuple) and inherited[0] == "constant":
            inherited = ("constant", tuple(other for other in inherited[1] if other != key), None)
        outer, _, label = path.rpartition("::")
        if outer:
            self.open(node, "block", outer.replace("::", "."), signature="")
        signature = f"{node.type} {path}" + (f" < {text(base)}" if base else "")
        self.open(node, "class", label, signature=signature, guards=_filters(node), bases=[inherited], shared=key)
        if not outer:
            self.define()

    def on_singleton(self, node: Node) -> None:
        self._singletons.add(self.open(node, "block"))

    def on_method(self, node: Node) -> None:
        name, outer, owner = node.child_by_field_name("name") or node, self.scope, self.around(_CLASS)
        self._spoken_for.update(part.id for part in (name, *children(name)))
        if (target := node.child_by_field_name("object")) and target.type != "self":
            # `def Other.name` is no method of the class around it.
            extended = self.expression(target) if target.type != "identifier" else None
            owner = self.open(node, "extension", text(target), owner=extended, signature="")
        is_singleton = node.type == "singleton_method" or outer in self._singletons
        wrapper = node.parent.parent if node.parent and node.parent.type == "argument_list" else None
        visibility = text(wrapper.child_by_field_name("method")) if wrapper else self._visibility.get(outer, "")
        kind = "function" if owner is None else "constructor" if text(name) == "initialize" else "method"
        last = node.child_by_field_name("parameters") or name
        self.open(
            node,
            kind,
            name,
            signature=self.source[node.start_byte : last.end_byte].decode(),
            visibility=visibility if visibility in _VISIBILITIES and node.type == "method" else "",
        )
        if is_singleton and owner is not None:
            self._singletons.add(self.scope)
        self.bind(singleton(text(name)) if self.scope in self._singletons else text(name), self.scope, into=owner or 1)
        if kind == "constructor":
            self.bind("constructor", self.scope, into=owner)
        self._parameters(node, None)
        if body := node.child_by_field_name("body"):
            statements = [part for part in children(body) if part.type not in ("rescue", "ensure")]
            self._endings.add(statements[-1].id if statements and body.type == "body_statement" else body.id)

    def _parameters(self, node: Node, taker: Expression) -> None:
        for position, parameter in enumerate(children(node.child_by_field_name("parameters"))):
            names = children(parameter) if parameter.type == "destructured_parameter" else [parameter]
            for name in names:
                value = facts.supplied(taker, 0, position) if name is parameter else None
                self._set(name.child_by_field_name("name") or name, value, node.start_byte + 1)

    def on_block(self, node: Node) -> None:
        route, taker = self._routed.pop(node.id, ""), self._takers.pop(node.id, None)
        if route:
            self.open(node, "function", route, entry=f"route {route}", signature=route)
        else:
            self.open(node, "lambda")
            if facts.last_name(taker) == "class_methods":
                self._singletons.add(self.scope)
        self._parameters(node, taker)

    def on_assignment(self, node: Node) -> None:
        left, value = node.child_by_field_name("left") or node, self.field(node, "right")
        owner = self.around(_CLASS)
        if left.type == "instance_variable" and owner is not None:
            self.bind(text(left), value, at=node.end_byte, into=owner)
        elif left.type == "constant":
            self.bind(text(left), value, into=owner or 1)
        elif left.type == "call":
            self._setters.add(left.id)
        for name in children(left) if left.type == "left_assignment_list" else [left]:
            self._set(name, value if name is left else None, node.end_byte, self._local(text(name)))
        self._end(node)

    def on_variable(self, node: Node) -> None:
        rescued = child(node.parent.child_by_field_name("exceptions")) if node.parent else None
        value = facts.each(self.expression(child(node.child_by_field_name("value")))) or self.typed(rescued)
        self._set(child(node), value, node.start_byte + 1)

    def _end(self, node: Node) -> None:
        """A method returns its last expression."""
        if node.id in self._endings:
            self.returned(node)

    on_value = _end

    def on_alias(self, node: Node) -> None:
        self._spoken_for.update(part.id for part in children(node))
        self._alias(children(node))

    def _alias(self, names: list[Node]) -> None:
        if len(names) == 2 and self.outline.kind == "class":
            self.bind(_symbol(names[0]), facts.member(self.this(), _symbol(names[1])))

    def on_name(self, node: Node) -> None:
        name = text(node)
        if node.id in self._spoken_for:
            return
        if name in _VISIBILITIES:
            self._visibility[self.scope] = name
        elif self._local(name) is None:
            self.call(node, facts.member(self._self(), name))
        self._end(node)

    def on_super(self, node: Node) -> None:
        method, owner = self.around(FUNCTIONS), self.around(_CLASS)
        if method is not None and owner is not None:
            name = self.outlines[method].name
            self.call(
                node, facts.member(facts.inherited(owner), singleton(name) if method in self._singletons else name)
            )

    def on_call(self, node: Node) -> None:
        method = node.child_by_field_name("method")
        if method is None or method.type == "super":
            return
        self._spoken_for.add(method.id)
        name, receiver = text(method) + "=" * (node.id in self._setters), self._receiver(node)
        arguments = children(node.child_by_field_name("arguments"))
        if name in ("send", "public_send", "try") and arguments and arguments[0].type == "simple_symbol":
            name = _symbol(arguments[0])
        self.call(method, facts.member(receiver, name))
        self._end(node)
        for passed in (child(argument, "simple_symbol") for argument in arguments if argument.type == "block_argument"):
            if passed:
                self.call(passed, facts.member(facts.supplied(facts.member(receiver, name), 0, 0), _symbol(passed)))
        block = node.child_by_field_name("block")
        if block:
            self._takers[block.id] = facts.member(receiver, name)
        if node.child_by_field_name("receiver") or not arguments:
            return
        if name in ("require", "require_relative") and arguments[0].type == "string":
            self.imported(("./" if name == "require_relative" else "") + _symbol(arguments[0]))
        elif self.around(FUNCTIONS | _CLASS) == self.around(_CLASS):
            if block and _VERB.fullmatch(name) and arguments[0].type in ("string", "regex", "simple_symbol"):
                self._routed[block.id] = quoted(f"{name.upper()} {_symbol(arguments[0])}")
            elif (owner := self.around(_CLASS)) is not None:
                self._macro(node, owner, name, arguments)

    def _macro(self, call: Node, owner: int, name: str, arguments: list[Node]) -> None:
        """A call in the body of a class."""
        symbols = [argument for argument in arguments if argument.type == "simple_symbol"]
        if name in ("include", "prepend"):
            self.outlines[owner].bases[:0] = map(self.expression, arguments)
        elif name == "extend":
            for argument in arguments:
                self.bind(EXTENDED, self.expression(argument), into=owner)
        elif name == "alias_method":
            self._alias(symbols)
        elif name in ("attr_reader", "attr_accessor"):
            for label in map(_symbol, symbols):
                self.bind(label, facts.function_type((), facts.member(facts.instance(owner), f"@{label}")), into=owner)
        elif name in ("belongs_to", "has_one", "has_many") and symbols:
            self._association(owner, _symbol(symbols[0]), " ".join(map(text, arguments)), many=name == "has_many")
        elif name == "scope" and symbols:
            label = _symbol(symbols[0])
            self._singletons.add(self.open(call, "method", label, signature=f"scope :{label}"))
            self.bind(singleton(label), self.scope, into=owner)
        elif name in _VISIBILITIES:
            for _, scope, _ in (found for s in symbols for found in self.outlines[owner].names.get(_symbol(s), ())):
                if isinstance(scope, int):
                    self.outlines[scope] = self.outlines[scope]._replace(visibility=name)
        else:
            conditions = [
                pair.child_by_field_name("value")
                for pair in arguments
                if text(pair.child_by_field_name("key")).strip(":") in ("if", "unless", "with")
            ]
            for symbol in symbols + [value for value in conditions if value and value.type == "simple_symbol"]:
                self.call(symbol, facts.member(facts.instance(owner), _symbol(symbol)), kind="reference")

    def _association(self, owner: int, name: str, options: str, *, many: bool) -> None:
        named = re.search(r"""class_name\W+([\w:]+)""", options)
        singular = re.sub(r"s$", "", re.sub(r"ies$", "y", name)) if many else name
        model = named[1] if named else singular.title().replace("_", "")
        value = facts.instance(("constant", self._keys(model), None))
        self.bind(name, facts.function_type((), facts.container(value) if many else value), into=owner)


def _filters(holder: Node) -> list[str]:
    """Those in the body of a class, or in the `included` block of a concern."""
    calls = children(holder.child_by_field_name("body"), "call")
    for block in [call.child_by_field_name("block") for call in calls if text(child(call)) == "included"]:
        calls += children(block and block.child_by_field_name("body"), "call")
    calls += children(holder.child_by_field_name("body"), "identifier")
    return [quoted(text(call)) for call in calls if FILTER.match(text(child(call) or call))]


def _symbol(node: Node) -> str:
    return text(node).strip(":'\"")
