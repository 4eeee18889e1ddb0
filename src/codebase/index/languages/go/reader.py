"""Go: reading a file."""

import re

from tree_sitter import Node

from ... import facts
from ...facts import Expression
from ...files import folder_of
from ...reader import Reader, child, children, text
from ..registrations import Registrations

_HANDLER_PARAMETERS = re.compile(
    r"\(\w+ (http\.ResponseWriter, \w+ \*http\.Request|\*?(gin|echo|fiber)\.(Context|Ctx))\b"
)
_PASSED = ("identifier", "selector_expression")


class GoReader(Reader):
    names = frozenset({"identifier", "type_identifier", "package_identifier"})

    def begin(self, root: Node) -> None:
        self._root = root
        self._constant: Expression = None
        self._registrations = Registrations(self)

    def translate(self, node: Node) -> Expression:
        match node.type:
            case "selector_expression":
                return self.selection(node, "operand", "field")
            case "qualified_type":
                return self.selection(node, "package", "name")
            case "call_expression":
                callee = self.field(node, "function")
                if callee in ("new", "make", "append"):
                    return self.typed(child(node.child_by_field_name("arguments")))
                return facts.result(callee)
            case "pointer_type" | "parenthesized_type" | "parenthesized_expression" | "type_constraint" | "type_elem":
                return self.expression(child(node))
            case "unary_expression":
                operand = self.field(node, "operand")
                return facts.element(operand) if text(node.child_by_field_name("operator")) == "<-" else operand
            case "binary_expression":
                return facts.either(self.field(node, "left"), self.field(node, "right"))
            case "composite_literal" | "type_assertion_expression":
                return self.typed(node.child_by_field_name("type"))
            case "type_conversion_expression":
                # The grammar cannot tell `T[X](v)` from `f[X](v)`.
                target = node.child_by_field_name("type")
                return (
                    facts.result(self.expression(target))
                    if target and target.type == "generic_type"
                    else self.typed(target)
                )
            case "generic_type" | "type_instantiation_expression":
                return self.field(node, "type")
            case "index_expression":
                return facts.element(self.field(node, "operand"))
            case "slice_expression":
                return self.field(node, "operand")
            case "slice_type" | "array_type" | "implicit_length_array_type":
                return facts.container(self.typed(node.child_by_field_name("element")), facts.builtin())
            case "map_type" | "channel_type":
                key, value = node.child_by_field_name("key"), node.child_by_field_name("value")
                return facts.container(self.typed(value), self.typed(key))
            case "function_type":
                return facts.function_type((), self._results(node))
            case "func_literal" | "struct_type":
                return facts.opened_at(node.start_byte)
        return None

    def _variables(self, declarations: Node | None) -> list[tuple[str, Expression]]:
        return [variable for node in children(declarations) for variable in self._declared_by(node)]

    def _declared_by(self, node: Node) -> list[tuple[str, Expression]]:
        value = self.typed(node.child_by_field_name("type"))
        value = facts.container(value, facts.builtin()) if node.type.startswith("variadic") else value
        return [(text(name), value) for name in node.children_by_field_name("name") if name.is_named] or [("", value)]

    def _results(self, function: Node) -> Expression:
        results = function.child_by_field_name("result")
        if results is None or results.type != "parameter_list":
            return self.typed(results)
        types = [value for _, value in self._variables(results)]
        return types[0] if len(types) == 1 else facts.several(*types)

    def on_package(self, node: Node) -> None:
        name = text(child(node))
        self.open(node, "package", name, shared=f"{folder_of(self.path)}:{name}", last=self._root)

    def on_import(self, node: Node) -> None:
        module = self.imported(text(node.child_by_field_name("path"))[1:-1])
        alias = text(node.child_by_field_name("name"))
        if alias == ".":
            self.outlines[0].wildcards.append(module)
        elif alias:
            self.bind(alias, module, into=0)

    def on_type(self, node: Node) -> None:
        name, underlying = node.child_by_field_name("name"), node.child_by_field_name("type")
        if underlying is None:
            return
        kind = underlying.type.removesuffix("_type") if underlying.type in ("struct_type", "interface_type") else "type"
        signature = f"type {text(name)} {text(underlying) if kind == 'type' else kind}"
        # Files for different systems each define the type, and its methods may stand in any of them.
        shared = self.key(text(name)) if self.outline.kind == "package" else None
        self.open(node, kind, name, signature=signature, shared=shared)
        if node.type == "type_alias":
            self.bind(text(name), self.expression(underlying), into=self.outline.parent)
            return
        self.define()
        if kind == "struct":
            self._fields(underlying)
        elif kind == "interface":
            self.outline.bases.extend(map(self.expression, children(underlying, "type_elem")))
        else:
            self.outline.bases.append(self.expression(underlying))
            self.bind(facts.ELEMENT, facts.element(self.typed(underlying)))
            self.bind(facts.INVOKED, self.expression(underlying) if underlying.type == "function_type" else None)

    def on_struct(self, node: Node) -> None:
        if node.parent and node.parent.type != "type_spec":
            self.open(node, "object")
            self._fields(node)

    def _fields(self, struct: Node) -> None:
        for field in children(child(struct)):
            for name, value in self._declared_by(field):
                if not name:
                    self.outline.bases.append(value)
                self.bind(name or text(field.child_by_field_name("type")).partition("[")[0].rpartition(".")[2], value)

    def on_function(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        receivers = self._variables(node.child_by_field_name("receiver"))
        for _, owner in receivers[:1]:
            label = text((child(node.child_by_field_name("receiver")) or node).child_by_field_name("type"))
            self.open(node, "extension", label.lstrip("*").partition("[")[0], owner=owner, signature="")
        route, entry, guards = self._registrations.inline.get(node.start_byte) or ("", "", [])
        if name and _HANDLER_PARAMETERS.match(text(node.child_by_field_name("parameters"))):
            entry = "request handler"
        elif text(name) == "main" and not receivers:
            entry = "main"
        visibility = "" if not name else "exported" if text(name)[:1].isupper() else "unexported"
        self.open(
            node,
            "function" if name or route else "lambda",
            name or route,
            body=body,
            guards=guards,
            entry=entry,
            visibility=visibility,
        )
        if name:
            self.define()
        for generic, bound in self._variables(node.child_by_field_name("type_parameters")):
            self.bind(generic, bound)
        results = node.child_by_field_name("result")
        outputs = self._variables(results) if results and results.type == "parameter_list" else []
        for variable, value in receivers + self._variables(node.child_by_field_name("parameters")) + outputs:
            self.bind(variable, value, at=node.start_byte + 1)
        self.returns(self._results(node))

    def on_case(self, node: Node) -> None:
        self.open(node, "block")
        types = [part for part in node.children_by_field_name("type") if part.is_named]
        if (switch := node.parent) and (alias := switch.child_by_field_name("alias")):
            value = self.typed(types[0]) if len(types) == 1 else self.field(switch, "value")
            self.bind(text(alias), value, at=node.start_byte + 1)

    def on_short(self, node: Node) -> None:
        right = node.child_by_field_name("right")
        values = [right] if right and right.type != "expression_list" else children(right)
        self._bind_all(children(node.child_by_field_name("left")), values, node.end_byte)

    def on_variable(self, node: Node) -> None:
        names = [name for name in node.children_by_field_name("name") if name.is_named]
        values, declared = children(node.child_by_field_name("value")), self.typed(node.child_by_field_name("type"))
        if node.type == "const_spec":
            # A constant with no value repeats the one before it.
            declared = self._constant = declared if values else self._constant
        at = 0 if self.outline.kind == "package" else node.end_byte
        if declared is None:
            self._bind_all(names, values, at)
        for name in names if declared else ():
            self.bind(text(name), declared, at=at)

    def _bind_all(self, names: list[Node], values: list[Node], at: int) -> None:
        known = [self.expression(value) for value in values]
        for name, value in zip(names, values, strict=False):
            self._registrations.assigned(name, value)
        if len(names) > len(values) == 1 and isinstance(known[0], tuple) and known[0][0] == "result":
            known = [facts.item(known[0], position) for position in range(len(names))]
        for position, name in enumerate(names):
            self.bind(text(name), known[position] if position < len(known) else None, at=at)

    def on_range(self, node: Node) -> None:
        source = self.field(node, "right")
        self._registrations.assigned(node.child_by_field_name("left"), node.child_by_field_name("right"))
        values = (facts.each(source), facts.element(source))
        for name, value in zip(children(node.child_by_field_name("left")), values, strict=False):
            self.bind(text(name), value, at=node.end_byte)

    def on_call(self, node: Node) -> None:
        function = node.child_by_field_name("function") or node.child_by_field_name("type") or node
        given = children(node.child_by_field_name("arguments"))
        passed = tuple(self.expression(argument) for argument in given if argument.type in _PASSED)
        self.call(function, callee := self.expression(function), passed)
        self._registrations.call(node, facts.last_name(callee))

    def on_row(self, node: Node) -> None:
        self._registrations.row(node)
