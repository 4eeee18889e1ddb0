"""The first half of the resolver: which value a name has, through scopes, imports and inheritance."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import ClassVar

from .facts import Binding, Expression
from .values import MISSING, File, Functions, Instance, Missing, Scope, Value, Whole

END = 1 << 62
"""A byte after every binding."""
MAX_BINDINGS_TRIED = 6
MAX_OVERLOADS = 500
MAX_WILDCARDS = 1000
MAX_ANCESTORS = 100
_PENDING: list[Scope] = []
"""Stands in a cache while its entry is worked out, which ends a cycle of imports or bases."""


class Names:
    implicit_this: ClassVar[bool] = False
    """Whether a method sees the members of its class by their bare names."""
    class_body_is_scope: ClassVar[bool] = False
    """Whether the code directly in a class does, though its methods do not."""
    overloads: ClassVar[bool] = False
    """Whether functions of one name are told apart by their arguments."""

    def __init__(self) -> None:
        self.modules: dict[str, File] = {}
        self.shared: dict[str, Whole] = {}
        self._values: dict[int, Value] = {}
        self._members: dict[tuple[Scope, str, int], Value | Missing] = {}
        self._exports: dict[tuple[Scope, str], Value | Missing] = {}
        self._wildcards: dict[Scope, list[Scope]] = {}
        self._parameters: dict[Scope, list[Value]] = {}
        self._lineages: dict[Scope, list[Scope]] = {}

    def evaluate(self, expression: Expression, scope: Scope, at: int = END) -> Value:
        raise NotImplementedError

    def unbound(self, name: str, scope: Scope) -> Value:
        """The value of a name that no scope has."""
        return None

    def join(self, files: Iterable[File]) -> None:
        """Take in all files of the language, and put together what is written in parts."""
        self.modules = {file.path: file for file in files}
        scopes = [scope for file in self.modules.values() for scope in file.scopes]
        for scope in scopes:
            if scope.outline.shared is not None:
                self.shared.setdefault(scope.outline.shared, Whole()).add(scope)
        for scope in scopes:
            if scope.outline.owner is not None and scope.parent:
                self._extend(scope, scope.parent)
        for cache in self._values, self._members, self._exports, self._wildcards, self._parameters, self._lineages:
            cache.clear()

    def _extend(self, extension: Scope, parent: Scope) -> None:
        try:
            owner = self.evaluate(extension.outline.owner, parent, extension.outline.start_byte)
        except RecursionError:
            return
        if isinstance(owner, Instance):
            owner = owner.of
        elif isinstance(owner, Functions):
            owner = owner.scopes[0]
        if isinstance(owner, Scope) and owner is not extension:
            whole = owner.whole or Whole()
            if not whole.parts:
                whole.add(owner)
            whole.add(extension)

    def lookup(self, name: str, start: Scope, at: int) -> Value:
        scope: Scope | None = start
        in_order = True
        while scope:
            found: Value | Missing = MISSING
            if not scope.is_type:
                if scope.whole and not scope.is_callable:
                    found = self.own(scope, name)
                elif bindings := scope.names.get(name):
                    found = self._latest(scope, bindings, at, in_order)
                if found is MISSING and scope.outline.wildcards:
                    found = self.exported(scope, name) if name not in scope.names else MISSING
                # By the time a function runs, the names around it may have been bound further down.
                in_order = in_order and not scope.is_callable
            elif self.implicit_this:
                found = self.inherit(scope.head, name)
                if isinstance(found, Functions):
                    found = Functions(found.scopes, scope.head)
                elif found is None and scope is start:
                    found = MISSING  # the type of a field that is named after it
            elif self.class_body_is_scope and scope is start and (bindings := scope.names.get(name)):
                found = self._latest(scope, bindings, at, in_order)
            if found is not MISSING:
                return found
            scope = scope.parent
        return self.unbound(name, start)

    def own(self, scope: Scope, name: str) -> Value | Missing:
        """A member that a scope, or another part of it, binds itself."""
        bindings = None if scope.is_callable else scope.names.get(name)
        # What a file defines itself goes before a variant in another file.
        if bindings and not (self.overloads and scope.whole and len(scope.whole.holders[name]) > 1):
            return self._latest(scope, bindings, END, False)
        if not scope.whole or not (holders := scope.whole.holders.get(name)):
            return MISSING
        key = (scope.head, name, -1)
        if key not in self._members:
            self._members[key] = None
            values = [self._latest(holder, holder.names[name], END, False) for holder in holders]
            functions = tuple(scope for value in values if isinstance(value, Functions) for scope in value.scopes)
            known = next((value for value in values if value is not None), None)
            self._members[key] = Functions(functions) if isinstance(known, Functions) else known
        return self._members[key]

    def exported(self, scope: Scope, name: str) -> Value | Missing:
        """A name of a module or a namespace: its own, or one that its wildcard imports bring, however indirectly."""
        found = self.own(scope, name)
        if found is not MISSING or not scope.outline.wildcards:
            return found
        if (scope, name) not in self._exports:
            for source in self.wildcards(scope):
                found = self.inherit(source, name) if source.is_type else self.own(source, name)
                if found is not MISSING and found is not None:
                    break
            if found is MISSING and self._wildcards[scope] is _PENDING:
                return found
            self._exports[scope, name] = found
        return self._exports[scope, name]

    def wildcards(self, scope: Scope) -> list[Scope]:
        if scope not in self._wildcards:
            self._wildcards[scope] = _PENDING
            reached, seen = [scope], {scope}
            for importer in reached:
                for expression in importer.outline.wildcards:
                    source = self.evaluate(expression, importer)
                    if isinstance(source, Scope) and source not in seen and len(seen) <= MAX_WILDCARDS:
                        seen.add(source)
                        reached.append(source)
            self._wildcards[scope] = reached[1:]
        return self._wildcards[scope]

    def inherit(self, of: Scope, name: str, skip: int = 0) -> Value | Missing:
        """A member of a class or of its ancestors, of which the first `skip` are passed over."""
        key = (of, name, skip)
        if key in self._members:
            return self._members[key]
        found: Value | Missing = MISSING
        lineage = self.lineage(of)
        for ancestor in lineage[skip:]:
            value = self.own(ancestor, name)
            if isinstance(found, Functions):
                if isinstance(value, Functions):
                    hidden = [self.parameter_types(function) for function in found.scopes]
                    found = Functions(
                        found.scopes + tuple(f for f in value.scopes if self.parameter_types(f) not in hidden)
                    )
            elif value is not MISSING:
                found = value
                if value is not None and not (self.overloads and isinstance(value, Functions)):
                    break
        # While bases or a binding are being worked out, an answer may be short of the truth.
        if found is not None and lineage is self._lineages.get(of):
            self._members[key] = found
        return found

    def parameter_types(self, function: Scope) -> list[Value]:
        if function not in self._parameters:
            types, start = function.outline.parameters, function.outline.start_byte
            self._parameters[function] = [self.evaluate(parameter, function, start) for parameter, _ in types]
        return self._parameters[function]

    def bases(self, of: Scope) -> list[Scope]:
        found = []
        for part in of.parts:
            for expression in part.outline.bases:
                base = self.evaluate(expression, part.parent or part, part.outline.start_byte)
                base = base.of if isinstance(base, Instance) else base
                base = base.scopes[0] if isinstance(base, Functions) else base
                if isinstance(base, Scope) and base.head is not of.head:
                    found.append(base.head)
        return list(dict.fromkeys(found))

    def lineage(self, of: Scope) -> list[Scope]:
        """A class and its ancestors, in the order of the C3 linearisation."""
        if of not in self._lineages:
            self._lineages[of] = _PENDING
            bases = self.bases(of)
            lines = [[ancestor for ancestor in self.lineage(base) if ancestor is not of] for base in bases]
            self._lineages[of] = [of, *(lines[0] if len(lines) == 1 else _merge([*lines, bases]))][:MAX_ANCESTORS]
        return self._lineages[of] or [of]

    def _latest(self, scope: Scope, bindings: Sequence[Binding], at: int, in_order: bool) -> Value | Missing:
        """The value of the last binding before `at` of which anything is known."""
        count = len(bindings)
        if bindings[-1][0] > at:
            count = bisect_right(bindings, at, key=itemgetter(0))
            if not count and in_order and scope.parent:
                return MISSING
            count = count or len(bindings)
        if count == 1:
            return self._value(scope, bindings[0])
        # Functions that are defined or imported under one name are overloads, or variants for different set-ups.
        first = bindings[: min(MAX_OVERLOADS, bisect_right(bindings, 0, key=itemgetter(0)))]
        hoisted = (self._value(scope, binding) for binding in first)
        if functions := [function for value in hoisted if isinstance(value, Functions) for function in value.scopes]:
            return Functions(tuple(dict.fromkeys(functions)))
        for binding in reversed(bindings[max(0, count - MAX_BINDINGS_TRIED) : count]):
            if (value := self._value(scope, binding)) is not None:
                return value
        return None

    def _value(self, scope: Scope, binding: Binding) -> Value:
        at, expression, where = binding
        if expression is None:
            return None
        if (key := id(binding)) not in self._values:
            self._values[key] = None  # for a name that is defined by itself
            self._values[key] = self.evaluate(expression, scope.file.scopes[where], at - 1 if at else END)
        return self._values[key]


def _merge(lines: list[list[Scope]]) -> list[Scope]:
    merged: list[Scope] = []
    while (lines := [line for line in lines if line]) and len(merged) < MAX_ANCESTORS:
        later = {ancestor for line in lines for ancestor in line[1:]}
        # Code that no compiler would take has no consistent order, and gets the order written.
        head = next((line[0] for line in lines if line[0] not in later), lines[0][0])
        merged.append(head)
        lines = [[ancestor for ancestor in line if ancestor is not head] for line in lines]
    return merged
