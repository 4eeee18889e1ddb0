"""Solidity's rules: remappings, `using for`, implicit conversions, and what a function does to state and to others."""

import re
from collections.abc import Iterator
from posixpath import join

from ...facts import Expression
from ...files import Files, folder_of, folders_above
from ...names import END
from ...resolver import UNFIT, Resolver
from ...values import OUTSIDE, Container, File, Functions, Inherited, Instance, Scope, Several, Signature, Value

USING = "using for"
"""Bound to each library or function that is attached, together with the type that it is attached to."""
MUTATES = "mutates state"
"""Bound in a function that is neither `view` nor `pure`."""
BODY = "has a body"
STORAGE = "storage "
"""With a name: that is a storage pointer, bound to where it points. With a number: so is that parameter."""

_REMAPPING = re.compile(r"""(?:^|["'])(?:([\w@./-]*):)?([\w@~#][\w@./-]{0,200})=([\w@./-]+)""", re.MULTILINE)
_SIZED = re.compile(r"(u?int|bytes)(\d+)")
_LOW_LEVEL = frozenset({"call", "delegatecall", "staticcall", "callcode", "send", "transfer"})
_GLOBALS = {
    ("msg", "sender"): "address",
    ("msg", "data"): "bytes",
    ("msg", "sig"): "bytes4",
    ("tx", "origin"): "address",
    ("block", "coinbase"): "address",
    ("address", "code"): "bytes",
    ("address", "codehash"): "bytes32",
}
_RESULTS = {"keccak256": "bytes32", "sha256": "bytes32", "blockhash": "bytes32", "ecrecover": "address"}
_RESULTS |= dict.fromkeys(("addmod", "mulmod", "gasleft"), "uint256")


