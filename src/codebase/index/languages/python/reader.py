"""Python: reading a file."""

import re

from tree_sitter import Node

from ... import facts
from ...facts import Expression
from ...reader import HTTP_VERBS, Reader, child, children, quoted, text
from ..registrations import Registrations

_ENTRY_DECORATOR = re.compile(
    rf"@(?:[\w.]+\.(?:(?:{HTTP_VERBS})\(\s*(?:\w*['\"]|\)|path=|rule=|[\w.]+(?: \+|, ))"
    r"|(?:task|command|tool|middleware|before_request|errorhandler|on_event|on|event|agent|actor|api|rpc|method"
    r"|field|mutation|subscription|subscriber?|consumer|listener|websocket|whitelist|\w*handler)(?![\w.]))"
    r"|(?:[\w.]*(?:route|endpoint)|(?:\w+\.)*(?:api_view|action|view_config|shared_task|expose|rpc|rpc_method))\b"
    r"|[\w.]+\(\s*[rf]?['\"]/)"
)
_ROUTE = re.compile(rf"@[\w.]+\.(?:route|{HTTP_VERBS})\(")
_MIDDLEWARE = re.compile(r"@([\w.]+)\.(?:before_request|middleware)\b")
_UNBOUND_METHOD = re.compile(r"(\w+\.)*[A-Z]\w*\.\w+$")
_SEQUENCES = frozenset(
    "list set frozenset deque sequence mutablesequence iterable iterator generator collection abstractset "  # noqa: SIM905
    "asynciterable asynciterator asyncgenerator".split()
)
_MAPS = frozenset({"dict", "defaultdict", "ordereddict", "mapping", "mutablemapping"})
_WRAPPERS = frozenset({"optional", "union", "final", "classvar", "annotated", "awaitable", "required", "notrequired"})
_COPIES = ("deepcopy", facts.member("copy", "copy"), facts.member("copy", "deepcopy"), facts.member("weakref", "proxy"))
_SPECIAL = {"__init__": "constructor", "__call__": facts.INVOKED}


