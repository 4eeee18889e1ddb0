"""The entry points that show only once files are linked: registered elsewhere, inherited, or exported."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from .definitions import CALLBACK, PUBLIC_API, VIEW, is_served
from .facts import SERVICE, Expression, last_name
from .reader import HTTP_VERBS
from .resolver import Resolver
from .values import File, Functions, Instance, Scope, Value

LIBRARY_SHARE = 0.01
"""Where a smaller share of the functions serve requests, the code is taken for a library."""
MAX_MOUNTS = 4

_HANDLES = re.compile(
    rf"_?(?:(?:do|on|handle|process|render)_?)?(?:{HTTP_VERBS})|_process|handle|ServeHTTP|__call__"
    r"|list|create|retrieve|update|partial_update|destroy|receive(?:_json)?|on_(?:message|receive)",
    re.IGNORECASE,
)
_NAMED_FOR_VERB = re.compile(rf"_?(?:do|on|handle|process|render)_(?:{HTTP_VERBS.upper()})")
_SIGNATURES = {
    "request handler": re.compile(
        rf"def (?:on_)?(?:{HTTP_VERBS})\(self, req(?:uest)?\b|\(environ\b[^,]*, start_response|, start_response\b"
        r"|\bscope\b[^,]*, receive\b[^,]*, send\b|handle\(HttpExchange "
    ),
    SERVICE: re.compile(
        r"\bServerCallContext \w+\)|^public void .*\bStreamObserver<|\*connect\.Request\["
        r"|: (?:tonic::)?Request<.*Status>|\(call\b[^,]*, callback\b"
    ),
    "GraphQL resolver": re.compile(
        r"def (?:resolve\w*|\w*mutate\w*)\((?:\w+, ){1,2}info\b|^func \(\w+ \*(?:query|mutation|subscription)Resolver\)"
        r"|\bDataFetchingEnvironment \w+\)|\bresolve\w*\W+(?:async \()?\w+, (?:args|\{)"
    ),
    "consumer": re.compile(
        r" (?:channelRead0?|decode)\(ChannelHandlerContext |\bonMessage\(|\bConsumeClaim\(|\(ConsumeContext<"
    ),
}
_ANY_SIGNATURE = re.compile(
    r"req|Req|start_response|receive|Exchange|Context|Observer|callback|info|esolve|Env|Mess|Claim"
)
_TEST = re.compile(r"(?:^|[/._])(?:tests?|spec|examples?|docs?|benchmarks?|scripts?)(?:[/._]|$)")


class Note(NamedTuple):
    scope: Scope
    field: str
    text: str


class Entries:
    def __init__(self, resolver: Resolver, files: Sequence[File]) -> None:
        self._resolver = resolver
        self._files = [file for file in files if not file.dependency]
        self._notes: list[Note] = []
        self._entered: dict[Scope, str] = {}
        self._frameworks_of = cache(self._match_frameworks)
        self._routed: dict[File, list[Scope]] = {}

    def find(self) -> list[Note]:
        """Each function or class, with a reason why it is an entry point or with one of its guards."""
        for step in self._registered, self._mounted, self._by_shape:
            for file in self._files:
                with suppress(RecursionError):
                    step(file)
        product = [file for file in self._files if not _TEST.search(file.path)]
        functions = [scope for file in product for scope in file.scopes if scope.is_callable]
        served = sum(is_served(scope.outline.entry or self._entered.get(scope, "")) for scope in functions)
        if served <= LIBRARY_SHARE * len(functions):
            with suppress(RecursionError):
                for value in dict.fromkeys(self._resolver.public(product)):
                    self._export(value)
        return self._notes

    def _registered(self, file: File) -> None:
        for number, at, expression, why, guards in file.routes:
            for handler in self._handlers(expression, file.scopes[number], at, why) if why else ():
                # A handler with no name is represented by the function that makes it.
                handler = handler.definition
                if handler.kind != "module":
                    self._routed.setdefault(file, []).append(handler)
                    self._notes.append(Note(handler, "entry", why))
                    self._entered[handler] = why
                    own = (handler.outline.name, handler.parent and handler.parent.outline.name)
                    self._notes += [Note(handler, "guards", g) for g in guards if g.rpartition(".")[2] not in own]

    def _handlers(self, expression: Expression, scope: Scope, at: int, why: str) -> list[Scope]:
        if not isinstance(expression, tuple) or expression[0] != "handler":
            return self._in(self._resolver.evaluate(expression, scope, at), why)
        _, named, whole, factories = expression
        values = (self._resolver.evaluate(name, scope, at) for name in named)
        found = [handler for value in values if not isinstance(value, Instance) for handler in self._in(value, why)]
        found = found or self._in(self._resolver.evaluate(whole, scope, at), why)
        made = (self._resolver.evaluate(factory, scope, at) for factory in factories)
        return found or next((list(value.scopes) for value in made if isinstance(value, Functions)), [])

    def _in(self, value: Value, why: str) -> list[Scope]:
        """A function itself; or a class and its own methods that serve requests."""
        if isinstance(value, Functions):
            return list(value.scopes)
        owner = value.of if isinstance(value, Instance) else value
        if not isinstance(owner, Scope) or not owner.is_type:
            return []
        methods = self._methods(owner)
        if why == SERVICE:
            return [method for _, method in methods if self._resolver.is_remote(method)]
        serving = [method for name, method in methods if _HANDLES.fullmatch(name)]
        serving = [method for method in serving if method.outline.name == "ServeHTTP"] or serving
        own = [method for method in serving if method.parent and method.parent.head is owner.head]
        for method in serving:
            if method not in own and method.parent:
                self._enter(method, f"{method.outline.name} handler of {method.parent.outline.name}")
        return [*own, owner.head] if owner.is_class and (serving or self._framework_bases(owner)) else own

    def _mounted(self, file: File) -> None:
        """The guards under which a router is mounted hold for the routes of its file, and of those that it mounts."""
        for _, _, expression, why, guards in file.routes:
            reached = [] if why or not guards else self._files_behind(expression, file)
            for _ in range(MAX_MOUNTS):
                handlers = (handler for other in reached for handler in self._routed.get(other, ()))
                self._notes += [Note(handler, "guards", guard) for handler in handlers for guard in guards]
                mounts = ((route[2], other) for other in reached for route in other.routes if not route[3])
                reached = list(dict.fromkeys(inner for mount in mounts for inner in self._files_behind(*mount)))

    def _files_behind(self, expression: Expression, file: File) -> list[File]:
        for _ in range(2 * MAX_MOUNTS):
            if isinstance(expression, str):
                expression = file.scopes[0].names.get(expression, [(0, None, 0)])[0][1]
            elif isinstance(expression, tuple) and expression[0] == "import":
                modules = self._resolver.modules
                return [modules[path] for path in file.imports[expression[1]] or () if path in modules][:1]
            elif isinstance(expression, tuple) and len(expression) > 1:
                expression = expression[1]
        return []

    def _by_shape(self, file: File) -> None:
        for scope in file.scopes:
            if scope.is_class and scope.head is scope:
                self._called_by_base(scope)
            elif scope.is_callable and scope.definition is scope:
                name, signature = scope.outline.name, scope.outline.signature
                if scope.parent and scope.parent.kind == "interface":
                    continue
                if scope.parent and scope.kind == "method" and _NAMED_FOR_VERB.fullmatch(name):
                    self._enter(scope, f"{name} handler of {scope.parent.outline.name}")
                for why, shape in _SIGNATURES.items() if _ANY_SIGNATURE.search(signature) else ():
                    if shape.search(signature):
                        self._enter(scope, why)

    def _called_by_base(self, of: Scope) -> None:
        for kind, hooks in self._framework_bases(of):
            for name, method in self._methods(of):
                if kind == SERVICE and self._resolver.is_remote(method):
                    self._enter(method, SERVICE)
                elif kind == VIEW and _HANDLES.fullmatch(name) and method.parent:
                    self._enter(method, f"{name} handler of {method.parent.outline.name}")
                elif re.fullmatch(hooks, name):
                    self._enter(method, CALLBACK if kind == VIEW else kind)
            if kind == VIEW:
                self._enter(of, VIEW)

    def _framework_bases(self, of: Scope) -> list[tuple[str, str]]:
        """What kind of entry point each base from outside makes of a class, and the methods that it calls."""
        frameworks = self._resolver.frameworks
        parts = [part for ancestor in self._resolver.lineage(of) for part in ancestor.parts] if frameworks else []
        names = (_base_name(base) for part in parts for base in part.outline.bases)
        return list(dict.fromkeys(found for name in names for found in self._frameworks_of(name)))

    def _match_frameworks(self, base: str) -> list[tuple[str, str]]:
        return [(kind, hooks) for bases, kind, hooks in self._resolver.frameworks if re.fullmatch(bases, base)]

    def _methods(self, of: Scope) -> Iterator[tuple[str, Scope]]:
        """Its own and those that it inherits from the repository's classes, by each name, as after `post = get`."""
        seen = set()
        for ancestor in self._resolver.lineage(of):
            if ancestor.file.dependency or ancestor.outline.name.startswith("Unimplemented"):
                continue
            for name in (name for part in ancestor.parts if part.is_type for name in part.names if name not in seen):
                seen.add(name)
                value = self._resolver.own(ancestor, name)
                yield from ((name, method) for method in value.scopes) if isinstance(value, Functions) else ()

    def _export(self, value: Value) -> None:
        owner = value.of if isinstance(value, Instance) else value
        functions: Iterable[Scope] = value.scopes if isinstance(value, Functions) else ()
        owner = value.scopes[0] if isinstance(value, Functions) else owner  # a constructor of the old kind has methods
        methods = self._methods(owner) if isinstance(owner, Scope) and (owner.is_type or owner.whole) else ()
        for function in (*functions, *(method for _, method in methods)):
            if function.kind == "constructor" or not function.outline.name.startswith(("_", "#")):
                self._enter(function.definition, PUBLIC_API)

    def _enter(self, scope: Scope, why: str) -> None:
        """The first reason stands, since the more exact are looked for first."""
        if scope not in self._entered and not scope.outline.entry and scope.kind != "module":
            self._entered[scope] = why
            self._notes.append(Note(scope, "entry", why))


def _base_name(base: Expression) -> str:
    while isinstance(base, tuple) and base[0] in ("instance", "standard"):
        base = base[1]
    name = base[1].rpartition(".")[2] if isinstance(base, tuple) and base[0] == "import" else last_name(base)
    return str(name).partition("`")[0]
