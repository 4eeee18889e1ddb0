"""The type of a parameter that declares none, from what its function is called with."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from .facts import Call, Expression, last_name
from .values import File, Functions, Instance, Scope

if TYPE_CHECKING:
    from .resolver import Resolver

MAX_SITES = 16
MAX_WITNESSES = 3
MAX_NESTING = 5
_TEST = re.compile(r"(^|[/._])(tests?|spec|conftest)([/._]|$)")


class Inference:
    def __init__(self, resolver: "Resolver") -> None:
        self._resolver = resolver
        self._nesting = 0

    def parameter(self, function: Scope, position: int, name: str) -> Instance | None:
        """The nearest class that the first few known arguments all belong to."""
        if self._nesting == MAX_NESTING:
            return None
        self._nesting += 1
        try:
            witnesses = list(islice(self._classes(function, position, name), MAX_WITNESSES))
        finally:
            self._nesting -= 1
        lineages = [self._resolver.lineage(of) for of in witnesses]
        shared = (of for of in lineages[0] if all(of in lineage for lineage in lineages)) if lineages else ()
        return next(map(Instance, shared), None)

    def _classes(self, function: Scope, position: int, name: str) -> Iterator[Scope]:
        resolver = self._resolver
        called = function.parent if function.kind == "constructor" and function.parent else function
        sites = self._sites.get((called.outline.name, None), [])
        if len(sites) > MAX_SITES:
            sites = self._sites.get((called.outline.name, function.file)) or sites
        for file, (number, at, _, _, callee, arguments) in sites[:MAX_SITES]:
            if (argument := _argument(arguments, position, name)) is None:
                continue
            target = resolver.evaluate(callee, file.scopes[number], at)
            if target is called or (isinstance(target, Functions) and function in target.scopes):
                value = resolver.evaluate(argument, file.scopes[number], at)
                if isinstance(value, Instance):
                    yield value.of

    @cached_property
    def _sites(self) -> dict[tuple[str, File | None], list[tuple[File, Call]]]:
        """Calls by name, in each file and in all. Tests are left out, as they pass stand-ins."""
        sites: dict[tuple[str, File | None], list[tuple[File, Call]]] = defaultdict(list)
        for file in self._resolver.modules.values():
            for call in () if _TEST.search(file.path) else file.calls:
                if call[5] and (name := last_name(call[4])):
                    sites[name, None].append(site := (file, call))
                    sites[name, file].append(site)
        return sites


def _argument(arguments: tuple[Expression, ...], position: int, name: str) -> Expression:
    for number, argument in enumerate(arguments):
        given_as = argument[2] if isinstance(argument, tuple) and argument[0] == "keyword" else number
        if given_as in (position, name):
            return argument
    return None
