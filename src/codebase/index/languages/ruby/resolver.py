"""Ruby: constants, methods of a class itself, and the conventions of Rails."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from posixpath import join

from ...facts import Expression
from ...files import folder_of
from ...names import END
from ...resolver import Resolver
from ...values import MISSING, OUTSIDE, Container, File, Functions, Instance, Scope, Signature, Value
from ..search_path import SearchPath
from .filters import guards_of, read_filters

EXTENDED = "extend "
"""The name under which a class binds each module that it extends."""
_CONTROLLER = re.compile(r"(?<!Application)Controller < .*Controller\b")
_FINDS_ONE = re.compile(r"(find|find_by\w*|find_or_\w+|create|first|last|take)!?")
_FINDS_MANY = frozenset({"all", "where", "order", "includes", "joins", "limit", "unscoped"})


def singleton(name: str) -> str:
    """A method of the class itself may have the name of a method of its instances."""
    return f"self.{name}"


class RubyResolver(Resolver):
    implicit_this = True
    constructs_by_call = True
    builtin_methods = frozenset(
        {"each", "map", "select", "first", "last", "size", "length", "count", "to_s", "to_a", "to_h", "include?"}
        | {"empty?", "any?", "nil?", "is_a?", "respond_to?", "merge", "fetch", "keys", "delete", "join", "inspect"}
    )
    gives_element = frozenset({"first", "last", "find", "find_by", "find_by!", "detect", "build", "create", "create!"})
    gives_container = _FINDS_MANY | {"select", "reject", "sort_by", "reverse", "uniq", "compact", "to_a"}

    def locate(self, specifier: str, importer: str) -> list[str] | None:
        path = specifier.removesuffix(".rb") + ".rb"
        if specifier.startswith("."):
            return None if "#{" in path else self.files.first(join(folder_of(importer), path), path)
        return self._search_path.find(f"lib/{path}", importer) or None

    @cached_property
    def _search_path(self) -> SearchPath:
        return SearchPath(self.files.paths)

    def evaluate(self, expression: Expression, scope: Scope, at: int = END) -> Value:
        if isinstance(expression, tuple) and expression[0] == "constant":
            whole = next((self.shared[key] for key in expression[1] if key in self.shared), None)
            return whole.parts[0] if whole else self.evaluate(expression[2], scope, at)
        return super().evaluate(expression, scope, at)

    def unbound(self, name: str, scope: Scope) -> Value:
        return OUTSIDE if name[:1].isupper() else None

    def member(self, target: Value, name: str, scope: Scope) -> Value:
        if isinstance(target, Scope) and target.is_class and name[:1] != "@" and not name[:1].isupper():
            found = self._of_class(target, name)
        elif isinstance(target, Instance) and name == "class":
            found = Signature((), target.of, builtin=True)
        else:
            found = super().member(target, name, scope)
        if (
            isinstance(target, Container)
            and name not in self.builtin_methods | self.gives_container | self.gives_element
        ):
            # A relation also answers to the methods of its model's class.
            held = target.element
            return self._of_class(held.of, name) if isinstance(held, Instance) else None
        if found is None and isinstance(target, Instance | Scope):
            everywhere = self.own(self.shared[""].parts[0], name)
            return everywhere if isinstance(everywhere, Functions) else None
        return found

    def result(self, callee: Value, arguments: Sequence[Expression], scope: Scope, at: int) -> Value:
        """A scope gives records of the class that it is called on."""
        if isinstance(callee, Functions) and callee.receiver and _is_scope(callee):
            return Container(Instance(callee.receiver))
        return super().result(callee, arguments, scope, at)

    def _of_class(self, of: Scope, name: str) -> Value:
        if (found := self.inherit(of, singleton(name))) is not MISSING:
            return Functions(found.scopes, of) if isinstance(found, Functions) and _is_scope(found) else found
        if name == "new":
            return of
        for ancestor in self.lineage(of):
            extended = [
                self.evaluate(module, part) for part in ancestor.parts for _, module, _ in part.names.get(EXTENDED, ())
            ]
            # `module_function` makes a module's methods its own.
            itself = [of] if of.outline.signature.startswith("module") else []
            for module in (*extended, self.own(ancestor, "ClassMethods"), *itself):
                if isinstance(module, Scope) and (found := self.inherit(module, name)) is not MISSING:
                    return found
        if any(re.search(r"< (ActiveRecord::Base|ApplicationRecord)$", c.outline.signature) for c in self.lineage(of)):
            if _FINDS_ONE.fullmatch(name):
                return Signature((), Instance(of), builtin=True)
            if name in _FINDS_MANY:
                return Signature((), Container(Instance(of)), builtin=True)
        return None

    def effects(self, file: File) -> Iterable[tuple[Scope, str, str]]:
        """Every public method of a controller is an action, behind the filters of its class and its ancestors."""
        for controller in file.scopes:
            if controller.is_class and _CONTROLLER.search(controller.outline.signature):
                parts = (part for owner in reversed(self.lineage(controller.head)) for part in owner.parts)
                filters = read_filters(line for part in parts for line in part.outline.guards)
                for name, bindings in controller.names.items():
                    action = file.scopes[number] if isinstance(number := bindings[-1][1], int) else controller
                    if action.kind == "method" and action.outline.visibility in ("", "public") and "." not in name:
                        yield action, "entry", "controller action"
                        yield from ((action, "guards", guard) for guard in guards_of(name, filters))


def _is_scope(functions: Functions) -> bool:
    return functions.scopes[0].outline.signature.startswith("scope :")
