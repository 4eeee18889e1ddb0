"""C#: reading a file."""

import re

from tree_sitter import Node

from ... import facts
from ...facts import Expression
from ...reader import TYPES, child, children, quoted, text
from ..annotations import entry_of, name_of, written
from ..nominal import NominalReader, type_name

_MAP = re.compile(r"Map(Get|Post|Put|Patch|Delete|Methods|)")
_PAGE_HANDLER = re.compile(r"On(Get|Post|Put|Patch|Delete|Head)\w*")
_LAMBDAS = ("lambda_expression", "anonymous_method_expression")
_CONSTRAINTS = "type_parameter_constraints_clause"
_LITERALS = {
    "string_literal": "string",
    "verbatim_string_literal": "string",
    "raw_string_literal": "string",
    "interpolated_string_expression": "string",
    "character_literal": "char",
    "integer_literal": "int",
    "real_literal": "double",
    "boolean_literal": "bool",
    "typeof_expression": "Type",
}


class CSharpReader(NominalReader):
    sequences = frozenset(
        {"IEnumerable", "IAsyncEnumerable", "IQueryable", "ICollection", "IReadOnlyCollection", "IList", "List"}
        | {"IReadOnlyList", "ISet", "HashSet", "Queue", "Stack", "DbSet", "Span", "ReadOnlySpan"}
    )
    maps = frozenset({"Dictionary", "IDictionary", "IReadOnlyDictionary", "ConcurrentDictionary"})
    wrappers = frozenset({"Task", "ValueTask"})

    def begin(self, root: Node) -> None:
        self._root = root
        self._routed: dict[int, tuple[str, list[str]]] = {}
        self.namespace(root, [])
        self._global = self.scope

    def on_script(self, node: Node) -> None:
        if self.scope == self._global:
            last = children(self._root, "global_statement")[-1]
            self.open(node, "function", "Main", last=last, entry="main", signature="top-level statements")

    def typed(self, node: Node | None) -> Expression:
        return facts.instance(self._type(node))

    def _type(self, node: Node | None) -> Expression:
        if node and node.type == "identifier":
            return None if text(node) == "dynamic" else type_name(text(node))
        return self.expression(node)

    def translate(self, node: Node) -> Expression:
        match node.type:
            case "this":
                return self.this()
            case "base":
                return self.base()
            case "generic_name":
                arguments = children(child(node, "type_argument_list"))
                return self.generic(text(child(node)), _spelled(node), arguments)
            case "qualified_name" | "member_access_expression" | "member_binding_expression":
                return facts.member(self._receiver(node), _spelled(node.child_by_field_name("name")))
            case "alias_qualified_name":
                return facts.member(facts.GLOBAL, _spelled(node.child_by_field_name("name")))
            case "invocation_expression":
                callee = self._callee(node)
                if isinstance(callee, tuple) and callee[2] in ("ConfigureAwait", "ToString"):
                    return facts.builtin("string") if callee[2] == "ToString" else callee[1]
                return facts.result(callee, self.values(_arguments(node)))
            case "object_creation_expression" | "cast_expression" | "nullable_type" | "ref_type":
                return self.typed(node.child_by_field_name("type"))
            case "declaration_expression" | "array_creation_expression":
                return self.typed(node.child_by_field_name("type"))
            case "as_expression":
                return self.typed(node.child_by_field_name("right"))
            case "array_type":
                return facts.container(self.typed(node.child_by_field_name("type")))
            case "element_access_expression":
                return facts.element(self.field(node, "expression"))
            case "parenthesized_expression" | "await_expression" | "postfix_unary_expression":
                return self.expression(child(node))
            case "conditional_access_expression":
                return self.expression(children(node)[-1])
            case "conditional_expression":
                return facts.either(self.field(node, "consequence"), self.field(node, "alternative"))
            case "binary_expression" if text(node.child_by_field_name("operator")) == "??":
                return facts.either(self.field(node, "left"), self.field(node, "right"))
            case "predefined_type":
                return facts.builtin(text(node))
            case "lambda_expression" | "anonymous_method_expression":
                return facts.opened_at(node.start_byte)
        return facts.builtin(_LITERALS[node.type]) if node.type in _LITERALS else None

    def _receiver(self, access: Node) -> Expression:
        if access.type != "member_binding_expression":
            return self.expression(access.child_by_field_name("expression") or child(access))
        outer = access.parent
        while outer and not (outer.type == "conditional_access_expression" and outer.start_byte < access.start_byte):
            outer = outer.parent
        return self.field(outer, "condition") if outer else None

    def _callee(self, call: Node) -> Expression:
        """A generic method goes by its plain name."""
        function = call.child_by_field_name("function") or call
        if function.type == "conditional_access_expression":
            function = children(function)[-1]
        name = _method_name(function)
        if function.type in ("member_access_expression", "member_binding_expression"):
            return facts.member(self._receiver(function), name)
        return name if function.type in ("identifier", "generic_name") else None

    def on_using(self, node: Node) -> None:
        target, alias = children(node)[-1:], node.child_by_field_name("name")
        for_all_files = node.children[0].type == "global"
        into = self.scope if for_all_files or self.scope != self._global else 0
        names = re.sub(r"<.*|global::", "", text(target[0]) if target else "").split(".")
        value = self.dotted(names, facts.GLOBAL)
        if self.scope != self._global:
            value = facts.either(value, self.dotted(names))
        if alias and target != [alias]:
            for name in text(alias), type_name(text(alias)):
                self.bind(name, facts.either(value, self._type(target[0])), into=into if for_all_files else 0)
        else:
            self.outlines[into].wildcards.append(value)

    def on_namespace(self, node: Node) -> None:
        last = self._root if node.type.startswith("file") else None
        self.namespace(node, text(node.child_by_field_name("name")).split("."), last=last)

    def _open(self, node: Node, kind: str, name: Node | str | None, shared: str | None = None) -> None:
        lists, words = children(node, "attribute_list"), [text(word) for word in children(node, "modifier")]
        guards = written((attribute for group in lists for attribute in children(group, "attribute")), "[{}]")
        body = node.child_by_field_name("body") or child(node, "accessor_list", "arrow_expression_clause")
        self.open(
            node,
            kind,
            name,
            guards=guards,
            entry=self._entry(text(name), guards, words) if kind == "function" and isinstance(name, Node) else "",
            visibility=" ".join(word for word in words if word in ("public", "protected", "internal", "private")),
            signature=self.signature(node, body, lists),
            shared=shared,
        )
        bounds = {text(child(clause)): children(clause)[1:] for clause in children(node, _CONSTRAINTS)}
        for generic in children(child(node, "type_parameter_list")):
            label = text(generic.child_by_field_name("name"))
            types = (self.typed(bound.child_by_field_name("type")) for bound in bounds.get(label, ()))
            self.bind(type_name(label), facts.either(*types))

    def _entry(self, name: str, guards: list[str], words: list[str]) -> str:
        owner = self.outline
        if name == "Main" and "static" in words:
            return "main"
        if owner.kind != "class" or any(name_of(guard) == "NonAction" for guard in guards):
            return ""
        if declared := entry_of(guards, owner.guards):
            return declared.replace("[controller]", owner.name.removesuffix("Controller")).replace("[action]", name)
        if any(name_of(guard) in ("Function", "FunctionName") for guard in guards):
            return "cloud function"
        if "public" not in words or "static" in words:
            return ""
        bases = owner.signature.partition(":")[2]
        if "override" not in words and re.search(r"Controller(Base)?\b|\bHub\b", f"{owner.name} {bases}") and bases:
            return "controller action"
        return "page handler" if _PAGE_HANDLER.fullmatch(name) and "Model" in bases else ""

    def on_class(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        arity = len(children(child(node, "type_parameter_list")))
        is_partial = any(text(word) == "partial" for word in children(node, "modifier"))
        kind = node.type.removesuffix("_declaration").replace("record", "class")
        self._open(node, kind, name, self.key(type_name(text(name), arity)) if is_partial else None)
        self.define(type_name(text(name), arity))
        if not arity:
            self.define()
        for base in children(child(node, "base_list")):
            self.outline.bases.append(self._type(child(base) if base.type == "primary_constructor_base_type" else base))
        for constant in children(child(node, "enum_member_declaration_list")):
            self.bind(text(constant.child_by_field_name("name")), self.this())
        for parameter in children(child(node, "parameter_list"), "parameter"):
            self.bind(text(parameter.child_by_field_name("name")), self.typed(parameter.child_by_field_name("type")))

    def on_method(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        if node.type == "constructor_declaration":
            self._open(node, "constructor", name)
            if not any(text(word) == "static" for word in children(node, "modifier")):
                self.define("constructor")
        elif node.type in ("method_declaration", "local_function_statement"):
            self._open(node, "function", name)
            self.define()
        else:
            operator = node.child_by_field_name("operator") or node.child_by_field_name("type")
            self._open(node, "function", f"~{text(name)}" if name else f"operator {text(operator)}")
        self._parameters(node)
        self.returns(self.typed(node.child_by_field_name("returns") or node.child_by_field_name("type")))

    def _parameters(self, function: Node) -> None:
        parameters = function.child_by_field_name("parameters")
        if parameters is None:
            return
        lone = parameters.type in ("implicit_parameter", "identifier")
        for position, node in enumerate([parameters] if lone else children(parameters, "parameter")):
            declared = node.child_by_field_name("type")
            value = self.typed(declared) if declared else self.supplied(function, position)
            mode = "optional" if any(part.type == "=" for part in node.children) else ""
            self.parameter(text(node.child_by_field_name("name") or node), value, mode)
        if rest := parameters.child_by_field_name("name"):
            value = self.typed(parameters.child_by_field_name("type"))
            self.parameter("", facts.element(value), "variadic")
            self.bind(text(rest), value)

    def on_property(self, node: Node) -> None:
        name, value = node.child_by_field_name("name"), self.typed(node.child_by_field_name("type"))
        self.bind(text(name) or facts.ELEMENT, value)
        self._open(node, "variable", name or "this[]")
        self.bind("value", value, at=node.start_byte + 1)
        self._parameters(node)

    def on_lambda(self, node: Node) -> None:
        if routed := self._routed.pop(node.id, None):
            route, guards = routed
            lists = children(node, "attribute_list")
            header = self.signature(node, node.child_by_field_name("body"), lists).rstrip().removesuffix("=>")
            self.open(node, "function", route, entry=f"route {route}", guards=written(lists) + guards, signature=header)
        else:
            self.open(node, "lambda")
        self._parameters(node)

    def on_variables(self, node: Node) -> None:
        declared = node.child_by_field_name("type")
        for declarator in children(node, "variable_declarator"):
            name, *initial = children(declarator) or [declarator]
            inferred = declared and declared.type == "implicit_type" and initial
            value = self.expression(initial[-1]) if inferred else self.typed(declared)
            self.bind(text(name), value, at=0 if self.outline.kind in TYPES else declarator.end_byte)

    def on_loop(self, node: Node) -> None:
        self.open(node, "block")
        value = self.typed(node.child_by_field_name("type")) or facts.each(self.field(node, "right"))
        self.bind(
            text(node.child_by_field_name("left")), value, at=(node.child_by_field_name("body") or node).start_byte
        )

    def on_pattern(self, node: Node) -> None:
        if name := node.child_by_field_name("name"):
            self.bind(text(name), self.typed(node.child_by_field_name("type")), at=node.end_byte)

    def on_call(self, node: Node) -> None:
        function, arguments = node.child_by_field_name("function") or node, _arguments(node)
        if function.type == "identifier" and text(function) == "nameof":
            return
        self.invoke(function, self._callee(node), arguments)
        if len(arguments) > 1 and (verb := _MAP.fullmatch(_method_name(function))) and "string" in arguments[0].type:
            route = quoted(f"{verb[1].upper().replace('METHODS', '')} {text(arguments[0]).strip('@$').strip(chr(34))}")
            if arguments[-1].type in _LAMBDAS:
                self._routed[arguments[-1].id] = (route, _requirements(node))
            else:
                self.route(node, self.expression(arguments[-1]), f"route {route}", _requirements(node))

    def on_new(self, node: Node) -> None:
        made = node.child_by_field_name("type")
        holder = node.parent
        if not made and holder and holder.type in ("variable_declarator", "property_declaration"):
            declaration = holder.parent if holder.type == "variable_declarator" else holder
            made = (declaration or holder).child_by_field_name("type")
        if made and made.type == "nullable_type":
            made = child(made)
        self.invoke(node.children[0], self._type(made), _arguments(node), "constructor")

    def on_initializer(self, node: Node) -> None:
        is_base = any(part.type == "base" for part in node.children)
        self.invoke(node, self.base() if is_base else self.around(TYPES), _arguments(node), "constructor")


def _spelled(name: Node | None) -> str:
    if name and name.type == "generic_name":
        return type_name(text(child(name)), len(children(child(name, "type_argument_list"))))
    return text(name)


def _method_name(function: Node) -> str:
    name = function.child_by_field_name("name") or function
    return text(child(name) if name.type == "generic_name" else name if name.type == "identifier" else None)


def _arguments(call: Node) -> list[Node]:
    return [(children(argument) or [argument])[-1] for argument in children(child(call, "argument_list"))]


def _requirements(mapping: Node) -> list[str]:
    """Such as the `.RequireAuthorization()` that follows `app.MapGet(…)`."""
    found = []
    while (access := mapping.parent) and access.type == "member_access_expression" and access.parent:
        mapping = access.parent
        if (name := _method_name(access)).startswith(("Require", "Allow", "Disable", "AddEndpointFilter")):
            found.append(quoted(name + text(mapping.child_by_field_name("arguments"))))
    return found
