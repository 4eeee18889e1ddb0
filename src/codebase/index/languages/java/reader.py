"""Java: reading a file."""

import re

from tree_sitter import Node

from ... import facts
from ...facts import Expression
from ...reader import TYPES, child, children, text
from ..annotations import entry_of, name_of, written
from ..nominal import NominalReader
from .resolver import QUALIFIED

_SERVLET_METHOD = re.compile(r"do(Get|Post|Put|Delete|Head|Options|Filter)|service")
_LITERALS = {
    "string_literal": "String",
    "character_literal": "char",
    "decimal_integer_literal": "int",
    "decimal_floating_point_literal": "double",
    "true": "boolean",
    "false": "boolean",
    "class_literal": "Class",
}
_RESULTS = {"toString": "String"} | {f"{name}Value": name for name in ("int", "long", "double", "float", "boolean")}
_KINDS = {"interface_declaration": "interface", "annotation_type_declaration": "interface", "enum_declaration": "enum"}


class JavaReader(NominalReader):
    names = frozenset({"type_identifier"})
    sequences = frozenset(
        {"Iterable", "Iterator", "Collection", "List", "ArrayList", "LinkedList", "Set", "HashSet", "TreeSet"}
        | {"Queue", "Deque", "Stream", "Optional", "Supplier", "Future", "CompletableFuture", "ThreadLocal"}
    )
    maps = frozenset({"Map", "HashMap", "LinkedHashMap", "TreeMap", "ConcurrentMap", "ConcurrentHashMap"})

    def begin(self, root: Node) -> None:
        """Imports by name hide the package's classes, and those hide imports with a star."""
        name = text(child(child(root, "package_declaration"), "identifier", "scoped_identifier"))
        self._package = self.open(root, "package", name, shared=name)
        self._file = self.open(root, "block")

    def translate(self, node: Node) -> Expression:
        match node.type:
            case "identifier":
                return _variable(node)
            case "this":
                return self.this()
            case "super":
                return self.base()
            case "field_access" | "scoped_type_identifier" if node.end_byte - node.start_byte < 200 and (
                QUALIFIED.fullmatch(text(node)) and text(node).count(".") > (node.type == "field_access")
            ):
                return self.imported(text(node))
            case "field_access":
                target, name = self.field(node, "object"), node.child_by_field_name("field")
                return facts.instance(target) if text(name) == "this" else facts.member(target, _variable(name))
            case "scoped_type_identifier":
                return facts.member(self.expression(child(node)), text(children(node)[-1]))
            case "generic_type":
                label = text(child(node)).rpartition(".")[2]
                return self.generic(label, self.expression(child(node)), children(child(node, "type_arguments")))
            case "method_invocation" if (method := text(node.child_by_field_name("name"))) in _RESULTS:
                return facts.builtin(_RESULTS[method])
            case "method_invocation":
                return facts.result(self._callee(node), self.values(children(node.child_by_field_name("arguments"))))
            case "object_creation_expression" | "cast_expression":
                return self.typed(node.child_by_field_name("type"))
            case "array_type" | "array_creation_expression":
                return facts.container(self.typed(child(node)))
            case "array_access":
                return facts.element(self.field(node, "array"))
            case "parenthesized_expression" | "wildcard" | "catch_type":
                return self.expression(child(node))
            case "ternary_expression":
                return facts.either(self.field(node, "consequence"), self.field(node, "alternative"))
            case "binary_expression" if text(node.child_by_field_name("operator")) == "+":
                return facts.builtin("String") if child(node, "string_literal") else None
            case "integral_type" | "floating_point_type" | "boolean_type":
                return facts.builtin(text(node))
            case "lambda_expression" | "method_reference":
                return facts.function_type((), None)
        return facts.builtin(_LITERALS[node.type]) if node.type in _LITERALS else None

    def _callee(self, call: Node) -> Expression:
        name, target = text(call.child_by_field_name("name")), call.child_by_field_name("object")
        return facts.member(self.expression(target), name) if target else name

    def on_import(self, node: Node) -> None:
        path = child(node, "scoped_identifier", "identifier")
        if child(node, "asterisk"):
            self.outlines[0].wildcards.append(self.imported(text(path)))
        elif path and any(part.type == "static" for part in node.children):
            owner, name = self.imported(text(path.child_by_field_name("scope"))), path.child_by_field_name("name")
            for spelling in dict.fromkeys((text(name), _variable(name))):
                self.bind(spelling, facts.member(owner, spelling))
        elif path:
            self.bind(text(path).rpartition(".")[2], self.imported(text(path)))

    def _open(self, node: Node, kind: str) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        modifiers = child(node, "modifiers")
        annotations = children(modifiers, "annotation", "marker_annotation")
        guards, signature = written(annotations), self.signature(node, body, annotations)
        words = [part.type for part in modifiers.children] if modifiers else []
        visibility = next((word for word in words if word in ("public", "protected", "private")), "")
        entry = self._entry(text(name), guards, signature) if kind == "function" else ""
        self.open(node, kind, name, guards=guards, entry=entry, visibility=visibility, signature=signature)
        for generic in children(node.child_by_field_name("type_parameters")):
            self.bind(text(child(generic, "type_identifier")), self.typed(child(child(generic, "type_bound"))))

    def _entry(self, name: str, guards: list[str], signature: str) -> str:
        if name == "main" and "void" in signature:
            return "main"
        if _SERVLET_METHOD.fullmatch(name) and "ServletRequest" in signature:
            return "request handler"
        is_client = any(name_of(guard) in ("FeignClient", "RegisterRestClient") for guard in self.outline.guards)
        return "" if is_client else entry_of(guards, self.outline.guards)

    def on_class(self, node: Node) -> None:
        self._open(node, _KINDS.get(node.type, "class"))
        self.define()
        if self.outline.parent == self._file:
            self.bind(self.outline.name, self.scope, into=self._package)
        for clause in children(node, "superclass", "super_interfaces", "extends_interfaces"):
            self.outline.bases.extend(self.values(children(child(clause, "type_list") or clause)))
        for component in children(node.child_by_field_name("parameters")):
            name, value = component.child_by_field_name("name"), self.typed(component.child_by_field_name("type"))
            self.bind(_variable(name), value)

    def on_anonymous(self, node: Node) -> None:
        written_type = (node.parent or node).child_by_field_name("type")
        base = self.expression(written_type) if written_type else self.around(TYPES)
        label = text(written_type or (node.parent or node).child_by_field_name("name")).partition("<")[0]
        self.open(node, "class", f"new {label}", signature=f"new {label}()", bases=[base])

    def on_constant(self, node: Node) -> None:
        name = node.child_by_field_name("name") or node
        self.bind(_variable(name), self.this())
        if arguments := node.child_by_field_name("arguments"):
            self.invoke(name, self.around(TYPES), children(arguments), "constructor")

    def on_method(self, node: Node) -> None:
        constructs = node.type != "method_declaration"
        self._open(node, "constructor" if constructs else "function")
        self.define("constructor" if constructs else None)
        holder = node.parent.parent if node.type.startswith("compact") and node.parent else node
        for parameter in children((holder or node).child_by_field_name("parameters")):
            self._parameter(parameter)
        self.returns(self.typed(node.child_by_field_name("type")))

    def _parameter(self, node: Node) -> None:
        if node.type == "spread_parameter":
            value = self.typed(next((part for part in children(node) if part.type != "modifiers"), None))
            self.parameter("", value, "variadic")
            self.bind(_variable(child(child(node, "variable_declarator"))), facts.container(value))
        elif node.type == "formal_parameter":
            self.parameter(_variable(node.child_by_field_name("name")), self._declared_type(node, node, None))

    def on_lambda(self, node: Node) -> None:
        self.open(node, "lambda")
        parameters = node.child_by_field_name("parameters") or node
        for position, parameter in enumerate([parameters] if parameters.type == "identifier" else children(parameters)):
            if parameter.type == "identifier":
                self.parameter(_variable(parameter), self.supplied(node, position))
            else:
                self._parameter(parameter)

    def _declared_type(self, node: Node, declarator: Node, inferred: Expression) -> Expression:
        declared = node.child_by_field_name("type")
        value = inferred if text(declared) == "var" else self.typed(declared)
        return facts.container(value) if declarator.child_by_field_name("dimensions") else value

    def on_variables(self, node: Node) -> None:
        inferred = text(node.child_by_field_name("type")) == "var"
        for declarator in node.children_by_field_name("declarator") or [node]:
            value = self._declared_type(node, declarator, self.field(declarator, "value") if inferred else None)
            at = 0 if self.outline.kind in TYPES else declarator.end_byte
            self.bind(_variable(declarator.child_by_field_name("name")), value, at=at)

    on_resource = on_variables

    def on_loop(self, node: Node) -> None:
        self.open(node, "block")
        value = self._declared_type(node, node, facts.each(self.field(node, "value")))
        at = (node.child_by_field_name("body") or node).start_byte
        self.bind(_variable(node.child_by_field_name("name")), value, at=at)

    def on_pattern(self, node: Node) -> None:
        if len(parts := children(node)) > 1:
            self.bind(_variable(parts[-1]), self.typed(parts[-2]), at=node.end_byte)

    def on_call(self, node: Node) -> None:
        arguments = children(node.child_by_field_name("arguments"))
        if name := node.child_by_field_name("name"):
            self.invoke(name, self._callee(node), arguments)
        elif keyword := node.child_by_field_name("constructor"):
            self.invoke(
                keyword, self.base() if keyword.type == "super" else self.around(TYPES), arguments, "constructor"
            )
        elif made := node.child_by_field_name("type"):
            self.invoke(made, self.expression(made), arguments, "constructor")

    def on_handle(self, node: Node) -> None:
        name = text(node.children[-1])
        handle = facts.member(self.expression(child(node)), "constructor" if name == "new" else name)
        self.call(node, handle, kind="reference")


def _variable(name: Node | None) -> str:
    """A field or a local may have the name of a method. Types and constants start with a capital."""
    spelled = text(name)
    return spelled if spelled[:1].isupper() else f"${spelled}"