class SolidityResolver(Resolver):
    implicit_this = True
    overloads = True

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._remappings: dict[str, list[tuple[str, str, str]]] = {}
        self._attachments: dict[Scope, dict[str, list[tuple[Scope, Value]]]] = {}

    def locate(self, specifier: str, importer: str) -> list[str]:
        if specifier.startswith("."):
            return self.files.first(join(folder_of(importer), specifier))
        package, _, rest = specifier.partition("/")
        # The outermost project decides, as it does for the compiler.
        projects = list(folders_above(importer))[::-1]
        for project in projects:
            for context, prefix, target in self._remappings_of(project):
                if specifier.startswith(prefix) and importer.startswith(join(project, context)):
                    slash = "/" if prefix.endswith("/") else ""
                    if found := self.files.first(join(project, target + slash + specifier.removeprefix(prefix))):
                        return found
        places = [specifier, f"node_modules/{specifier}", f"lib/{specifier}"]
        places += [f"lib/{package}/{folder}/{rest}" for folder in ("src", "contracts")]
        places += [f"lib/{package[1:]}-{rest.partition('/')[0]}/{rest}"] if package.startswith("@") else []
        return self.files.first(*(join(project, place) for project in reversed(projects) for place in places))

    def _remappings_of(self, project: str) -> list[tuple[str, str, str]]:
        if project not in self._remappings:
            settings = "\n".join(self.files.text(join(project, name)) for name in ("remappings.txt", "foundry.toml"))
            found = _REMAPPING.findall(settings)
            self._remappings[project] = sorted(found, key=lambda rule: (-len(rule[0]), -len(rule[1])))
        return self._remappings[project]

    def unbound(self, name: str, scope: Scope) -> Value:
        if name in _RESULTS:
            return Signature((), _RESULTS[name], builtin=True)
        return name if name in ("msg", "tx", "block", "abi", "require", "assert", "revert") else None

    def evaluate(self, expression: Expression, scope: Scope, at: int = END) -> Value:
        match expression:
            case ("arithmetic", left, right):
                values = [self.evaluate(operand, scope, at) for operand in (left, right) if operand is not None]
                typed = [value for value in values if value not in (None, "number")]
                return max(typed, key=_width) if typed else None if None in values or not values else "number"
            case ("decoded", types):
                return _decoded(self.evaluate(types, scope, at))
        return super().evaluate(expression, scope, at)

    def member(self, target: Value, name: str, scope: Scope) -> Value:
        if isinstance(target, Inherited):
            return self._next_implementation(target.of, name)
        # `wrap` and `unwrap` belong to a value type, not to its values.
        of_value_type = isinstance(target, Instance) and target.of.kind == "type"
        found = None if of_value_type else super().member(target, name, scope)
        if isinstance(target, Instance) and target.of.kind in ("contract", "interface") and found is not None:
            if isinstance(found, Functions):
                exposed = tuple(f for f in found.scopes if f.outline.visibility in ("public", "external"))
                found = Functions(exposed, found.receiver) if exposed else None
            else:
                while isinstance(found, Container):
                    found = found.element
                found = Signature((), found)  # the getter of a public variable
        if found is not None and isinstance(target, Scope | Instance):
            return found
        if attached := self._attached(target, name, scope):
            return attached
        if isinstance(target, str | Container):
            return _builtin_member(target, name)
        return "bytes4" if name == "selector" else found

    def element(self, of: Value, *, iterated: bool = False) -> Value:
        return "bytes1" if isinstance(of, str) and of.startswith("bytes") else super().element(of)

    def _next_implementation(self, contract: Scope, name: str) -> Value:
        """`super` passes over declarations that have no body."""
        for skip in range(1, len(self.lineage(contract))):
            found = self.inherit(contract, name, skip)
            if not isinstance(found, Functions):
                break
            if implemented := tuple(function for function in found.scopes if BODY in function.names):
                return Functions(implemented)
        return None

    def _attached(self, target: Value, name: str, scope: Scope) -> Functions | None:
        if target is None or isinstance(target, Scope):
            return None
        while scope.parent and not scope.is_class:
            scope = scope.parent
        # Before 0.7, a contract inherits the directives of its bases.
        holders = [*self.lineage(scope), scope.file.scopes[0]]
        if isinstance(target, Instance):
            holders.append(target.of.file.scopes[0])  # where a directive can be `global`
        found: dict[Scope, None] = {}
        for holder in holders:
            for function, wanted in self._directives(holder).get(name, ()):
                first = self.parameter_types(function)[:1]
                if (wanted is None or self.fit(target, wanted) > 0) and first and self.fit(target, first[0]) >= 0:
                    found[function] = None
        return Functions(tuple(found), given=(target,)) if found else None

    def _directives(self, holder: Scope) -> dict[str, list[tuple[Scope, Value]]]:
        """By name, the functions that a contract or a file attaches, each with the type that it attaches to."""
        if holder not in self._attachments:
            attached = self._attachments[holder] = {}
            for _, expression, _ in holder.names.get(USING, ()):
                directive = self.evaluate(expression, holder)
                source, wanted = directive.items if isinstance(directive, Several) else (None, None)
                members = [self.own(source, name) for name in source.names] if isinstance(source, Scope) else [source]
                for function in (f for member in members if isinstance(member, Functions) for f in member.scopes):
                    attached.setdefault(function.outline.name, []).append((function, wanted))
        return self._attachments[holder]

    def fit(self, argument: Value, parameter: Value) -> int:
        if not (argument and parameter and isinstance(argument, str) and isinstance(parameter, str)):
            return super().fit(argument, parameter)
        ours, theirs = _SIZED.fullmatch(argument), _SIZED.fullmatch(parameter)
        if argument == "number":
            return UNFIT if not theirs else 0 if theirs[1] == "bytes" else 1
        if argument == "text":
            return 1 if parameter in ("string", "bytes") else 0 if parameter.startswith("bytes") else UNFIT
        widens = ours and theirs and ours[1] == theirs[1] and int(ours[2]) < int(theirs[2])
        return 2 if argument == parameter else 1 if widens else UNFIT

    def methods(self, of: Scope) -> set[str]:
        """A contract is often called through an interface that it does not inherit."""
        if of.kind not in ("contract", "interface"):
            return set()
        values = ((name, self.own(ancestor, name)) for ancestor in self.lineage(of) for name in ancestor.names)
        return {name for name, value in values if of.kind == "contract" or isinstance(value, Functions)}

    def effects(self, file: File) -> Iterator[tuple[Scope, str, str]]:
        for number, at, _, kind, callee, arguments in file.calls:
            scope = file.scopes[number]
            written: list[Expression] = []
            if kind == "assembly":
                yield scope.definition, "writes" if "store" in str(callee) else "external_calls", f"assembly {callee}"
            elif kind in ("write", "assignment"):
                # Assigning to a storage pointer itself only makes it point elsewhere.
                moved = kind == "assignment" and isinstance(callee, str) and self._holder(callee, scope)
                written = [] if moved else [callee]
            elif kind == "call":
                target = self.evaluate(callee, scope, at)
                written = self._changed_by(target, callee, arguments, scope, at)
                if self._leaves(target, callee, scope, at):
                    yield scope.definition, "external_calls", _spelled(callee)
            for expression in written:
                if name := self._state_behind(expression, scope):
                    yield scope.definition, "writes", name

    def _changed_by(
        self, target: Value, callee: Expression, arguments: tuple[Expression, ...], scope: Scope, at: int
    ) -> list[Expression]:
        """The arguments that a call takes as storage and is free to change."""
        receiver = callee[1] if isinstance(callee, tuple) and callee[0] == "member" else None
        if not isinstance(target, Functions):
            return [receiver] if _spelled(callee).endswith((".push", ".pop")) and target == OUTSIDE else []
        function = self.choose(target, arguments, scope, at)[0]
        given = (receiver, *arguments) if target.given else arguments
        return [e for n, e in enumerate(given) if MUTATES in function.names and f"{STORAGE}{n}" in function.names]

    def _leaves(self, target: Value, callee: Expression, scope: Scope, at: int) -> bool:
        if not isinstance(callee, tuple) or callee[0] != "member":
            return False
        receiver = self.evaluate(callee[1], scope, at)
        is_contract = isinstance(receiver, Instance) and receiver.of.kind in ("contract", "interface")
        if is_contract or receiver == "address":
            if isinstance(target, Functions) and target.given:
                return MUTATES in target.scopes[0].names  # a wrapper such as safeTransfer
            return is_contract or target is None or callee[2] in _LOW_LEVEL
        # A receiver whose type is declared in a file that is missing is most likely a contract.
        return receiver is None and callee[1] != "super" and not _spelled(callee[1]).partition(".")[0].istitle()

    def _holder(self, name: str, scope: Scope) -> Scope | None:
        """The function or block in which a name is local."""
        while scope.parent and not scope.is_class:
            if name in scope.names:
                return scope
            scope = scope.parent
        return None

    def _state_behind(self, expression: Expression, scope: Scope, hops: int = 8) -> str | None:
        """The state variable that a place lies in; or, if that is not known, the storage pointer that leads there."""
        through_call = False
        while isinstance(expression, tuple) and expression[0] in ("member", "element", "result"):
            through_call, expression = expression[0] == "result", expression[1]
        if not isinstance(expression, str):
            return None
        if through_call:
            return f"{expression}()"
        if not (holder := self._holder(expression, scope)):
            return expression
        pointer = holder.names.get(STORAGE + expression)
        if not pointer:
            return None
        return (self._state_behind(pointer[0][1], holder, hops - 1) if hops else None) or expression


