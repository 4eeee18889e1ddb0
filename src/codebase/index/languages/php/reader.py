"""PHP. A file alone says the full name of each class that it mentions, so all are bound under those, in one scope."""

import re

from tree_sitter import Node

from ... import facts
from ...facts import Expression
from ...reader import TYPES, child, children, quoted, text
from ..annotations import entry_of, written
from ..nominal import NominalReader

_GLOBAL = 1
_NAMES = ("name", "qualified_name", "relative_name")
_STRINGS = ("string", "encapsed_string")
_LAMBDAS = ("anonymous_function", "arrow_function")
_VERB = re.compile(r"get|post|put|patch|delete|options|any|match")
_ROUTER = re.compile(r"[\w\\]*Route::|\$(app|router|route|routes|group)->")
_LISTS_ROUTES = re.compile(rb"Illuminate|Symfony|Http\\Controllers")
_RESOURCE = ("index", "create", "store", "show", "edit", "update", "destroy")
_DOCUMENTED = re.compile(r"@(var|return|param|property(?:-read)?) +\??([\w\\]+)(\[\])?\S* *(\$\w+)?")
_NO_CLASS = frozenset({"mixed", "object", "callable", "iterable", "null", "void", "never", "false"})


class PhpReader(NominalReader):
    names = frozenset()

    def begin(self, root: Node) -> None:
        self.namespace(root, [])
        self._namespace = ""
        self._used: dict[tuple[str, str], str] = {}
        self._routed: dict[int, tuple[str, list[str]]] = {}
        self._groups: list[tuple[int, str, list[str]]] = []

    def _full(self, name: str, kind: str = "class") -> str:
        first, slash, rest = name.partition("\\")
        if not first:
            return name.lower()
        if first == "namespace":
            return f"{self._namespace}\\{rest}".lower()
        used = self._used.get(("class" if slash else kind, first.lower()))
        return (f"{used}{slash}{rest}" if used else f"{self._namespace}\\{name}").lower()

    def _class(self, name: str) -> Expression:
        if name in ("self", "static"):
            return self.around(TYPES)
        return self.base() if name == "parent" else None if name in _NO_CLASS else self._full(name)

    def _function(self, name: str) -> Expression:
        return facts.either(f"{self._full(name, 'function')}()", None if "\\" in name else f"\\{name.lower()}()")

    def translate(self, node: Node) -> Expression:
        match node.type:
            case "variable_name":
                return self.this() if text(node) == "$this" else text(node)
            case "name" | "qualified_name" | "relative_name" | "relative_scope" | "named_type" | "primitive_type":
                return self._class(text(node)) if node.type != "primitive_type" or text(node) == "static" else None
            case "member_access_expression" | "nullsafe_member_access_expression":
                return facts.member(self.field(node, "object"), "$" + text(node.child_by_field_name("name")))
            case "scoped_property_access_expression":
                return facts.member(self.field(node, "scope"), text(node.child_by_field_name("name")))
            case "class_constant_access_expression" if text(children(node)[-1]) == "class":
                return self.expression(child(node))
            case "object_creation_expression":
                made = child(node)
                is_anonymous = made and made.type == "anonymous_class"
                return facts.instance(
                    facts.opened_at(made.start_byte) if made and is_anonymous else self.expression(made)
                )
            case "optional_type" | "parenthesized_expression" | "clone_expression":
                return self.expression(child(node))
            case "union_type" | "intersection_type" | "type_list":
                return facts.either(*self.values(children(node)))
            case "binary_expression" if text(node.child_by_field_name("operator")) == "??":
                return facts.either(self.field(node, "left"), self.field(node, "right"))
            case "assignment_expression":
                return self.field(node, "right")
            case "subscript_expression":
                return facts.element(self.expression(child(node)))
            case "anonymous_function" | "arrow_function":
                return facts.opened_at(node.start_byte)
        return self._result(node) if node.type.endswith("call_expression") else None

    def _result(self, call: Node) -> Expression:
        name, arguments = call.child_by_field_name("function") or call.child_by_field_name("name"), _arguments(call)
        if text(name) in ("app", "resolve", "make", "get") and arguments and text(arguments[0]).endswith("::class"):
            return self.typed(arguments[0])  # from a service container
        return facts.result(self._callee(call))

    def _callee(self, call: Node) -> Expression:
        if function := call.child_by_field_name("function"):
            return self._function(text(function)) if function.type in _NAMES else self.expression(function)
        scope, name = call.child_by_field_name("scope"), text(call.child_by_field_name("name"))
        target = (
            self.this() if text(scope) == "static" else self.expression(scope or call.child_by_field_name("object"))
        )
        return facts.member(target, name)

    def _documented(self, node: Node) -> dict[str, Expression]:
        """The types in the comment before a node, by the variable's name or else the tag."""
        comment = node.prev_named_sibling
        found = {}
        for tag, name, is_list, variable in _DOCUMENTED.findall(text(comment) if comment and comment.is_extra else ""):
            value = facts.instance(self._class(name)) if name[0].isupper() or name in ("self", "static") else None
            found[variable if variable and tag != "return" else tag] = facts.container(value) if is_list else value
        return found

    def on_namespace(self, node: Node) -> None:
        name = text(node.child_by_field_name("name"))
        self._namespace, self._used = name and f"\\{name}", {}

    def on_use(self, node: Node) -> None:
        group = node.parent.parent if node.parent and node.parent.type == "namespace_use_group" else None
        name = "\\".join(filter(None, (text(child(group, "namespace_name")), text(child(node)).lstrip("\\"))))
        kind = text(node.child_by_field_name("type") or (group and group.child_by_field_name("type"))) or "class"
        alias = text(node.child_by_field_name("alias")) or name.rpartition("\\")[2]
        self._used[kind, alias.lower()] = f"\\{name}"
        if kind == "class":
            self.imported(f"\\{name}")

    def on_include(self, node: Node) -> None:
        if found := re.search(r"""["']/?([^"'$]+\.\w+)["'][\s)]*$""", text(node)[-300:]):
            self.imported(found[1])

    def _open(self, node: Node, kind: str, name: Node | str | None) -> None:
        attributes, comment = node.child_by_field_name("attributes"), node.prev_named_sibling
        guards = written((one for group in children(attributes) for one in children(group)), "#[{}]")
        if comment and comment.is_extra:
            guards += map(quoted, re.findall(r"@(?:Route|IsGranted|Security)\(.*\)", text(comment)))
        visibility = text(child(node, "visibility_modifier"))
        self.open(
            node,
            kind,
            name,
            guards=guards,
            entry=entry_of(guards, self.outline.guards) or self._action(node, visibility) if kind == "function" else "",
            visibility=visibility,
            signature=self.signature(node, node.child_by_field_name("body"), [attributes] if attributes else []),
        )

    def _action(self, method: Node, visibility: str) -> str:
        """Most frameworks route to a controller's public methods by name. Laravel and Symfony list their routes."""
        public = visibility in ("", "public") and not text(method.child_by_field_name("name")).startswith("_")
        by_name = self.outline.name.endswith("Controller") and not _LISTS_ROUTES.search(self.source)
        return "controller action" if public and by_name else ""

    def on_class(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        self._open(node, node.type.removesuffix("_declaration") if name else "class", name or "class@anonymous")
        if name:
            self.bind(f"{self._namespace}\\{text(name)}".lower(), self.scope, into=_GLOBAL)
        traits = children(node.child_by_field_name("body"), "use_declaration")
        for clause in traits + children(node, "base_clause", "class_interface_clause"):
            self.outline.bases.extend(self.values(children(clause, *_NAMES)))
        for variable, value in self._documented(node).items():
            self.bind(variable, value)

    def on_function(self, node: Node) -> None:
        name = text(node.child_by_field_name("name"))
        self._open(node, "constructor" if name == "__construct" else "function", node.child_by_field_name("name"))
        if node.type == "function_definition":
            self.bind(f"{self._namespace}\\{name}()".lower(), self.scope, into=_GLOBAL)
        else:
            self.define()
            if special := {"__construct": "constructor", "__invoke": facts.INVOKED}.get(name):
                self.define(special)
        self._parameters(node)

    def _parameters(self, function: Node) -> None:
        documented = self._documented(function)
        for node in children(function.child_by_field_name("parameters")):
            name = text(node.child_by_field_name("name")).lstrip("&")
            value = self.typed(node.child_by_field_name("type"))
            value = facts.container(value) if node.type == "variadic_parameter" else value or documented.get(name)
            self.bind(name, value, at=function.start_byte + 1)
            if node.type == "property_promotion_parameter":
                self.declare(name, value, into=self.outline.parent)
        self.returns(self.typed(function.child_by_field_name("return_type")) or documented.get("return"))

    def on_lambda(self, node: Node) -> None:
        route, guards = self._routed.pop(node.id, ("", []))
        kind, entry = ("function", f"route {route}") if route else ("lambda", "")
        self.open(node, kind, route, body=node.child_by_field_name("body"), guards=guards, entry=entry)
        self._parameters(node)

    def on_property(self, node: Node) -> None:
        documented = self._documented(node)
        for name in (text(child(element)) for element in children(node, "property_element")):
            value = self.typed(node.child_by_field_name("type")) or documented.get(name) or documented.get("var")
            self.declare(name, value)

    def on_assignment(self, node: Node) -> None:
        left, value = node.child_by_field_name("left") or node, self.field(node, "right")
        owner = self.around(TYPES)
        if left.type == "variable_name":
            documented = self._documented(node.parent or node)
            value = documented.get(text(left)) or documented.get("var") or value
            self.bind(text(left), value, at=node.end_byte, into=0 if self.scope == _GLOBAL else None)
        elif owner is not None and text(left.child_by_field_name("object")) == "$this":
            self.assign("$" + text(left.child_by_field_name("name")), value, at=node.end_byte, into=owner)

    def on_loop(self, node: Node) -> None:
        if len(parts := children(node)) > 1:
            name = children(parts[1])[-1] if parts[1].type == "pair" else parts[1]
            value = facts.element(self.expression(parts[0]))
            self.bind(text(name), value, at=name.end_byte, into=0 if self.scope == _GLOBAL else None)

    def on_catch(self, node: Node) -> None:
        if (name := node.child_by_field_name("name")) and self.scope != _GLOBAL:
            self.bind(text(name), self.typed(node.child_by_field_name("type")), at=name.end_byte)

    def on_new(self, node: Node) -> None:
        if (made := child(node)) and made.type in _NAMES:
            self.call(made, self.expression(made), kind="constructor")

    def on_callable(self, node: Node) -> None:
        self.call(node, self._handler(node), kind="reference")

    def on_call(self, node: Node) -> None:
        name = node.child_by_field_name("function") or node.child_by_field_name("name") or node
        is_handle = child(node.child_by_field_name("arguments"), "variadic_placeholder")
        self.call(name, self._callee(node), kind="reference" if is_handle else "call")
        arguments = _arguments(node)
        if text(name) == "add_action" and len(arguments) > 1:
            self.route(node, self._handler(arguments[1]), f"hook {_string(arguments[0])}")
        elif arguments and _ROUTER.match(self.source[node.start_byte : node.start_byte + 60].decode(errors="ignore")):
            self._route(node, text(name), arguments)

    def _route(self, call: Node, verb: str, arguments: list[Node]) -> None:
        """Laravel's and Slim's. A route has the prefix and middleware of its own chain of calls, and of its groups."""
        self._groups = [group for group in self._groups if group[0] > call.start_byte]
        _, prefix, guards = self._groups[-1] if self._groups else (0, "", [])
        for option, value in _options(call):
            if option == "prefix":
                prefix = f"{prefix}/{_string(value).strip('/')}"
            elif option in ("middleware", "withoutMiddleware", "can", "add"):
                guards = [*guards, quoted(f"{option}({text(value)})")]
        if verb == "group":
            own = f"/{_string(arguments[0]).strip('/')}".rstrip("/") if len(arguments) > 1 else ""
            self._groups.append((call.end_byte, prefix + own, guards))
        elif len(arguments) > 1:
            path, handler = f"{prefix}/{_string(arguments[-2]).lstrip('/')}", arguments[-1]
            if _VERB.fullmatch(verb) and handler.type in _LAMBDAS:
                self._routed[handler.id] = (quoted(f"{verb.upper()} {path}"), guards)
            elif _VERB.fullmatch(verb):
                self.route(call, self._handler(handler), f"route {verb.upper()} {path}", guards)
            for action in _RESOURCE if verb in ("resource", "apiResource") else ():
                self.route(call, facts.member(self.expression(handler), action), f"route {path} ({action})", guards)

    def _handler(self, node: Node) -> Expression:
        """`[Class::class, 'method']`, `'Class@method'`, `'function'`, or a class with `__invoke`."""
        if node.type == "array_creation_expression" and len(parts := children(node)) == 2:
            return facts.member(self.expression(child(parts[0])), _string(child(parts[1])))
        if node.type not in _STRINGS:
            return facts.member(self.expression(node), "__invoke")
        owner, at, method = _string(node).partition("@")
        if not at:
            return self._function(owner)
        return facts.member(
            facts.either(self._full(f"\\App\\Http\\Controllers\\{owner}"), f"\\{owner}".lower()), method
        )


def _arguments(call: Node) -> list[Node]:
    return [(children(given) or [given])[-1] for given in children(call.child_by_field_name("arguments"), "argument")]


def _string(node: Node | None) -> str:
    return text(node)[1:-1] if node and node.type in _STRINGS else ""


def _options(call: Node) -> list[tuple[str, Node]]:
    """`->middleware('a')` anywhere in a call's chain, and `['middleware' => 'a']` as its first argument."""
    found = []
    for pair in children(next(iter(_arguments(call)), None), "array_element_initializer"):
        found += [(_string(child(pair)), value) for value in children(pair)[1:]]
    for _ in range(8):
        if call.parent and call.parent.type == "member_call_expression":
            call = call.parent
    link: Node | None = call
    while link and len(found) < 32:
        found += [(text(link.child_by_field_name("name")), value) for value in _arguments(link)[:1] or [link]]
        link = link.child_by_field_name("object")
    return found[::-1]
