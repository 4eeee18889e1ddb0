"""JavaScript and TypeScript, with JSX."""

import re

from tree_sitter import Node

from ... import facts
from ...definitions import FUNCTIONS
from ...facts import Expression
from ...reader import HTTP_VERBS, TYPES, child, children, quoted, text
from ..registrations import Registrations
from .expressions import FUNCTION_LITERALS, Expressions
from .procedures import KINDS, procedure
from .resolver import EXPORT, WHOLE

_VERBS = (*HTTP_VERBS.split("|"), "all")
_ENTRY_DECORATOR = re.compile(
    rf"@({'|'.join(_VERBS)}|mutation|query|subscription|resolvefield|subscribemessage|(message|event)pattern"
    r"|grpc(stream)?method|process|sse|http(get|post|put|patch|delete))\(",
    re.IGNORECASE,
)
_HANDLER_PARAMETERS = re.compile(r"\(\s*(_?req(uest)?\b[^,]*,\s*_?(res|response|reply)|ctx\b[^,]*,\s*next)\b")
_TAKES_REQUEST = re.compile(r"\(?\s*_?(req|request|ctx)\b")
_CLASSES = {"interface_declaration": "interface", "enum_declaration": "enum"}
_NAME_FIELDS = {
    "variable_declarator": "name",
    "pair": "key",
    "field_definition": "property",
    "public_field_definition": "name",
    "assignment_expression": "left",
}
_PASSED = frozenset({"identifier", "member_expression"})
_TRACKED = _PASSED | {"this", "new_expression"}


