"""Solidity: reading a file."""

import re

from tree_sitter import Node

from ... import facts
from ...facts import Expression
from ...reader import Reader, child, children, quoted, text
from .resolver import BODY, MUTATES, STORAGE, USING

_FUNCTIONS = {"modifier_definition": "modifier", "constructor_definition": "constructor"}
_TYPES = {"struct_declaration": "struct", "enum_declaration": "enum"}
_OPERATIONS = ("binary_expression", "unary_expression", "ternary_expression", "update_expression")
_POSTFIX = {
    "member_expression": "object",
    "array_access": "base",
    "slice_access": "base",
    "call_expression": "function",
}
_ALIASES = {"uint": "uint256", "int": "int256", "byte": "bytes1", "address payable": "address"}
_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">=", "&&", "||", "!"})


class SolidityReader(Reader):
    names = frozenset()

    def translate(self, node: Node) -> Expression:
        match node.type:
            case "identifier":
                name = text(node)
                return self.this() if name == "this" else self.base() if name == "super" else name
            case "expression" | "parenthesized_expression" | "call_argument":
                return self._value(child(node))
            case "user_defined_type" | "type_alias":
                return self.dotted(map(text, children(node)))
            case "primitive_type":
                return facts.builtin(_ALIASES.get(text(node), text(node)))
            case "type_name":
                return self._type(node)
            case "member_expression":
                return facts.member(self._operand(node, "object"), text(node.child_by_field_name("property")))
            case "array_access":
                base = self._operand(node, "base")
                return (
                    facts.element(base) if node.child_by_field_name("index") else facts.container(facts.instance(base))
                )
            case "slice_access":
                return self._operand(node, "base")
            case "call_expression":
                return self._result(node)
            case "struct_expression":
                return self._operand(node, "type")
            case "new_expression":
                return ("new", self.field(node, "name"))
            case "type_cast_expression" | "meta_type_expression":
                return self.expression(child(node))
            case "payable_conversion_expression":
                return facts.builtin("address")
            case "tuple_expression":
                return facts.several(*map(self.expression, children(node)))
            case "inline_array_expression":
                return facts.container(self.expression(child(node)))
            case "ternary_expression":
                return facts.either(*map(self.expression, children(node)[1:]))
            case "binary_expression" | "unary_expression" | "update_expression" | "assignment_expression":
                return self._operation(node, self.field(node, "right"))
            case "number_literal":
                return facts.builtin("number")
            case "string_literal" | "hex_string_literal" | "unicode_string_literal":
                return facts.builtin("text")
            case "boolean_literal":
                return facts.builtin("bool")
        return None

    def _type(self, node: Node) -> Expression:
        if value := node.child_by_field_name("value_type"):
            return facts.container(self.typed(value), self.typed(node.child_by_field_name("key_type")))
        inner = child(node)
        if text(node.child(0)) == "function":
            return facts.function_type((), self.typed(child(child(node, "return_parameter"))))
        return facts.container(self.typed(inner)) if inner and inner.type == "type_name" else self.expression(inner)

    def _operand(self, node: Node, field: str) -> Expression:
        """The grammar reads `a + b.f` as `(a + b).f`. What `.f` applies to is the rightmost operand."""
        return self.expression(_rightmost(node.child_by_field_name(field)))

    def _value(self, node: Node | None) -> Expression:
        """With the same misreading, the type of the whole is that of the operation at the bottom."""
        bottom = node
        while bottom and bottom.type in _POSTFIX:
            bottom = _unwrapped(bottom.child_by_field_name(_POSTFIX[bottom.type]))
        if bottom and bottom != node and bottom.type in _OPERATIONS[:2]:
            return self._operation(bottom, self.expression(node), whole=bottom.type == "unary_expression")
        return self.expression(node)

    def _operation(self, node: Node, right: Expression, *, whole: bool = False) -> Expression:
        operator = text(node.child_by_field_name("operator"))
        if operator in _COMPARISONS:
            return facts.builtin("bool")
        left = None if whole else self.field(node, "left") or self.field(node, "argument")
        return left if operator in ("<<", ">>", "**") else ("arithmetic", left, right)

    def _result(self, call: Node) -> Expression:
        callee = self._operand(call, "function")
        if callee == facts.member("abi", "decode") and len(given := children(call, "call_argument")) == 2:
            return ("decoded", self.expression(given[1]))
        if isinstance(callee, tuple) and callee[0] == "new":
            return facts.instance(callee[1])
        return facts.result(callee, self._arguments(call))

    def _arguments(self, call: Node) -> tuple[Expression, ...]:
        given = children(call, "call_argument")
        if named := children(given[0] if given else None, "call_struct_argument"):
            return (None,) * len(named)
        return tuple(map(self.expression, given))

    def on_contract(self, node: Node) -> None:
        bases = [self.field(base, "ancestor") for base in children(node, "inheritance_specifier")]
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        self.open(node, node.type.removesuffix("_declaration"), name, body=body, bases=reversed(bases))
        self.define()
        for base in children(node, "inheritance_specifier"):
            if child(base, "call_argument"):
                self.call(base, self.field(base, "ancestor"), kind="constructor")

    def on_type(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        self.open(node, _TYPES.get(node.type, "type"), name, body=node.child_by_field_name("body"))
        self.define()
        itself = facts.instance(self.scope)
        for value in children(node.child_by_field_name("body"), "enum_value"):
            self.bind(text(value), itself)
        if underlying := child(node, "primitive_type"):
            self.bind("wrap", facts.function_type((), itself))
            self.bind("unwrap", facts.function_type((), self.expression(underlying)))

    def on_member(self, node: Node) -> None:
        self.bind(text(node.child_by_field_name("name")), self.typed(node.child_by_field_name("type")))

    def on_function(self, node: Node) -> None:
        outer, body = self.outline, node.child_by_field_name("body")
        name = node.child_by_field_name("name") or text(node.child(0)).replace("function", "fallback")
        kind = _FUNCTIONS.get(node.type, "function")
        if not isinstance(name, str) and text(name) == outer.name:
            kind = "constructor"  # as it was written before 0.5
        default = {"contract": "public", "library": "public", "interface": "external"}.get(outer.kind, "internal")
        visibility = text(child(node, "visibility")) or (default if kind == "function" else "")
        exposed = outer.kind == "contract" and kind == "function" and body and visibility in ("public", "external")
        invocations = children(node, "modifier_invocation")
        guards = [quoted(text(invocation)) for invocation in invocations]
        # Foundry's tests and scripts are never deployed.
        entry = f"{visibility} function" if exposed and not self.path.endswith((".t.sol", ".s.sol")) else ""
        self.open(node, kind, name, body=body, guards=guards, entry=entry, visibility=visibility)
        self.define("constructor" if kind == "constructor" else None)
        for position, parameter in enumerate(children(node, "parameter")):
            self.parameter("", self._variable(parameter, node.start_byte + 1))
            if _is_storage(parameter):
                self.bind(f"{STORAGE}{position}", None)
        outputs = children(node.child_by_field_name("return_type"), "parameter")
        types = [self._variable(output, node.start_byte + 1) for output in outputs]
        self.returns(types[0] if len(types) == 1 else facts.several(*types))
        if not any(text(mark) in ("view", "pure") for mark in children(node, "state_mutability")):
            self.bind(MUTATES, None)
        if body:
            self.bind(BODY, None)
        for invocation in invocations:
            names = children(invocation, "identifier")
            self.call(names[-1] if names else invocation, self.dotted(map(text, names)), kind="modifier")

    def _variable(self, node: Node, at: int, origin: Expression = None) -> Expression:
        name, value = text(node.child_by_field_name("name")), self.typed(node.child_by_field_name("type"))
        if name:
            self.bind(name, value, at=at)
            if _is_storage(node):
                self.bind(STORAGE + name, origin)
        return value

    def on_state(self, node: Node) -> None:
        name, value = node.child_by_field_name("name"), self.typed(node.child_by_field_name("type"))
        self.bind(text(name), value)
        self.open(node, "variable", name, visibility=text(node.child_by_field_name("visibility")) or "internal")

    def on_signal(self, node: Node) -> None:
        self.open(node, node.type.partition("_")[0], node.child_by_field_name("name"))
        self.define()

    def on_local(self, node: Node) -> None:
        origin = self.field(node, "value")
        for variable in children(child(node, "variable_declaration_tuple") or node, "variable_declaration"):
            self._variable(variable, node.end_byte, origin)

    def on_attempt(self, node: Node) -> None:
        for parameter in children(node, "parameter"):
            self._variable(parameter, parameter.end_byte)

    def on_call(self, node: Node) -> None:
        function = node.child_by_field_name("function") or node
        callee = self._operand(node, "function")
        if isinstance(callee, tuple) and callee[0] == "new":
            self.call(function, callee[1], self._arguments(node), kind="constructor")
        else:
            self.call(function, callee, self._arguments(node))

    def on_assembly(self, node: Node) -> None:
        name = text(node.child_by_field_name("function"))
        if re.fullmatch("(delegate|static)?call|callcode|create2?|[st]store", name):
            self.call(node, name, kind="assembly")

    def on_write(self, node: Node) -> None:
        if node.type != "unary_expression" or text(node.child_by_field_name("operator")) == "delete":
            target = _rightmost(node.child_by_field_name("left") or node.child_by_field_name("argument"))
            whole = node.type != "assignment_expression"
            for part in children(target) if target and target.type == "tuple_expression" else [target]:
                self.call(node, self.expression(part), kind="write" if whole else "assignment")

    def on_using(self, node: Node) -> None:
        target = self.typed(node.child_by_field_name("source"))
        for source in children(node, "type_alias", "using_alias"):
            attached = self.expression(child(source) if source.type == "using_alias" else source)
            self.bind(USING, facts.several(attached, target))

    def on_import(self, node: Node) -> None:
        module = self.imported(text(node.child_by_field_name("source"))[1:-1])
        names: list[tuple[str, Expression]] = []
        for position, part in enumerate(node.children):
            if (field := node.field_name_for_child(position)) == "import_name":
                names.append((text(part), facts.member(module, text(part))))
            elif field == "alias":
                names.append((text(part), names.pop()[1] if names else module))
        for name, value in names:
            self.bind(name, value)
        if not names:
            self.outline.wildcards.append(module)


def _is_storage(variable: Node) -> bool:
    return text(variable.child_by_field_name("location")) == "storage"


def _unwrapped(node: Node | None) -> Node | None:
    return child(node) if node and node.type == "expression" else node


def _rightmost(node: Node | None) -> Node | None:
    while (node := _unwrapped(node)) and node.type in _OPERATIONS:
        node = children(node)[-1] if children(node) else None
    return node
