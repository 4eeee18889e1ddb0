"""C and C++: includes, linkage, and the declarations that go with a definition."""

from collections.abc import Sequence
from posixpath import join

from ...facts import Expression
from ...files import folder_of
from ...names import END
from ...values import Container, File, Functions, Instance, Missing, Scope, Signature, Value
from ..nominal import NominalResolver, type_name


def is_unit(path: str) -> bool:
    """Whether a file is compiled, and not included."""
    return path.endswith((".c", ".cc", ".cpp", ".cxx", ".c++"))


class CResolver(NominalResolver):
    implicit_this = True
    constructs_by_call = True
    scalars = frozenset({"char*", "bool", "char", "int", "unsigned", "long", "size_t", "float", "double"})
    builtin_methods = frozenset({"begin", "end", "size", "empty", "data", "clear", "find", "insert", "push_back"})
    gives_element = frozenset({"at", "front", "back", "top"})

    def locate(self, specifier: str, importer: str) -> list[str] | None:
        if specifier.startswith("<"):
            return self.search_path.find(specifier.strip("<>"), importer) or None
        return self.files.first(join(folder_of(importer), specifier)) or self.search_path.find(specifier, importer)

    def evaluate(self, expression: Expression, scope: Scope, at: int = END) -> Value:
        match expression:
            case ("indexed", of):
                # A pointer is taken for what it points to.
                value = self.evaluate(of, scope, at)
                if isinstance(value, Instance) and isinstance(
                    index := self.member(value, "operator[]", scope), Functions
                ):
                    return self.result(index, (None,), scope, at)
                return value.element if isinstance(value, Container) else value
            case ("class" | "constructed" as how, declared):
                # To declare a plain struct runs nothing.
                value = self.evaluate(declared, scope, at)
                runs = isinstance(value, Instance) and (how == "class" or self.constructors(value.of))
                return value.of if runs and isinstance(value, Instance) else ""
        return super().evaluate(expression, scope, at)

    def own(self, scope: Scope, name: str) -> Value | Missing:
        """Of variables or types with one name, a file means its own, or else that of a header."""
        holders = scope.whole.holders.get(name, ()) if scope.kind == "package" and scope.whole else ()
        if len(holders) > 1:
            header = (holder for holder in holders if not is_unit(holder.file.path))
            holder = scope if name in scope.names else next(header, holders[0])
            if isinstance(found := self._latest(holder, holder.names[name], END, False), Instance | Scope):
                return found
        return super().own(scope, name)

    def lookup(self, name: str, start: Scope, at: int) -> Value:
        found = super().lookup(name, start, at)
        if found is None and (holder := _extended(start)) and (whole := holder.head) is not holder:
            # A method that is defined outside its class also sees what the class sees.
            found = super().lookup(name, whole, END)
        return _linked(found, start.file) if isinstance(found, Functions) else found

    def unbound(self, name: str, scope: Scope) -> Value:
        """In `Name(a)`, the name may be that of a class."""
        return None if "`" in name else _class(self.lookup(type_name(name), scope, END))

    def member(self, target: Value, name: str, scope: Scope) -> Value:
        found = super().member(target, name, scope)
        if isinstance(found, Functions):
            return _linked(found, scope.file)
        if found is None and isinstance(target, Scope) and "`" not in name:
            return _class(super().member(target, type_name(name), scope))
        if found is None and isinstance(target, Instance) and name in ("get", "release", "value"):
            return Signature((), target, builtin=True)  # of a smart pointer
        return found

    def choose(self, functions: Functions, arguments: Sequence[Expression], scope: Scope, at: int) -> Sequence[Scope]:
        chosen = super().choose(functions, arguments, scope, at)
        return list(dict.fromkeys(found for one in chosen for found in self._definitions(one, functions.scopes)))

    def _definitions(self, function: Scope, overloads: Sequence[Scope]) -> list[Scope]:
        if not _is_prototype(function) or not function.parent:
            return [function]
        types, holder = self.parameter_types(function), function.parent.head
        defined = [f for f in overloads if not _is_prototype(f) and f.parent and f.parent.head is holder]
        as_long = [f for f in defined if len(f.outline.parameters) == len(types)]
        return (
            [f for f in as_long if self.parameter_types(f) == types]
            or (as_long if function.kind == "lambda" else [])
            or [function]
        )


def _class(value: Value) -> Value:
    return value.of if isinstance(value, Instance) else value


def _extended(scope: Scope | None) -> Scope | None:
    while scope and scope.kind != "extension":
        scope = scope.parent
    return scope


def _is_prototype(function: Scope) -> bool:
    return function.kind == "lambda" or function.outline.signature.endswith(("= 0", "=0"))


def _linked(functions: Functions, file: File) -> Value:
    """Those that a file can see. C has no overloads, so there its own function is the only one."""
    own = tuple(function for function in functions.scopes if function.file is file)
    if not own or not file.path.endswith(".c"):
        own = tuple(function for function in functions.scopes if function.file is file or not _is_private(function))
    return functions._replace(scopes=own) if own else None


def _is_private(function: Scope) -> bool:
    return (function.outline.visibility == "static" or function.kind == "macro") and is_unit(function.file.path)