class JavaScriptReader(Expressions):
    def begin(self, root: Node) -> None:
        super().begin(root)
        self._registrations = Registrations(self)
        self._suppliers: dict[int, tuple[Expression, int]] = {}
        """For the byte at which a lambda starts, the callee that it is passed to, and as which argument."""

    def on_function(self, node: Node) -> None:
        holder = _holder(node) if node.type in FUNCTION_LITERALS else node
        route, entry, middleware = self._registrations.inline.get(node.start_byte) or ("", "", [])
        name = self._name(node, holder) or route
        if listed := not entry and _listed_under(node):
            name, entry = name or listed[0], listed[1]
        spelled = name if isinstance(name, str) else text(name)
        kind = "constructor" if spelled == "constructor" else "function" if name else "lambda"
        outer, body = self.scope, node.child_by_field_name("body")
        first, guards = _decorators(holder or node)
        self.open(
            node,
            kind,
            spelled[1:-1] if spelled.startswith(("'", '"')) else name,
            first=first or holder,
            guards=guards + middleware,
            entry=entry or (self._entry(node, spelled, guards) if name else ""),
            signature=self.header(holder or node, body) if name else None,
        )
        if holder == node or self.outlines[outer].kind == "extension":
            accessor = next((word.type for word in node.children if word.type in ("get", "set")), None)
            if accessor != "set":
                self.define(getter=accessor == "get")
        elif own_name := node.child_by_field_name("name"):
            self.bind(text(own_name), self.scope)
        if node.type != "arrow_function":
            # A function whose name has a capital is a constructor of the old kind.
            constructs = facts.instance(self.scope) if spelled[:1].isupper() else None
            self.receivers[self.scope] = facts.instance(outer) if self.outlines[outer].kind in TYPES else constructs
        self._parameters(node, outer if kind == "constructor" else None)
        self.returns(self.typed(node.child_by_field_name("return_type")))
        if body and body.type != "statement_block":
            self.returned(body)

    def _name(self, function: Node, holder: Node | None) -> Node | str | None:
        own = function.child_by_field_name("name")
        if holder == function:
            return own
        if holder and not self._is_callback(holder):
            return self._attach(function, holder) or own
        # A closure is part of its function, whatever it calls itself.
        return own if self.around(FUNCTIONS) is None else None

    def _is_callback(self, holder: Node) -> bool:
        """In a function, `run({done: () => …})` and `socket.onopen = () => …` are part of that function."""
        if self.around(FUNCTIONS) is None:
            return False
        if holder.type == "pair":
            return bool(holder.parent and holder.parent.parent and holder.parent.parent.type == "arguments")
        arrow = (value := holder.child_by_field_name("right")) is not None and value.type == "arrow_function"
        return arrow and not text(holder.child_by_field_name("left")).startswith("this.")

    def _attach(self, literal: Node, holder: Node) -> Node | str | None:
        """The name that a function gets from where it stands. `a.b = function` makes it a member of `a`."""
        if holder.type == "export_statement":
            return literal.child_by_field_name("name") or "default"
        target = holder.child_by_field_name(_NAME_FIELDS[holder.type])
        if target is None or target.type != "member_expression":
            return target if target and target.type.endswith(("identifier", "string")) else None
        owner = target.child_by_field_name("object")
        if text(target) == "module.exports":
            return literal.child_by_field_name("name") or "exports"
        if text(owner) not in ("exports", "module.exports"):
            label = "" if text(owner) == "this" else quoted(text(owner).removesuffix(".prototype"))
            self.open(literal, "extension", label, owner=self.expression(owner), signature="")
        return target.child_by_field_name("property")

    def _entry(self, node: Node, name: str, guards: list[str]) -> str:
        if decorator := next(filter(_ENTRY_DECORATOR.match, guards), None):
            return decorator
        if self.scope == 0:
            if name.lower() in _VERBS and name.isupper():
                return f"route {name}"
            if name in ("loader", "action") and "routes/" in self.path:
                return f"route {name}"
            if name in ("main", "handler") or (name == "default" and "/api/" in self.path):
                return "main" if name == "main" else "request handler"
        return "request handler" if _HANDLER_PARAMETERS.match(text(node.child_by_field_name("parameters"))) else ""

    def _parameters(self, function: Node, constructed: int | None) -> None:
        for generic in children(function.child_by_field_name("type_parameters")):
            self.bind(text(generic.child_by_field_name("name")), self.field(generic, "constraint"))
        callee, argument = self._suppliers.pop(function.start_byte, (None, 0))
        single = function.child_by_field_name("parameter")
        for node in [single] if single else children(function.child_by_field_name("parameters")):
            pattern, declared = node.child_by_field_name("pattern") or node, self.annotation(node)
            if pattern.type == "this":
                self.receivers[self.scope] = declared
                continue
            position = len(self.outline.parameters)
            inferred = facts.supplied(callee, argument, position) if callee else facts.passed(position, "")
            value = declared or self.field(node, "value") or inferred
            self.parameter("", declared)
            self.destructure(pattern, value, function.start_byte + 1, declared=declared is not None)
            if constructed is not None and node.start_byte < pattern.start_byte:  # `private x: X` is also a field
                self.declare(text(pattern), value, at=function.start_byte + 1, into=constructed)

    def on_signature(self, node: Node) -> None:
        """An overload's signature is left to its implementation."""
        place = node.parent.type if node.parent else ""
        abstract = node.type == "abstract_method_signature" or self.path.endswith(".d.ts")
        if abstract or place in ("interface_body", "object_type", "ambient_declaration"):
            self.on_function(node)

    def on_class(self, node: Node) -> None:
        bases = []
        for clause in children(child(node, "class_heritage")) + children(node, "extends_type_clause"):
            named = children(clause) if clause.type.endswith("_clause") else [clause]
            bases += [self.expression(base) for base in named if base.type != "type_arguments"]
        holder = _holder(node) if node.type == "class" else None
        name = node.child_by_field_name("name") or (holder and holder.child_by_field_name("name")) or "default"
        first, guards = _decorators(node)
        body = node.child_by_field_name("body")
        self.open(node, _CLASSES.get(node.type, "class"), name, body=body, first=first, guards=guards, bases=bases)
        if node.type != "class":
            self.define()
        self.receivers[self.scope] = self.this()
        self._members(body)

    def on_object(self, node: Node) -> None:
        holder = node.parent if node.parent and node.parent.type == "variable_declarator" else None
        label = holder and holder.child_by_field_name("name")
        self.open(node, "object", text(label) if label and label.type == "identifier" else "", signature="")
        self._members(node)

    def on_row(self, node: Node) -> None:
        self._registrations.row(node)

    def _members(self, body: Node | None) -> None:
        for node in children(body):
            match node.type:
                case "pair" | "field_definition" | "public_field_definition" | "property_signature":
                    name = text(node.child_by_field_name(_NAME_FIELDS.get(node.type, "name"))).strip("'\"")
                    value = node.child_by_field_name("value")
                    if not (value and value.type in FUNCTION_LITERALS) and (declared := self.annotation(node)):
                        self.declare(name, declared)
                    elif (known := self._value(value)) not in (None, facts.builtin()):
                        self.bind(name, known)
                case "shorthand_property_identifier":
                    self.bind(text(node), text(node))
                case "spread_element":
                    self.outline.bases.insert(0, self.expression(child(node)))
                case "call_signature":
                    self.bind(facts.INVOKED, self.expression(node))
                case "index_signature":
                    self.bind(facts.ELEMENT, self.annotation(node))

    def _value(self, node: Node | None) -> Expression:
        """`wrap(() => …)` stands for the function inside."""
        inner = child(node.child_by_field_name("arguments")) if node else None
        return self.expression(inner if inner and inner.type in FUNCTION_LITERALS and _holder(inner) else node)

    def on_alias(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        self.bind(text(name), self.typed(node.child_by_field_name("value")))
        self.open(node, "type", name, body=child(node, "object_type"))

    def on_namespace(self, node: Node) -> None:
        self.open(node, "namespace", node.child_by_field_name("name"), body=node.child_by_field_name("body"))
        self.define()

    def on_variable(self, node: Node) -> None:
        value = node.child_by_field_name("value")
        declared = None if value and value.type in FUNCTION_LITERALS else self.annotation(node)
        name = node.child_by_field_name("name")
        self._registrations.assigned(name, value)
        self.destructure(name, declared or self._value(value), node.start_byte + 1, declared=declared is not None)

    def on_assignment(self, node: Node) -> None:
        target, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if target is None or (value := self._value(right)) is None:
            return
        owner, name = text(target.child_by_field_name("object")), text(target.child_by_field_name("property"))
        if target.type == "identifier":
            scope = self.scope
            while scope > 0 and text(target) not in self.outlines[scope].names:
                scope = self.outlines[scope].parent
            self.assign(text(target), value, at=node.end_byte, into=scope)
        elif (owner, name) == ("module", "exports"):
            self.bind(WHOLE, value, into=0)
        elif owner in ("exports", "module.exports"):
            self.bind(EXPORT + name, value, into=0)
        elif owner == "this" and (scope_of_class := self.around({"class"})) is not None:
            self.assign(name, value, at=node.end_byte, into=scope_of_class)
        elif name and not (right and right.type in FUNCTION_LITERALS) and (owner == "this" or self.scope == 0):
            outer = self.scope
            self.open(node, "extension", owner=self.field(target, "object"))
            self.bind(name, value)
            self.scope = outer

    def on_loop(self, node: Node) -> None:
        source = node.child_by_field_name("right")
        self._registrations.assigned(node.child_by_field_name("left"), source)
        of = text(node.child_by_field_name("operator")) == "of"
        value = facts.each(self.expression(source)) if of else facts.builtin()
        self.destructure(node.child_by_field_name("left"), value, (source or node).end_byte)

    def on_narrowed(self, node: Node) -> None:
        """In the body of `if (x instanceof T)`."""
        test = child(node.parent.child_by_field_name("condition")) if node.parent else None
        if test and (subject := test.child_by_field_name("left")) and subject.type == "identifier":
            self.open(node, "block")
            self.bind(text(subject), self.typed(test.child_by_field_name("right")), at=node.start_byte)

    def on_call(self, node: Node) -> None:
        function = node.child_by_field_name("function") or node.child_by_field_name("constructor") or node
        given = children(node.child_by_field_name("arguments"))
        callee = self.expression(function)
        if callee == "require" or function.type == "import":
            self.expression(node)
            return
        self._registrations.call(node, facts.last_name(callee))
        kind = text(function.child_by_field_name("property"))
        if kind in KINDS and given and (handler := procedure(node, kind)):
            if given[0].type in FUNCTION_LITERALS:
                self._registrations.inline[given[0].start_byte] = handler
            else:
                self.route(function, self.expression(given[0]), handler.entry, handler.guards)
        for position, argument in enumerate(given):
            if argument.type in FUNCTION_LITERALS:
                self._suppliers[argument.start_byte] = (callee, position)
        passed = tuple(self.expression(argument) if argument.type in _TRACKED else None for argument in given)
        passed = passed if any(passed) else ()
        self.call(function, callee, passed, "constructor" if node.type == "new_expression" else "call")

    def on_element(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        if name and (name.type != "identifier" or text(name)[:1].isupper()):
            self.call(name, self.expression(name))

    def on_import(self, node: Node) -> None:
        required = child(node, "import_require_clause")
        if not (source := (required or node).child_by_field_name("source")):
            return
        module = self.module(source)
        if required:
            self.bind(text(child(required)), ("required", module))
        for clause in children(child(node, "import_clause")):
            if clause.type == "identifier":
                self.bind(text(clause), facts.member(module, "default"))
            elif clause.type == "namespace_import":
                self.bind(text(child(clause)), module)
            for name, alias in _specifiers(clause):
                self.bind(alias, facts.member(module, name))

    def on_export(self, node: Node) -> None:
        source = node.child_by_field_name("source")
        module = self.module(source) if source else None
        words = {word.type for word in node.children}
        if clause := child(node, "export_clause"):
            for name, alias in _specifiers(clause):
                self.bind(EXPORT + alias, facts.member(module, name) if module else name)
        elif whole := child(node, "namespace_export"):
            self.bind(EXPORT + text(child(whole)), module)
        elif module:
            self.outline.wildcards.append(module)
        elif declaration := node.child_by_field_name("declaration"):
            declaration = child(declaration) or node if declaration.type == "ambient_declaration" else declaration
            for declared in children(declaration, "variable_declarator") or [declaration]:
                name = text(declared.child_by_field_name("name"))
                for bound in re.findall(r"[\w$]+", name):
                    self.bind(EXPORT + ("default" if "default" in words else bound), bound)
        elif values := children(node):
            self.bind(EXPORT + "default" if "default" in words else WHOLE, self._value(values[-1]))


def _holder(literal: Node) -> Node | None:
    """The declaration, property or assignment that names a literal. At the top level, `wrap(literal)` counts too."""
    parent = literal.parent
    if parent and parent.type == "arguments" and child(parent) == literal and (call := parent.parent):
        wrapper = text(call.child_by_field_name("function"))[:40].removeprefix("React.")
        outer = call.parent
        while outer and outer.type in (
            *_NAME_FIELDS,
            "lexical_declaration",
            "expression_statement",
            "export_statement",
        ):
            outer = outer.parent
        parent = call.parent if wrapper.isidentifier() and outer and outer.type == "program" else None
    return parent if parent and (parent.type in _NAME_FIELDS or parent.type == "export_statement") else None


def _listed_under(function: Node) -> tuple[Node, str] | None:
    """The key and the reason of a handler in a table, as in `{post: {save(req) {}}}` or `{Query: {user() {}}}`."""
    key = function.child_by_field_name("name")
    place = function.parent
    if place and place.type == "array" and children(place)[-1] == function:  # after its middleware
        place = place.parent
    if place and place.type == "pair":
        key, place = child(place), place.parent
    if not (key and place and place.type == "object"):
        return None
    table = _table_around(place)
    if table in ("Query", "Mutation", "Subscription"):
        return key, "GraphQL resolver"
    verb = table.upper() if table.lower() in _VERBS else ""
    takes = function.child_by_field_name("parameters") or function.child_by_field_name("parameter")
    if (verb or table.lower().endswith(("routes", "endpoints"))) and _TAKES_REQUEST.match(text(takes)):
        return key, quoted(f"route {verb} {text(key)}")
    return None


def _table_around(literal: Node) -> str:
    """The name of the property, variable or function that gives an object, through spreads and conditions."""
    outer = literal.parent
    for _ in range(8):
        if outer is None or outer.type == "arguments":
            break
        if name := outer.child_by_field_name("key") or outer.child_by_field_name("name"):
            return text(name)
        outer = outer.parent
    return ""


def _decorators(node: Node) -> tuple[Node | None, list[str]]:
    found = children(node, "decorator")
    before = node.prev_named_sibling if node.type.endswith(("method_definition", "class_declaration")) else None
    while before and before.type == "decorator":
        found.insert(0, before)
        before = before.prev_named_sibling
    return next(iter(found), None), [quoted(text(decorator)) for decorator in found]


def _specifiers(clause: Node) -> list[tuple[str, str]]:
    names = [
        (text(node.child_by_field_name("name")), node)
        for node in children(clause, "import_specifier", "export_specifier")
    ]
    return [(name, text(node.child_by_field_name("alias")) or name) for name, node in names]