def _builtin_member(target: str | Container, name: str) -> Value:
    if name == "length":
        return "uint256"
    if isinstance(target, Container):
        return OUTSIDE if name in ("push", "pop") else None
    if (target, name) in _GLOBALS:
        return _GLOBALS[target, name]
    if target in ("msg", "tx", "block") or name == "balance":
        return "uint256"
    if target == "abi" or name == "concat":
        return Signature((), "bytes" if target == "abi" else target, builtin=True)
    if name in ("call", "delegatecall", "staticcall"):
        return Signature((), Several(("bool", "bytes")), builtin=True)
    return target if name in ("max", "min") else OUTSIDE if name in _LOW_LEVEL else None


def _decoded(types: Value) -> Value:
    if isinstance(types, Several):
        return Several(tuple(map(_decoded, types.items)))
    return Instance(types) if isinstance(types, Scope) else types


def _width(value: Value) -> int:
    sized = _SIZED.fullmatch(value) if isinstance(value, str) else None
    return int(sized[2]) if sized else 0


def _spelled(expression: Expression) -> str:
    match expression:
        case str():
            return expression
        case ("member", target, name):
            return f"{_spelled(target)}.{name}"
        case ("element", of):
            return f"{_spelled(of)}[…]"
        case ("result", callee, arguments):
            return f"{_spelled(callee)}({', '.join(map(_spelled, arguments))})"
        case ("builtin", "address"):
            return "address(…)"
        case ("instance", int()):
            return "this"
    return "…"
