"""What the index knows: definitions, and the calls between them."""

from typing import Literal, NamedTuple

FUNCTIONS = frozenset({"function", "method", "constructor", "modifier", "macro"})
CLASSES = frozenset({"class", "interface", "struct", "enum", "trait", "contract", "library", "type"})
PUBLIC_API = "public API"
CALLBACK = "called by its framework"
VIEW = "view"
"""The `entry` of a class that serves requests, if its route is not known."""


def is_served(entry: str) -> bool:
    """Whether clients can ask for an entry point by name. Others are run by a user, a framework or an importer."""
    return entry not in ("", "main", "command", PUBLIC_API, CALLBACK) and ".command" not in entry.partition("(")[0]


class Definition(NamedTuple):
    """A function, a class or another named part of the code."""

    path: str
    name: str
    qualified: str
    """With the names of what encloses it, as in `Vault.withdraw`."""
    kind: str
    """One of FUNCTIONS or CLASSES, or namespace, variable, event or error. A `module` is a file's top-level code."""
    line: int
    """Where its name stands."""
    start_line: int
    """Where it starts, decorators included."""
    end_line: int
    signature: str
    """Its header as written, on one line."""
    guards: tuple[str, ...]
    """Decorators, modifiers, annotations and route middleware, as written."""
    entry: str
    """Why it is an entry point, or empty. Of a class: the route that its methods serve."""
    visibility: str
    writes: tuple[str, ...]
    """Solidity and Move: the state variables or resources that its own body writes."""
    external_calls: tuple[str, ...]
    """Solidity: the calls in its own body that leave the contract, as in `token.transfer`."""
    parent: "Definition | None"
    """The definition that encloses it in the same file."""

    @property
    def is_function(self) -> bool:
        return self.kind in FUNCTIONS

    @property
    def is_class(self) -> bool:
        return self.kind in CLASSES


class Edge(NamedTuple):
    """One place where `caller` calls `callee`, or may."""

    caller: Definition
    callee: Definition
    line: int
    """Of the call, in the caller's file."""
    kind: Literal["call", "constructor", "modifier", "reference"]
    """A `reference` hands the function to other code, which may call it."""
    certainty: Literal["resolved", "possible"]
    """`resolved` follows from scopes, imports and types. `possible` is an override, a reference or a guess by name."""


class CallSite(NamedTuple):
    """A call whose target is not known."""

    caller: Definition
    line: int

    @property
    def path(self) -> str:
        return self.caller.path
