"""Rust: reading a file. Types and modules, values, and fields each have names of their own."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ... import facts
from ...facts import Expression
from ...reader import HTTP_VERBS, MAX_DEPTH, TYPES, child, children, quoted, text
from ..annotations import entry_of, name_of, written
from ..nominal import NominalReader, type_name
from .macros import PATHS, calls_in, unwrapped

_VERB = re.compile(f"{HTTP_VERBS}|any")
_PROGRAM = re.compile(r"#\[(program|contractimpl|near|near_bindgen|pallet::call|public|contract)\b")
_CONTRACT_ENTRY = re.compile(r"\bentry_point\b|^#\[(ink\(message|(ic_cdk::)?(update|query)\b|sv::msg)")
_TUPLE = "ordered_field_declaration_list"


class RustReader(NominalReader):
    names = frozenset()
    sequences = frozenset({"Option", "Result", "Vec", "VecDeque", "HashSet", "BTreeSet", "Iter"})
    maps = frozenset({"HashMap", "BTreeMap", "IndexMap"})
    wrappers = frozenset(
        {"Box", "Rc", "Arc", "Pin", "Cow", "Mutex", "RwLock", "RefCell", "MutexGuard", "Ref", "RefMut"}
        | {"Data", "State", "Json", "Form", "Query", "Extension", "Account", "InterfaceAccount", "AccountLoader"}
    )

    def simplified(self, root: Node) -> bytes:
        return unwrapped(root, self.source)

    def begin(self, root: Node) -> None:
        self._routed: dict[int, str] = {}

    def _path(self, node: Node | None) -> Expression:
        """A path that ends in a type or a module."""
        if node is None:
            return None
        if node.type == "scoped_identifier":
            return self._segments(text(node).split("::"), is_type=True) if "<" not in text(node) else None
        return self._segments([text(node)], is_type=True) if node.type in PATHS else self.expression(node)

    def _segments(self, names: list[str], *, is_type: bool = False) -> Expression:
        found: Expression = None
        names = [name for name in map(str.strip, names[:MAX_DEPTH]) if name]
        for position, name in enumerate(names, 1):
            if name in ("crate", "$crate", "self", "super"):
                module = self.around({"namespace", "module"}) if found is None else found
                found = module if name == "self" else (name.lstrip("$"), module)
            elif name == "Self":
                found = self.around(TYPES)
            else:
                spelled = type_name(name) if is_type or position < len(names) else name
                found = spelled if position == 1 else facts.member(found, spelled)
        return found

    def translate(self, node: Node) -> Expression:
        match node.type:
            case "identifier":
                return self.around(TYPES) if text(node) == "Self" else text(node)
            case "self":
                return self.this()
            case "type_identifier":
                return self._path(node)
            case "scoped_identifier" | "scoped_type_identifier":
                name = text(node.child_by_field_name("name"))
                path = self._path(node.child_by_field_name("path"))
                return facts.member(path, name if node.type == "scoped_identifier" else type_name(name))
            case "generic_type" | "generic_type_with_turbofish":
                named = node.child_by_field_name("type")
                arguments = [part for part in children(child(node, "type_arguments")) if part.type != "lifetime"]
                name = text(named).rpartition("::")[2]
                if name == "Context" and arguments:
                    return ("context", self._path(named), self.typed(arguments[-1]))
                return self.generic("Result" if name.endswith("Result") else name, self._path(named), arguments)
            case "field_expression":
                return facts.member(self.field(node, "value"), "." + text(node.child_by_field_name("field")))
            case "call_expression":
                callee = self._callee(node.child_by_field_name("function"))
                first = self.values(children(node.child_by_field_name("arguments"))[:1])
                return self._wrapped(node, first) or facts.result(callee, first)
            case "struct_expression":
                return facts.instance(self._path(node.child_by_field_name("name")))
            case "reference_type" | "pointer_type" | "type_cast_expression" | "qualified_type":
                return self.typed(node.child_by_field_name("type"))
            case "dynamic_type" | "abstract_type":
                return self.field(node, "trait")
            case "reference_expression":
                return self.field(node, "value")
            case "await_expression" | "parenthesized_expression" | "unary_expression" | "bracketed_type":
                return self.expression(child(node))
            case "bounded_type" | "trait_bounds":
                return facts.either(*self.values(children(node)))
            case "try_expression":
                return ("unwrapped", self.expression(child(node)))
            case "index_expression":
                whole = self.expression(child(node))
                return whole if child(node, "range_expression") else facts.element(whole)
            case "array_type":
                return facts.container(self.typed(node.child_by_field_name("element")))
            case "tuple_type":
                return facts.several(*map(self.typed, children(node)))
            case "tuple_expression":
                return facts.several(*self.values(children(node)))
            case "function_type":
                return facts.function_type((), self.typed(node.child_by_field_name("return_type")))
            case "closure_expression":
                return facts.opened_at(node.start_byte)
            case "primitive_type":
                return facts.builtin(text(node))
            case "string_literal" | "raw_string_literal":
                return facts.builtin("str")
        return None

    def _wrapped(self, call: Node, arguments: tuple[Expression, ...]) -> Expression:
        function = call.child_by_field_name("function") or call
        if not arguments or function.type not in ("identifier", "scoped_identifier"):
            return None
        *_, owner, name = ["", *text(function).split("::")]
        if name in ("Some", "Ok"):
            return facts.container(arguments[0])
        return arguments[0] if owner in self.wrappers and name in ("new", "clone") else None

    def _callee(self, function: Node | None) -> Expression:
        if function and function.type == "generic_function":
            function = function.child_by_field_name("function")
        if function and function.type == "field_expression":
            return self.selection(function, "value", "field")
        return self.expression(function)

    def on_use(self, node: Node) -> None:
        for names, alias in _used(node.child_by_field_name("argument"), []):
            if names[:1] == ["crate"]:
                self.imported("::".join(names))
            if alias == "*":
                self.outline.wildcards.append(self._segments(names, is_type=True))
            else:
                self.bind(type_name(alias), self._segments(names, is_type=True))
                if names[-1] not in ("self", "super", "crate"):
                    self.bind(alias, self._segments(names))

    def on_crate(self, node: Node) -> None:
        self.bind(type_name(text(node.child_by_field_name("alias"))), self._path(node.child_by_field_name("name")))

    def on_module(self, node: Node) -> None:
        name = text(node.child_by_field_name("name"))
        if node.child_by_field_name("body"):
            self._open(node, "namespace")
            self.define(type_name(name))
            return
        folders, scope = [], self.outline
        while scope.parent >= 0:
            folders += [scope.name] if scope.kind == "namespace" else []
            scope = self.outlines[scope.parent]
        paths = [re.findall(r'"(.*?)"', line) for line in written(_attributes(node)) if name_of(line) == "path"]
        self.bind(
            type_name(name),
            self.imported("/".join([*reversed(folders), *(paths[0] if paths else [name.removeprefix("r#")])])),
        )

    def _open(self, node: Node, kind: str, entry: str = "") -> None:
        attributes = _attributes(node)
        guards = written(attributes)
        for field in children(child(node, "field_declaration_list"), "field_declaration"):
            # Anchor checks the accounts of an instruction by these.
            constraints = (line for line in written(_attributes(field)) if name_of(line) == "account")
            guards += [f"{text(field.child_by_field_name('name'))}: {line}" for line in constraints]
        self.open(
            node,
            kind,
            node.child_by_field_name("name"),
            body=node.child_by_field_name("body") or child(node, "macro_rule"),
            first=attributes[0] if attributes else None,
            guards=guards,
            entry=entry or (entry_of(guards) if kind == "function" else ""),
            visibility=text(child(node, "visibility_modifier")),
        )
        self._generics(node)

    def _generics(self, node: Node) -> None:
        for generic in children(node.child_by_field_name("type_parameters")) + children(child(node, "where_clause")):
            name = generic.child_by_field_name("name") or generic.child_by_field_name("left")
            if name and name.type == "type_identifier":
                self.bind(type_name(text(name)), self.field(generic, "bounds"))

    def on_type(self, node: Node) -> None:
        self._open(node, node.type.removesuffix("_item").replace("union", "struct"))
        self.define(type_name(self.outline.name))
        self.outline.bases.extend(self.values(children(node.child_by_field_name("bounds"))))
        body = node.child_by_field_name("body")
        if node.type == "struct_item" and (body is None or body.type.startswith("ordered")):
            self.define()
        for name, value in self._fields(body):
            self.bind(f".{name}", value)
        for variant in children(body, "enum_variant"):
            label = text(variant.child_by_field_name("name"))
            self.bind(label, ("variant", self.this()) if child(variant, _TUPLE) else self.this())
            self.bind(type_name(label), self.scope)
            for name, value in self._fields(variant.child_by_field_name("body")):
                self.bind(f"{label}.{name}", value)

    def _fields(self, body: Node | None) -> list[tuple[str, Expression]]:
        if body and body.type == _TUPLE:
            return [(str(position), self.typed(of)) for position, of in enumerate(body.children_by_field_name("type"))]
        return [
            (text(field.child_by_field_name("name")), self.typed(field.child_by_field_name("type")))
            for field in children(body, "field_declaration")
        ]

    def on_alias(self, node: Node) -> None:
        self.bind(type_name(text(node.child_by_field_name("name"))), self.field(node, "type"))

    def on_impl(self, node: Node) -> None:
        owner, trait = node.child_by_field_name("type"), node.child_by_field_name("trait")
        named = (owner.child_by_field_name("type") if owner and owner.type == "generic_type" else None) or owner
        label = re.sub(r"<.*|.*(::|[&\s])", "", text(named).partition("<")[0])
        bases = [self.expression(trait)]
        self.open(node, "extension", label, owner=self.expression(named), bases=bases, signature="")
        self._generics(node)

    def on_function(self, node: Node) -> None:
        name, outer = text(node.child_by_field_name("name")), self.outline
        marks = [
            *outer.guards,
            *(map(text, _attributes(node.parent.parent)) if node.parent and node.parent.parent else ()),
        ]
        entry = "main" if name == "main" and outer.kind == "module" else ""
        if child(node, "visibility_modifier") and any(map(_PROGRAM.match, marks)):
            entry = "instruction"
        elif any(_CONTRACT_ENTRY.search(text(attribute)) for attribute in _attributes(node)):
            entry = "contract entry"
        self._open(node, "function", entry)
        self.define()
        for parameter in children(node.child_by_field_name("parameters"), "parameter"):
            value = self.typed(parameter.child_by_field_name("type"))
            self.parameter("", value)
            self._unpack(parameter.child_by_field_name("pattern"), value, node.start_byte + 1)
        self.returns(self.typed(node.child_by_field_name("return_type")))

    def on_macro(self, node: Node) -> None:
        self._open(node, "macro")
        self.define(f"{self.outline.name}!")
        for rule in children(node, "macro_rule"):
            self._scan(rule.child_by_field_name("right"))

    def on_constant(self, node: Node) -> None:
        self.bind(text(node.child_by_field_name("name")), self.typed(node.child_by_field_name("type")))

    def on_closure(self, node: Node) -> None:
        route = self._routed.pop(node.id, "")
        kind, entry = ("function", f"route {route}") if route else ("lambda", "")
        self.open(node, kind, route, body=node.child_by_field_name("body"), entry=entry)
        for position, parameter in enumerate(children(node.child_by_field_name("parameters"))):
            value = self.typed(parameter.child_by_field_name("type")) or self.supplied(node, position)
            pattern = parameter.child_by_field_name("pattern") if parameter.type == "parameter" else parameter
            self._unpack(pattern, value, node.start_byte + 1)

    def on_let(self, node: Node) -> None:
        pattern = node.child_by_field_name("pattern")
        value = self.typed(node.child_by_field_name("type")) or self.field(node, "value")
        if node.type == "let_declaration" and text(pattern) in self.outline.names and self._level < MAX_DEPTH:
            # The new variable hides the old one even if nothing is known of it.
            self.open(node, "block", last=node.parent)
        self._unpack(pattern, value, node.end_byte)

    def on_loop(self, node: Node) -> None:
        self.open(node, "block")
        at = (node.child_by_field_name("body") or node).start_byte
        self._unpack(node.child_by_field_name("pattern"), facts.each(self.field(node, "value")), at)

    def on_arm(self, node: Node) -> None:
        self.open(node, "block")
        matched = self.field(node.parent.parent, "value") if node.parent and node.parent.parent else None
        self._unpack(child(node.child_by_field_name("pattern")), matched, node.start_byte + 1)

    def _unpack(self, pattern: Node | None, value: Expression, at: int, depth: int = 0) -> None:
        if pattern is None or depth > MAX_DEPTH:
            return
        parts = children(pattern)
        inner: list[tuple[Node | None, Expression]] = []
        match pattern.type:
            case "identifier" | "shorthand_field_identifier" if not text(pattern)[:1].isupper():
                self.bind(text(pattern), value, at=at)
            case "tuple_pattern" | "slice_pattern":
                inner = [(part, facts.item(value, position)) for position, part in enumerate(parts)]
            case "tuple_struct_pattern" | "struct_pattern" if parts:
                label, owner = text(parts[0]).rpartition("::")[2], facts.instance(self._path(parts[0]))
                for position, part in enumerate(parts[1:]):
                    name = part.child_by_field_name("name") if part.type == "field_pattern" else None
                    key = text(name) or position
                    held = facts.either(facts.member(owner, f"{label}.{key}"), facts.member(owner, f".{key}"))
                    if label in ("Some", "Ok"):
                        held = ("unwrapped", value)
                    elif label in self.wrappers:
                        held = value
                    inner.append(((part.child_by_field_name("pattern") or name) if name else part, held))
            case "ref_pattern" | "mut_pattern" | "reference_pattern" | "or_pattern" | "captured_pattern":
                inner = [(part, value) for part in parts]
        for nested, held in inner:
            self._unpack(nested, held, at, depth + 1)

    def on_call(self, node: Node) -> None:
        function, arguments = node.child_by_field_name("function"), children(node.child_by_field_name("arguments"))
        self.invoke(function or node, self._callee(function), arguments)
        if function and text(function.child_by_field_name("field")) == "route" and arguments:
            self._route(arguments[-1], text(arguments[0]).strip('"') if len(arguments) > 1 else "")

    def _route(self, chain: Node | None, path: str) -> None:
        """axum's `get(a).post(b)`, or actix's `web::get().to(a)`."""
        handler = None
        while chain and chain.type == "call_expression" and (function := chain.child_by_field_name("function")):
            name = text(function.child_by_field_name("field") or function.child_by_field_name("name") or function)
            if name == "to" or _VERB.fullmatch(name):
                handler = child(chain.child_by_field_name("arguments")) or handler
            if handler and _VERB.fullmatch(name):
                route = self._routed[handler.id] = quoted(f"{name.upper()} {path}")
                self.route(handler, self._callee(handler), f"route {route}")
            chain = function.child_by_field_name("value")

    def on_literal(self, node: Node) -> None:
        if name := node.child_by_field_name("name"):
            self.call(name, self._path(name), kind="constructor")

    def on_invocation(self, node: Node) -> None:
        if name := node.child_by_field_name("macro"):
            self.call(name, self._segments(f"{text(name)}!".split("::")))
        if text(name).endswith("entrypoint"):  # of a Solana program
            self.route(node, self.expression(child(child(node, "token_tree"))), "contract entry")
        self._scan(child(node, "token_tree"))

    def _scan(self, tree: Node | None) -> None:
        for token, callee in calls_in(tree, self._segments, self.this()):
            self.call(token, callee)


def _attributes(item: Node) -> list[Node]:
    found = []
    node = item.prev_named_sibling
    while node and (node.type == "attribute_item" or node.type.endswith("comment")):
        found += [node] if node.type == "attribute_item" else []
        node = node.prev_named_sibling
    return found[::-1]


def _used(tree: Node | None, prefix: list[str], depth: int = 0) -> Iterator[tuple[list[str], str]]:
    """Each path in a `use`, with the name that it gets, or a star."""
    if tree is None or depth > MAX_DEPTH:
        return
    if tree.type in ("use_list", "scoped_use_list"):
        path = tree.child_by_field_name("path")
        for item in children(tree.child_by_field_name("list") or tree):
            yield from _used(item, prefix + (text(path).split("::") if path else []), depth + 1)
        return
    names = prefix + text(tree.child_by_field_name("path") if tree.type == "use_as_clause" else tree).split("::")
    if names[-1] == "*":
        yield names[:-1], "*"
    else:
        own = names[-2] if names[-1] == "self" and prefix else names[-1]
        yield names, text(tree.child_by_field_name("alias")) or own
