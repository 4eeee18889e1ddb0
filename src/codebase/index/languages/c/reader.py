"""C and C++: reading a file. They are one language here, since they share headers and call each other."""

import re

from tree_sitter import Node

from ... import facts
from ...facts import Expression
from ...reader import MAX_DEPTH, TYPES, child, children, text
from ..annotations import written
from ..nominal import NominalReader, type_name
from .declarators import Declarator, name_parts, read_declarator
from .macros import simplified
from .resolver import is_unit

_MAINS = ("main", "wmain", "WinMain", "wWinMain", "DllMain", "LLVMFuzzerTestOneInput")
_CONVERSIONS = ("static_cast", "dynamic_cast", "reinterpret_cast", "const_cast")
_MAKERS = ("make_unique", "make_shared")
_LITERALS = {"string_literal": "char*", "char_literal": "char", "true": "bool", "false": "bool"}
_CHAR = facts.instance(facts.builtin("char"))


class CReader(NominalReader):
    names = frozenset({"identifier"})
    sequences = frozenset({"vector", "list", "deque", "set", "unordered_set", "array", "span", "queue", "stack"})
    maps = frozenset({"map", "unordered_map"})
    wrappers = frozenset({"unique_ptr", "shared_ptr", "optional"})

    def simplified(self, root: Node) -> bytes:
        return simplified(self.source, has_errors=root.has_error)

    def begin(self, root: Node) -> None:
        self.namespace(root, [])

    def translate(self, node: Node) -> Expression:
        match node.type:
            case "type_identifier" | "namespace_identifier":
                return type_name(text(node))
            case "this":
                return self.this()
            case "struct_specifier" | "union_specifier" | "class_specifier" | "enum_specifier":
                body = node.child_by_field_name("body")
                return facts.opened_at(node.start_byte) if body else self.field(node, "name")
            case "qualified_identifier" | "template_type" | "template_function":
                return self._qualified(node)
            case "field_expression":
                name = name_parts(node.child_by_field_name("field"))[0][-1]
                return facts.member(self.field(node, "argument"), name)
            case "call_expression":
                function = node.child_by_field_name("function")
                names, generics = name_parts(function)
                if generics and names[-1] in _CONVERSIONS + _MAKERS:
                    return self.typed(generics[0])
                arguments = self.values(children(node.child_by_field_name("arguments")))
                if names == ["std", "move"] and arguments:
                    return arguments[0]
                return facts.result(self.expression(function), arguments)
            case "type_descriptor" | "cast_expression" | "new_expression" | "compound_literal_expression":
                return self.typed(node.child_by_field_name("type"))
            case "parenthesized_expression" | "pointer_expression":
                return self.expression(child(node))
            case "subscript_expression":
                return ("indexed", self.field(node, "argument"))
            case "conditional_expression":
                return facts.either(self.field(node, "consequence"), self.field(node, "alternative"))
            case "primitive_type" | "sized_type_specifier":
                return facts.builtin(text(node))
            case "number_literal":
                # Zero is also the null pointer.
                return None if text(node) == "0" else facts.builtin("double" if "." in text(node) else "int")
            case "lambda_expression":
                return facts.opened_at(node.start_byte)
        return facts.builtin(_LITERALS[node.type]) if node.type in _LITERALS else None

    def _qualified(self, node: Node) -> Expression:
        names, generics = name_parts(node)
        if names[0] == "std":
            return self.generic(names[-1], facts.builtin(names[-1]), generics)
        return self._path(names[:-1], names[-1])

    def _path(self, scopes: list[str], name: str) -> Expression:
        names = [*(type_name(scope) for scope in scopes if scope), name]
        return self.dotted(names, facts.GLOBAL if scopes[:1] == [""] else None)

    def typed(self, node: Node | None) -> Expression:
        if node and node.type in ("qualified_identifier", "template_type", "identifier"):
            names, _ = name_parts(node)
            if names[0] != "std":
                named = self._path(names[:-1], type_name(names[-1]))
                return facts.instance(self.generic(names[-1], named, name_parts(node)[1]))
        return super().typed(node)

    def _variable(self, declared: Expression, declarator: Declarator) -> Expression:
        if declarator.function:
            return facts.function_type((), declared)
        if declarator.is_indirect and declared == _CHAR:
            return facts.builtin("char*")
        return facts.container(declared) if declarator.is_array else declared

    def on_include(self, node: Node) -> None:
        if (path := text(node.child_by_field_name("path")))[:1] in ('"', "<"):
            self.imported(path.strip('"'))

    def on_macro(self, node: Node) -> None:
        """The grammar leaves the body as text, so what it seems to call is only a reference."""
        body = node.child_by_field_name("value")
        self.open(node, "macro", node.child_by_field_name("name"), body=body)
        self.bind(self.outline.name, self.scope, into=1)
        self.parameter("", None, "variadic")
        for parameter in children(node.child_by_field_name("parameters")):
            self.bind(text(parameter), None)
        for name in dict.fromkeys(re.findall(r"(?<![\w.>#])(\w+)\s*\(", text(body))):
            self.call(node.child_by_field_name("name") or node, name, kind="reference")

    def on_namespace(self, node: Node) -> None:
        # What an inline namespace holds is seen from the one around it.
        if (name := node.child_by_field_name("name")) and node.children[0].type != "inline":
            for part in text(name).split("::")[:MAX_DEPTH]:
                self.open(node, "package", part, shared=self.key(part))
                self.define(type_name(part))

    def on_using(self, node: Node) -> None:
        *scopes, name = name_parts(child(node))[0]
        if any(part.type == "namespace" for part in node.children):
            self.outline.wildcards.append(self._path(scopes, type_name(name)))
        elif self.outline.kind not in TYPES:
            for spelling in name, type_name(name):
                self.bind(spelling, self._path(scopes, spelling), into=0 if self.scope == 1 else None)

    def on_alias(self, node: Node) -> None:
        target = children(node)[-1]
        *scopes, name = text(target).split("::")
        value = self.expression(target) if node.type == "alias_declaration" else self._path(scopes, type_name(name))
        self.bind(type_name(text(node.child_by_field_name("name"))), value)

    def on_typedef(self, node: Node) -> None:
        declared = self.typed(node.child_by_field_name("type"))
        for declarator in map(read_declarator, node.children_by_field_name("declarator")):
            self.bind(type_name(text(declarator.name)), self._variable(declared, declarator))

    def on_class(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        kind = node.type.removesuffix("_specifier").replace("union", "struct")
        if not name and node.parent and node.parent.type == "type_definition":
            alias = text(read_declarator(node.parent.child_by_field_name("declarator")).name)
            self.open(node, kind, alias, signature=f"typedef {kind} {alias}")
        elif not name:
            self.open(node, "object")
        else:
            *scopes, label = name_parts(name)[0]
            if scopes:
                self._extend(node, scopes)
            bases = [self.typed(base) for base in children(child(node, "base_class_clause"))]
            # Headers for different systems each define the class. In other files, a namesake is another class.
            is_shared = name.type == "type_identifier" and self.outline.kind == "package" and not is_unit(self.path)
            shared = self.key(type_name(label)) if is_shared else None
            self.open(node, kind, name if text(name) == label else label, body=body, bases=bases, shared=shared)
            # A specialisation must not hide the template.
            if name.type != "template_type":
                self.define(type_name(label))
            self._generics(node)

    def _extend(self, node: Node, scopes: list[str]) -> None:
        owner = self._path(scopes[:-1], type_name(scopes[-1]))
        self.open(node, "extension", ".".join(filter(None, scopes)), owner=owner, signature="")

    def _generics(self, node: Node) -> None:
        if (template := node.parent) and template.type == "template_declaration":
            for generic in children(template.child_by_field_name("parameters")):
                if generic.type.endswith("type_parameter_declaration"):
                    self.bind(type_name(text(child(generic))), None)

    def on_function(self, node: Node) -> None:
        body = child(node, "field_initializer_list") or node.child_by_field_name("body")
        declarator = read_declarator(node.child_by_field_name("declarator"))
        if node.start_point[1] == 0 and self.outline.kind in ("function", "block"):
            # A syntax error has left the function before this one open.
            self.scope = self.around({"package"}) or 0
        # After a macro with no semicolon, `else if (a) {…}` looks like a function.
        if declarator.function and text(declarator.name) != "if" and not child(node, "delete_method_clause"):
            self._function(node, declarator, body, is_defined=True)

    def _function(self, node: Node, declarator: Declarator, body: Node | None, *, is_defined: bool) -> None:
        *scopes, name = name_parts(declarator.name)[0]
        result = node.child_by_field_name("type")
        if scopes:
            self._extend(node, scopes)
        is_member = self.outline.kind in TYPES
        constructs = is_member and not result and name == self.outline.name.rpartition(".")[2]
        is_static = any(text(word) == "static" for word in children(node, "storage_class_specifier"))
        self.open(
            node,
            "lambda" if not is_defined else "constructor" if constructs else "function",
            declarator.name if text(declarator.name) == name else name,
            body=body,
            signature=self.header(node, body),
            guards=written(children(node, "attribute_specifier", "attribute_declaration")),
            entry="main" if name in _MAINS and not is_member else "",
            visibility="static" if is_static and not is_member else "",
        )
        # With no result, it is a macro that defines a function, such as `TEST(a, b) {…}`.
        if result or is_member:
            self.define("constructor" if constructs else facts.INVOKED if name == "operator()" else None)
        self._generics(node)
        self._parameters(declarator.function)
        trailing = child(child(declarator.function, "trailing_return_type"))
        self.returns(self._variable(self.typed(trailing or result), declarator._replace(function=None)))

    def _parameters(self, function: Node | None) -> None:
        parameters = function.child_by_field_name("parameters") if function else None
        for node in parameters.children if parameters else ():
            if node.type == "..." or node.type.startswith("variadic"):
                self.parameter("", None, "variadic")
            elif node.type.endswith("parameter_declaration") and text(node) != "void":
                declarator = read_declarator(node.child_by_field_name("declarator"))
                value = self._variable(self.typed(node.child_by_field_name("type")), declarator)
                self.parameter(text(declarator.name), value, "optional" if node.type.startswith("optional") else "")

    def on_declaration(self, node: Node) -> None:
        written_type = node.child_by_field_name("type")
        declared = self.typed(written_type)
        is_local = self.outline.kind not in TYPES and self.outline.kind != "package"
        for part in node.children_by_field_name("declarator"):
            declarator = read_declarator(part)
            if declarator.is_function and not is_local:
                return self._prototype(node, declarator)
            initial = part.child_by_field_name("value") or node.child_by_field_name("value")
            if declarator.is_function:
                if not self._construction(part, declared, declarator):
                    continue
                declarator = declarator._replace(function=None)
            elif is_local and not declarator.is_indirect and (not initial or initial.type.endswith("_list")):
                self.invoke(declarator.name or part, ("constructed", declared), children(initial), "constructor")
            value = self._variable(declared, declarator) if declared else self.expression(initial)
            self.bind(text(declarator.name), value, at=part.end_byte if is_local else 0)
        return None

    def _construction(self, node: Node, declared: Expression, declarator: Declarator) -> bool:
        """In a function, `Lock lock(mutex, owner());` looks like a prototype, and seldom is one."""
        given = children(declarator.function and declarator.function.child_by_field_name("parameters"))
        arguments = []
        for argument in given:
            *scopes, name = name_parts(argument.child_by_field_name("type"))[0]
            value, rest = self._path(scopes, name), argument.child_by_field_name("declarator")
            if not name or (rest and rest.type not in ("abstract_function_declarator", "parenthesized_declarator")):
                return False
            if rest:
                self.call(argument, value)
            arguments.append(facts.result(value) if rest else value)
        if given:
            self.call(node, ("class", declared), tuple(arguments), "constructor")
        return bool(given)

    def _prototype(self, node: Node, declarator: Declarator) -> None:
        """It is no definition, unless it is pure virtual. It is kept for the default arguments that only it has."""
        if node.parent and node.parent.type == "friend_declaration":
            return
        is_pure = text(node.child_by_field_name("default_value")) == "0"
        parameters = declarator.function and declarator.function.child_by_field_name("parameters")
        if self.outline.kind in TYPES or child(parameters, "optional_parameter_declaration"):
            self._function(node, declarator, None, is_defined=is_pure)

    def on_lambda(self, node: Node) -> None:
        self.open(node, "lambda")
        self._parameters(node.child_by_field_name("declarator"))

    def on_catch(self, node: Node) -> None:
        self.open(node, "block")
        self._parameters(node)

    def on_loop(self, node: Node) -> None:
        self.open(node, "block")
        value = self.typed(node.child_by_field_name("type")) or facts.each(self.field(node, "right"))
        name = read_declarator(node.child_by_field_name("declarator")).name
        self.bind(text(name), value, at=(node.child_by_field_name("body") or node).start_byte)

    def on_call(self, node: Node) -> None:
        function = node.child_by_field_name("function") or node
        names, generics = name_parts(function)
        arguments = children(node.child_by_field_name("arguments"))
        if generics and names[-1] in _MAKERS:
            self.invoke(function, ("class", self.typed(generics[0])), arguments, "constructor")
        else:
            self.invoke(function, self.expression(function), arguments)

    def on_new(self, node: Node) -> None:
        if made := node.child_by_field_name("type"):
            arguments = children(node.child_by_field_name("arguments") or node.child_by_field_name("value"))
            self.invoke(made, ("class", self.typed(made)), arguments, "constructor")

    def on_initializer(self, node: Node) -> None:
        """`Base(a)` or `field(a)` before a constructor's body. A field may be a pointer, so only a base counts."""
        if len(parts := children(node)) > 1:
            *scopes, name = name_parts(parts[0])[0]
            self.invoke(parts[0], self._path(scopes, type_name(name)), children(parts[-1]), "constructor")
