"""What an expression can turn out to be."""

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from .definitions import CLASSES, FUNCTIONS
from .facts import Facts, Outline
from .reader import TYPES

_NAMELESS = frozenset({"block", "lambda", "object", "package", "extension"})


class File:
    def __init__(self, path: str, facts: Facts, imports: Mapping[str, list[str] | None], dependency: bool) -> None:
        self.path = path
        self.imports = imports
        self.dependency = dependency
        outlines, self.calls, self.routes, *_ = facts
        self.scopes: list[Scope] = []
        for outline in outlines:
            self.scopes.append(Scope(self, Outline._make(outline)))
        self.opened = {scope.outline.start_byte: scope for scope in self.scopes if scope.kind != "block"}

    @classmethod
    def empty(cls, path: str) -> "File":
        outline = Outline("module", "", -1, 0, (1, 1, 1), "", (), "", "", None, None, [], [], {}, [])
        return cls(path, ([outline], [], [], [], 0), {}, dependency=False)


class Scope:
    """An outline in its place. As a value: that module, namespace, class or object itself."""

    __slots__ = (
        "definition",
        "file",
        "is_callable",
        "is_type",
        "kind",
        "names",
        "number",
        "outline",
        "parent",
        "whole",
    )

    def __init__(self, file: File, outline: Outline) -> None:
        self.file = file
        self.outline = outline
        self.kind = outline.kind
        self.names = outline.names
        self.parent: Scope | None = file.scopes[outline.parent] if outline.parent >= 0 else None
        self.is_type = self.kind in TYPES
        self.is_callable = self.kind in FUNCTIONS or self.kind == "lambda"
        self.definition: Scope = self.parent.definition if self.parent and self.kind in _NAMELESS else self
        """The innermost definition around this scope, or else the module."""
        self.whole: Whole | None = None
        self.number = -1

    @property
    def is_class(self) -> bool:
        return self.kind in CLASSES

    @property
    def head(self) -> "Scope":
        """The one part that stands for all."""
        return self.whole.parts[0] if self.whole else self

    @property
    def parts(self) -> list["Scope"]:
        return self.whole.parts if self.whole else [self]


class Whole:
    """A namespace or a class that is written in several places."""

    def __init__(self) -> None:
        self.parts: list[Scope] = []
        self.holders: dict[str, list[Scope]] = {}

    def add(self, part: Scope) -> None:
        part.whole = self
        self.parts.append(part)
        if not part.is_callable:  # whose names are its locals
            for name in part.names:
                self.holders.setdefault(name, []).append(part)


class Instance(NamedTuple):
    of: Scope


class Inherited(NamedTuple):
    """`super`."""

    of: Scope


class Functions(NamedTuple):
    """A function, or the overloads or variants that go by one name."""

    scopes: tuple[Scope, ...]
    receiver: Scope | None = None
    """The class of the instance that it was reached through, whose subclasses may override it."""
    given: tuple["Value", ...] = ()
    """Leading arguments that the call does not spell, as for an extension method."""


class Container(NamedTuple):
    element: "Value"
    key: "Value" = None


class Several(NamedTuple):
    items: tuple["Value", ...]


class Signature(NamedTuple):
    """A function of which only the type is known."""

    parameters: tuple["Value", ...]
    returns: "Value"
    builtin: bool = False


class Missing(Enum):
    NAME = "no scope has the name"


Value = Scope | Instance | Inherited | Functions | Container | Several | Signature | str | None
"""None is unknown. A string is known to be from outside the repository, and is the name of its type if it has one."""

OUTSIDE = ""
MISSING = Missing.NAME