class PythonReader(Reader):
    def begin(self, root: Node) -> None:
        self._instances: dict[tuple[int, str], int] = {}
        """For a method and its name for `self`, the class."""
        self._registrations = Registrations(self)

    def translate(self, node: Node) -> Expression:
        match node.type:
            case "attribute":
                return self.selection(node, "object", "attribute")
            case "call":
                return self._result(node)
            case "string" | "concatenated_string" | "integer" | "float":
                return facts.builtin()
            case "subscript":
                value = self.field(node, "value")
                sliced = (index := node.child_by_field_name("subscript")) and index.type == "slice"
                return value if sliced else facts.element(value)
            case "await" | "parenthesized_expression":
                return self.expression(child(node))
            case "boolean_operator":
                return facts.either(self.field(node, "left"), self.field(node, "right"))
            case "conditional_expression":
                return facts.either(*map(self.expression, children(node)[::2]))
            case "assignment":
                return self.field(node, "right")
            case "expression_list" | "tuple":
                return facts.several(*map(self.expression, children(node)[:4]))
            case "list" | "set" | "list_comprehension" | "set_comprehension":
                return facts.container(self.expression(child(node)))
            case "dictionary" | "dictionary_comprehension":
                return facts.container(None, facts.builtin())
        return None

    def _result(self, call: Node) -> Expression:
        callee = self.field(call, "function")
        if callee == "super":
            return self.base()
        if facts.last_name(callee) == "cast":
            return self._annotation(child(call.child_by_field_name("arguments")))
        if callee in _COPIES:
            return self.expression(child(call.child_by_field_name("arguments")))
        if callee in ("reversed", "sorted", "list", "tuple", "set", "iter"):
            return facts.container(facts.each(self.expression(child(call.child_by_field_name("arguments")))))
        return facts.result(callee)

    def _annotation(self, node: Node | None, depth: int = 0) -> Expression:
        if node is None or depth > 8:
            return None
        match node.type:
            case "type" | "parenthesized_expression":
                return self._annotation(child(node), depth + 1)
            case "binary_operator" | "union_type":
                return facts.either(*(self._annotation(part, depth + 1) for part in children(node)))
            case "string":
                names = re.findall(r"[\w.]+", text(node))
                return facts.instance(self.dotted(names[0].split("."))) if names else None
            case "subscript" | "generic_type" if len(parts := children(node)) > 1:
                arguments = children(parts[1]) if node.type == "generic_type" else parts[1:]
                return self._generic(parts[0], arguments, depth + 1) if arguments else None
        name = text(node).rpartition(".")[2]
        return self.this() if name == "Self" else None if name in ("Any", "object") else self.typed(node)

    def _generic(self, generic: Node, arguments: list[Node], depth: int) -> Expression:
        name = text(generic).rpartition(".")[2].lower()
        types = [self._annotation(argument, depth) for argument in arguments]
        if name in _WRAPPERS:
            return facts.either(*types) if name == "union" else types[0]
        if name in _SEQUENCES or (name == "tuple" and text(arguments[-1]) == "..."):
            return facts.container(types[0])
        if name in _MAPS:
            return facts.container(types[-1], types[0] or facts.builtin())
        if name == "type":
            return types[0][1] if isinstance(types[0], tuple) and types[0][0] == "instance" else None
        if name == "callable":
            return facts.function_type((), types[-1])
        return facts.several(*types) if name == "tuple" else self.typed(generic)

    def on_class(self, node: Node) -> None:
        bases = [
            self.field(base, "value") if base.type == "subscript" else self.expression(base)
            for base in children(node.child_by_field_name("superclasses"))
        ]
        first, guards = _decorators(node)
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        self.open(node, "class", name, body=body, first=first, guards=guards, bases=bases)
        self.bind(text(name), self.scope, at=node.end_byte, into=self.outline.parent)

    def on_function(self, node: Node) -> None:
        first, guards = _decorators(node)
        name_node, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        name = text(name_node)
        owner = self.scope if self.outline.kind == "class" else None
        kind = "constructor" if name == "__init__" else "function"
        entry = self._entry(name, guards)
        in_force = self._routed(first, entry, name) + _in_force(guards) if entry else guards
        self.open(node, kind, name_node, body=body, first=first, guards=in_force, entry=entry)
        marks = {guard.rpartition(".")[2].lstrip("@") for guard in guards}
        if not marks & {"setter", "deleter", "overload"}:
            self.define(getter=any(mark.endswith("property") for mark in marks))
            if name in _SPECIAL:
                self.define(_SPECIAL[name])
        self._parameters(node, None if "staticmethod" in marks else owner, "classmethod" in marks or name == "__new__")
        self.returns(self._annotation(node.child_by_field_name("return_type")))

    def _routed(self, decorated: Node | None, entry: str, name: str) -> list[str]:
        """The middleware of the router whose decorator makes an entry point. The function may be some itself."""
        if middleware := _MIDDLEWARE.match(entry):
            self._registrations.use(middleware[1], name)
            return []
        for call in filter(None, (child(decorator, "call") for decorator in children(decorated, "decorator"))):
            if entry == f"@{quoted(text(call))}":
                return self._registrations.around(call, child(call.child_by_field_name("function")))[1]
        return []

    def _entry(self, name: str, guards: list[str]) -> str:
        for guard in guards:
            if _ENTRY_DECORATOR.match(guard) and not guard.startswith(("@mock.", "@unittest.", "@pytest.", "@patch")):
                return guard
        return name if self.outline.kind == "module" and name in ("main", "lambda_handler") else ""

    def _parameters(self, function: Node, owner: int | None = None, of_class: bool = False) -> None:
        first = 0 if owner is None else -1
        for position, node in enumerate(children(function.child_by_field_name("parameters")), first):
            name, value = node, None
            if node.type != "identifier":
                name = node.child_by_field_name("name") or child(node) or node
                value = self._annotation(node.child_by_field_name("type")) if name.type == "identifier" else None
            if owner is not None:
                self._instances[self.scope, text(name)] = owner
                value, owner = owner if of_class else facts.instance(owner), None
            spelled = text(name).lstrip("*")
            if value is None:
                self.bind(spelled, facts.passed(position, spelled), at=function.start_byte + 1)
            else:
                self.declare(spelled, value, at=function.start_byte + 1)

    def on_lambda(self, node: Node) -> None:
        self.open(node, "lambda")
        self._parameters(node)

    def on_call(self, node: Node) -> None:
        function = node.child_by_field_name("function")
        callee = self.expression(function)
        given = children(node.child_by_field_name("arguments"))
        passed: list[Expression] = []
        for argument in given:
            value = argument.child_by_field_name("value") if argument.type == "keyword_argument" else argument
            if value is None or value.type not in ("identifier", "attribute", "call"):
                passed.append(None)
            else:
                known = self.expression(value)
                passed.append(known if value is argument else facts.keyword(text(argument.child(0)), known))
        if passed and passed[0] == "self" and _UNBOUND_METHOD.match(text(function)):
            del passed[0]
        self.call(function or node, callee, tuple(passed) if any(passed) else ())
        self._registrations.call(node, facts.last_name(callee))

    def on_row(self, node: Node) -> None:
        self._registrations.row(node)

    def on_decorator(self, node: Node) -> None:
        if (applied := child(node)) and applied.type != "call":
            self.call(applied, self.expression(applied), kind="modifier")

    def on_assignment(self, node: Node) -> None:
        target = node.child_by_field_name("left") or node.child_by_field_name("name")
        self._registrations.assigned(target, node.child(node.child_count - 1))
        if declared := self._annotation(node.child_by_field_name("type")):
            self._store(target, declared, node.end_byte, declared=True)
        else:
            self._store(target, self.expression(node.child(node.child_count - 1)), node.end_byte)

    def on_loop(self, node: Node) -> None:
        source = node.child_by_field_name("right")
        self._registrations.assigned(node.child_by_field_name("left"), source)
        # A comprehension uses its variable before the clause that binds it.
        comprehension = node.parent if node.type == "for_in_clause" else None
        at = comprehension.start_byte if comprehension else (source or node).end_byte
        self._store(node.child_by_field_name("left"), facts.each(self.expression(source)), at)

    def on_comprehension(self, node: Node) -> None:
        for clause in children(node, "for_in_clause"):
            self._registrations.assigned(clause.child_by_field_name("left"), clause.child_by_field_name("right"))

    def on_alias(self, node: Node) -> None:
        value = self.expression(child(node))
        if node.parent and node.parent.type == "except_clause":
            value = facts.instance(value)
        else:
            value = facts.either(facts.result(facts.member(value, "__enter__")), value)
        self._store(child(node.child_by_field_name("alias")), value, node.end_byte)

    def _store(self, target: Node | None, value: Expression, at: int, *, declared: bool = False) -> None:
        store = self.declare if declared else self.assign
        if target is None:
            return
        if target.type == "identifier":
            store(text(target), value, at=at)
        elif target.type == "attribute":
            owner = self._instances.get((self.scope, text(target.child_by_field_name("object"))))
            if owner is not None:
                store(text(target.child_by_field_name("attribute")), value, at=at, into=owner)
        elif target.type in ("pattern_list", "tuple_pattern", "list_pattern"):
            for position, part in enumerate(children(target)):
                self._store(part, facts.item(value, position), at)

    def on_import(self, node: Node) -> None:
        for name, alias in _imported_names(node):
            module, top = self.imported(name), name.partition(".")[0]
            self.bind(alias or top, module if alias else self.imported(top))

    def on_import_from(self, node: Node) -> None:
        specifier = text(node.child_by_field_name("module_name"))
        module = self.imported(specifier)
        for name, alias in _imported_names(node):
            self.imported(f"{specifier}:{name}")
            self.bind(alias or name, facts.member(module, name))
        if child(node, "wildcard_import"):
            self.outline.wildcards.append(module)


def _in_force(decorators: list[str]) -> list[str]:
    """A router keeps the function as it is at the route's decorator, so what is written above that wraps nothing."""
    last = max(
        (n for n, each in enumerate(decorators) if _ROUTE.match(each) and _ENTRY_DECORATOR.match(each)), default=0
    )
    return [each for n, each in enumerate(decorators) if n >= last or _ROUTE.match(each)]


def _decorators(definition: Node) -> tuple[Node | None, list[str]]:
    outer = definition.parent
    if outer is None or outer.type != "decorated_definition":
        return None, []
    return outer, ["@" + quoted(text(child(decorator))) for decorator in children(outer, "decorator")]


def _imported_names(statement: Node) -> list[tuple[str, str]]:
    return [
        (text(node.child_by_field_name("name") or node), text(node.child_by_field_name("alias")))
        for node in statement.children_by_field_name("name")
    ]
