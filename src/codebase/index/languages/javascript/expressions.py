"""The values, types and patterns of JavaScript and TypeScript."""

from typing import cast

from tree_sitter import Node

from ... import facts
from ...facts import Expression
from ...reader import Reader, child, children, text

FUNCTION_LITERALS = frozenset({"arrow_function", "function_expression", "generator_function"})
_LITERALS = FUNCTION_LITERALS | {"class", "object", "object_type"}
_TRANSPARENT = frozenset(
    "await_expression non_null_expression parenthesized_expression satisfies_expression "  # noqa: SIM905
    "type_annotation parenthesized_type readonly_type type_query constraint".split()
)
_LISTS = frozenset({"Array", "ReadonlyArray", "Set", "ReadonlySet", "Iterable", "IterableIterator", "AsyncIterable"})
_MAPS = frozenset({"Map", "ReadonlyMap", "WeakMap", "Record"})
_WRAPPERS = frozenset({"Promise", "PromiseLike", "Partial", "Readonly", "Required", "NonNullable", "Omit", "Pick"})


class Expressions(Reader):
    names = frozenset({"identifier", "type_identifier", "shorthand_property_identifier"})

    def begin(self, root: Node) -> None:
        self.receivers: dict[int, Expression] = {0: None}
        """What `this` is in each scope that has its own."""

    def translate(self, node: Node) -> Expression:
        kind = node.type
        if kind in _TRANSPARENT:
            return self.expression(child(node))
        if kind in _LITERALS:
            return facts.opened_at(node.start_byte)
        match kind:
            case "member_expression" | "nested_identifier":
                if text(node.child_by_field_name("property")) == "prototype":
                    return facts.instance(self.field(node, "object"))
                return self.selection(node, "object", "property")
            case "this" | "this_type":
                scope = self.scope
                while scope not in self.receivers:
                    scope = self.outlines[scope].parent
                return self.receivers[scope]
            case "super":
                return None if (of := self.around({"class"})) is None else facts.inherited(of)
            case "call_expression":
                return self._result(node)
            case "new_expression":
                return self._generic(node.child_by_field_name("constructor"), child(node, "type_arguments"))
            case "subscript_expression":
                return facts.element(self.field(node, "object"))
            case "assignment_expression":
                return self.field(node, "right")
            case "ternary_expression":
                return facts.either(self.field(node, "consequence"), self.field(node, "alternative"))
            case "binary_expression" if text(node.child_by_field_name("operator")) in ("||", "??", "&&"):
                left, right = self.field(node, "left"), self.field(node, "right")
                return right if text(node.child_by_field_name("operator")) == "&&" else facts.either(left, right)
            case "as_expression":
                value, *asserted = children(node)
                return (self.typed(asserted[0]) if asserted else None) or self.expression(value)
            case "string" | "template_string" | "number" | "regex":
                return facts.builtin()
            case "array":
                return facts.container(self.expression(child(node)))
        return self._type(node)

    def _type(self, node: Node) -> Expression:
        match node.type:
            case "predefined_type":
                return facts.builtin() if text(node) in ("string", "number", "boolean") else None
            case "nested_type_identifier":
                return self.selection(node, "module", "name")
            case "generic_type":
                return self._generic(node.child_by_field_name("name"), node.child_by_field_name("type_arguments"))
            case "array_type":
                return facts.container(self.typed(child(node)))
            case "tuple_type":
                return facts.several(*map(self.typed, children(node)))
            case "union_type" | "intersection_type":
                return facts.either(*map(self.typed, children(node)))
            case "function_type" | "call_signature":
                parameters = children(node.child_by_field_name("parameters"))
                types = [self.annotation(p) for p in parameters if text(p.child_by_field_name("pattern")) != "this"]
                return facts.function_type(tuple(types), self.typed(node.child_by_field_name("return_type")))
        return None

    def _generic(self, generic: Node | None, arguments: Node | None) -> Expression:
        name, types = text(generic), [self.typed(argument) for argument in children(arguments)] or [None]
        if name in _LISTS:
            return facts.container(types[0])
        if name in _MAPS:
            return facts.container(types[-1], facts.builtin())
        return types[0] if name in _WRAPPERS else self.typed(generic)

    def _result(self, call: Node) -> Expression:
        function, first = call.child_by_field_name("function"), child(call.child_by_field_name("arguments"))
        if first and first.type == "string" and text(function) in ("require", "import"):
            return ("required", self.module(first))
        callee = self.expression(function)
        if isinstance(callee, tuple) and callee[0] == "member":
            if callee[2] == "bind":
                return cast(Expression, callee[1])
            if callee[1] == "Object" and callee[2] in ("freeze", "assign", "create"):
                return self.expression(first)
        return facts.result(callee)

    def module(self, string: Node) -> Expression:
        return self.imported(text(string)[1:-1])

    def annotation(self, node: Node) -> Expression:
        return self.typed(node.child_by_field_name("type"))

    def destructure(self, pattern: Node | None, value: Expression, at: int, *, declared: bool = False) -> None:
        pending = [(pattern, value)]
        for node, source in pending:
            if node is None:
                continue
            match node.type:
                case "identifier" | "shorthand_property_identifier_pattern":
                    (self.declare if declared else self.bind)(text(node), source, at=at)
                case "assignment_pattern" | "object_assignment_pattern":
                    pending.append((node.child_by_field_name("left"), facts.either(source, self.field(node, "right"))))
                case "rest_pattern":
                    pending.append((child(node), source))
                case "array_pattern":
                    pending += [(part, facts.item(source, position)) for position, part in enumerate(children(node))]
                case "object_pattern":
                    for part in children(node):
                        key = part.child_by_field_name("key") or part.child_by_field_name("left") or part
                        pending.append((part.child_by_field_name("value") or part, facts.member(source, text(key))))
