"""The second half of the resolver: what an expression is, and which overload a call means."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import ClassVar

from .facts import ELEMENT, INVOKED, RETURNED, Expression
from .files import Files
from .inference import Inference
from .names import END, Names
from .values import MISSING, OUTSIDE, Container, File, Functions, Inherited, Instance, Scope, Several, Signature, Value

UNFIT = -100
"""The score of an argument that rules an overload out, however well the others suit it."""


class Resolver(Names):
    """Each language has a subclass, and one instance of it serves all files of that language."""

    constructs_by_call: ClassVar[bool] = False
    """Whether calling a class makes an instance. If not, it is a cast, and a reader marks constructor calls itself."""
    builtin_methods: ClassVar[frozenset[str]] = frozenset()
    """Names so common that, on an unknown receiver, they are no ground for a guess."""
    gives_element: ClassVar[frozenset[str]] = frozenset()
    """The methods of builtin containers that return an element."""
    gives_container: ClassVar[frozenset[str]] = frozenset()
    """Those that return the elements in another container."""
    frameworks: ClassVar[Sequence[tuple[str, str, str]]] = ()
    """A pattern for base classes, the kind of entry point that they make, and a pattern for the methods they call."""
    library_manifests: ClassVar[tuple[str, ...]] = ()
    """How the names of the files end that describe a package whose public functions other programs may call."""

    def __init__(self, files: Files) -> None:
        super().__init__()
        self.files = files
        self._inference = Inference(self)

    def locate(self, specifier: str, importer: str) -> list[str] | None:
        """The files that an import means: an empty list if they are missing, None if they belong outside."""
        return None

    def module(self, specifier: str, importer: File) -> Value:
        paths = importer.imports[specifier]
        if paths is None:
            return OUTSIDE
        return next((self.modules[path].scopes[0] for path in paths if path in self.modules), None)

    def evaluate(self, expression: Expression, scope: Scope, at: int = END) -> Value:
        """What `expression` is, as seen from byte `at` of `scope`."""
        if isinstance(expression, str):
            return self.lookup(expression, scope, at)
        if not isinstance(expression, tuple):
            return None if expression is None else _as_value(scope.file.scopes[expression])
        if expression[0] == "member":
            return self.member(self.evaluate(expression[1], scope, at), expression[2], scope)
        match expression:
            case ("passed", position, name):
                return self._inference.parameter(scope, position, name)
            case ("keyword", value, _):
                return self.evaluate(value, scope, at)
            case ("instance", of):
                return _instance_of(self.evaluate(of, scope, at))
            case ("result", callee, arguments):
                return self.result(self.evaluate(callee, scope, at), arguments, scope, at)
            case ("import", specifier):
                return self.module(specifier, scope.file)
            case ("builtin", name):
                return str(name)
            case ("inherited", number):
                return Inherited(scope.file.scopes[number].head)
            case ("element" | "each" as how, of):
                return self.element(self.evaluate(of, scope, at), iterated=how == "each")
            case ("item", of, position):
                whole = self.evaluate(of, scope, at)
                if isinstance(whole, Several):
                    return whole.items[position] if position < len(whole.items) else None
                return whole.element if isinstance(whole, Container) else None
            case ("container", of, key):
                keyed = None if key is None else self.evaluate(key, scope, at) or OUTSIDE
                return Container(self.evaluate(of, scope, at), keyed)
            case ("several", *items):
                return Several(tuple(self.evaluate(item, scope, at) for item in items))
            case ("either", *options):
                values = [value for option in options if (value := self.evaluate(option, scope, at)) is not None]
                return min(values, key=lambda value: isinstance(value, str), default=None)
            case ("function", parameters, returns):
                types = tuple(self.evaluate(parameter, scope, at) for parameter in parameters)
                return Signature(types, self.evaluate(returns, scope, at))
            case ("opened", start_byte):
                return _as_value(opened) if (opened := scope.file.opened.get(start_byte)) else None
            case ("supplied", callee, argument, parameter):
                return self._parameter(self._parameter(self.evaluate(callee, scope, at), argument), parameter)
            case ("global",):
                return self.shared[""].parts[0] if "" in self.shared else None
        return None

    def member(self, target: Value, name: str, scope: Scope) -> Value:
        """`target.name`, written in `scope`."""
        match target:
            case None:
                return None
            case Instance():
                found = self.inherit(target.of, name)
                if isinstance(found, Functions):
                    return Functions(found.scopes, target.of, found.given)
            case Scope():
                found = self.inherit(target, name) if target.is_type else self.exported(target, name)
            case str():
                return OUTSIDE
            case Inherited(of):
                found = self.inherit(of, name, skip=1)
            case Functions(functions):
                found = self.own(functions[0], name)
            case Container(element):
                same = Container(element) if name in self.gives_container else None
                returns = element if name in self.gives_element else same
                return Signature((Signature((element,), None),), returns, builtin=True)
            case _:
                return None
        return None if found is MISSING else found

    def element(self, of: Value, *, iterated: bool = False) -> Value:
        if isinstance(of, Container):
            return of.key if iterated and of.key is not None else of.element
        found = self.inherit(of.of, ELEMENT) if isinstance(of, Instance) else None
        return None if found is MISSING else found

    def invoked(self, callee: Value) -> Value:
        """What runs when `callee` is called."""
        found = self.inherit(callee.of, INVOKED) if isinstance(callee, Instance) else callee
        return None if found is MISSING else found

    def result(self, callee: Value, arguments: Sequence[Expression], scope: Scope, at: int) -> Value:
        match self.invoked(callee):
            case None:
                return None
            case Functions() as functions:
                for function in self.choose(functions, arguments, scope, at):
                    if bindings := function.names.get(RETURNED):
                        found = self._latest(function, bindings, END, False)
                        return None if found is MISSING else found
            case Scope(is_type=True) as of:
                return Instance(of)
            case Signature(_, returns):
                return returns
        return None

    def constructors(self, of: Scope) -> Functions | None:
        for ancestor in self.lineage(of):
            found = self.own(ancestor, "constructor")
            if isinstance(found, Functions):
                return found
        return None

    def choose(self, functions: Functions, arguments: Sequence[Expression], scope: Scope, at: int) -> Sequence[Scope]:
        """The overloads that suit the arguments best; several if what is known of them cannot decide."""
        candidates: Sequence[Scope] = functions.scopes
        if not self.overloads or len(candidates) == 1:
            return candidates
        count = len(functions.given) + len(arguments)
        candidates = [function for function in candidates if takes(function, count)] or candidates
        if len(candidates) == 1:
            return candidates
        values = [*functions.given, *(self.evaluate(argument, scope, at) for argument in arguments)]
        scores = [self._score(values, function) for function in candidates]
        best = max(scores)
        return [function for function, score in zip(candidates, scores, strict=True) if score == best]

    def _score(self, values: list[Value], function: Scope) -> float:
        """A variadic parameter takes any number of arguments, or one array of them."""
        types = self.parameter_types(function)
        if not types or function.outline.parameters[-1][1] != "variadic":
            return sum(map(self.fit, values, types))
        if len(values) == len(types) and isinstance(values[-1], Container):
            return sum(map(self.fit, [*values[:-1], values[-1].element], types))
        return sum(map(self.fit, values, types + types[-1:] * len(values))) - 0.5 * (len(values) < len(types))

    def fit(self, argument: Value, parameter: Value) -> int:
        """How well an argument suits a parameter: 2 exactly, 1 by conversion, 0 unknown, far less if not at all."""
        if argument in (None, OUTSIDE) or parameter in (None, OUTSIDE):
            return 0
        match argument, parameter:
            case Instance(of), Instance(wanted):
                return 2 if of is wanted else 1 if wanted in self.lineage(of) else UNFIT
            case Container(of), Container(wanted_element):
                return self.fit(of, wanted_element)
            case Functions() | Signature(), Signature():
                return 1
        return 2 if argument == parameter else UNFIT

    def ancestors(self, of: Scope) -> Iterable[Scope]:
        """The classes and interfaces through which an instance of a class can be called."""
        return dict.fromkeys([*self.lineage(of)[1:], *self.satisfied(of)])

    def methods(self, of: Scope) -> set[str]:
        """The names by which a class satisfies an interface that it does not declare, where the language allows it."""
        return set()

    def satisfied(self, of: Scope) -> list[Scope]:
        methods = set() if of.kind == "interface" else self.methods(of)
        return [
            found for name in sorted(methods) for found, needs in self._interfaces.get(name, ()) if needs <= methods
        ]

    @cached_property
    def _interfaces(self) -> dict[str, list[tuple[Scope, set[str]]]]:
        """By their longest method name, which few others have."""
        interfaces: dict[str, list[tuple[Scope, set[str]]]] = {}
        for file in self.modules.values():
            for scope in file.scopes:
                if scope.kind == "interface" and (methods := self.methods(scope)):
                    interfaces.setdefault(max(sorted(methods), key=len), []).append((scope.head, methods))
        return interfaces

    def is_remote(self, method: Scope) -> bool:
        """Whether a client can call this method of an RPC service."""
        is_hidden = method.outline.visibility in ("private", "protected") or method.outline.name.startswith("_")
        return not is_hidden and method.kind != "constructor"

    def public(self, files: Sequence[File]) -> Iterable[Value]:
        """The functions and classes that these files offer, if they are a library."""
        scopes = [scope for file in files for scope in file.scopes]
        is_program = any(scope.outline.entry == "main" for scope in scopes)
        if is_program or not any(path.endswith(self.library_manifests) for path in self.files.paths):
            return
        for scope in scopes:
            owner = scope.parent.head if scope.parent and scope.parent.is_type else scope
            is_open = {scope.outline.visibility, owner.outline.visibility or "exported"} <= {
                "public",
                "pub",
                "exported",
            }
            if scope.is_callable and is_open and "/internal/" not in f"/{scope.file.path}":
                yield Functions((scope,))

    def effects(self, file: File) -> Iterable[tuple[Scope, str, str]]:
        """A function, "writes" or "external_calls", and an entry for that field of its Definition."""
        return ()

    def _parameter(self, function: Value, position: int) -> Value:
        match self.invoked(function):
            case Signature(parameters):
                types = list(parameters)
            case Functions(scopes, _, given):
                types = self.parameter_types(scopes[-1])[len(given) :]
            case Scope(is_class=True) as of:
                return self._parameter(self.constructors(of), position)
            case _:
                return None
        return types[position] if position < len(types) else None


def _as_value(scope: Scope) -> Value:
    return Functions((scope,)) if scope.is_callable else scope.head


def _instance_of(of: Value) -> Value:
    if isinstance(of, Scope):
        return Instance(of.head) if of.is_type else of
    return Instance(of.scopes[0]) if isinstance(of, Functions) else of


def takes(function: Scope, count: int) -> bool:
    modes = [mode for _, mode in function.outline.parameters]
    return modes.count("") <= count and (count <= len(modes) or "variadic" in modes)
