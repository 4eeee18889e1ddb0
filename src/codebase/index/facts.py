"""What a reader learns from one file alone, in terms that are the same for every language.

An expression is a recipe that the resolver follows once all files are known. It is None if nothing is known, a string
for a name, an integer for one of the file's own scopes, or a tuple made by a function below.
"""

from typing import Any, NamedTuple

Expression = str | int | tuple[Any, ...] | None

Binding = tuple[int, Expression, int]
"""The byte from which a name has a value (0 for everywhere), that value, and the scope to evaluate it in."""

Call = tuple[int, int, int, str, Expression, tuple[Expression, ...]]
"""Scope, byte, line, kind, callee and arguments."""

Route = tuple[int, int, Expression, str, tuple[str, ...]]
"""Scope, byte, handler, why it is an entry point, and its guards."""

RETURNED = "return"
"""The name under which a function binds what it returns."""
ELEMENT = "[]"
"""The member of a class that indexing or iterating gives."""
SERVICE = "RPC method"
"""Why a route is one, if its handler is a class whose every public method can be called."""
INVOKED = "()"
"""The member of a class that calling an instance runs."""


class Outline(NamedTuple):
    """One scope. Its kind is that of a Definition, or one of five that define nothing.

    A `block` and a `lambda` hold local names. An `object` holds members, and a `package` what its files share.
    An `extension` adds members and bases to its `owner`, a class that is defined elsewhere.
    """

    kind: str
    name: str
    parent: int
    start_byte: int
    lines: tuple[int, int, int]
    """Of the name, the start and the end."""
    signature: str
    guards: tuple[str, ...]
    entry: str
    visibility: str
    owner: Expression
    shared: str | None
    """Scopes with the same key are parts of one, in whatever file: a namespace, a reopened class."""
    bases: list[Expression]
    """In the order that members are looked up."""
    parameters: list[tuple[Expression, str]]
    """Each type, with "", "optional" or "variadic"."""
    names: dict[str, list[Binding]]
    wildcards: list[Expression]
    """Modules, namespaces and classes all of whose names are visible here."""


Facts = tuple[list[tuple[Any, ...]], list[Call], list[Route], list[str], int]
"""A file's outlines, of which the first is the file's own, its calls, its routes, what it imports, and the first line
of which the parser had to skip a part, or 0."""

GLOBAL: Expression = ("global",)
"""The namespace whose `shared` key is empty."""


def member(target: Expression, name: str) -> Expression:
    return ("member", target, name)


def result(callee: Expression, arguments: tuple[Expression, ...] = ()) -> Expression:
    """What a call returns. The arguments matter only for choosing among overloads."""
    return None if callee is None else ("result", callee, arguments)


def instance(of: Expression) -> Expression:
    """A value of a type."""
    return None if of is None else ("instance", of)


def inherited(scope: int) -> Expression:
    """`super`, inside the class that is `scope`."""
    return ("inherited", scope)


def builtin(name: str = "") -> Expression:
    """A value of a type that no repository defines."""
    return ("builtin", name)


def container(of: Expression, key: Expression = None) -> Expression:
    """A list or, with a key, a map."""
    return ("container", of, key)


def element(of: Expression) -> Expression:
    """What indexing gives."""
    return None if of is None else ("element", of)


def each(of: Expression) -> Expression:
    """What iterating gives: a map's key, or else the element."""
    return None if of is None else ("each", of)


def several(*items: Expression) -> Expression:
    return ("several", *items)


def item(of: Expression, position: int) -> Expression:
    """One of `several`."""
    return None if of is None else ("item", of, position)


def either(*options: Expression) -> Expression:
    """The first option that is known; one that the repository defines goes before a builtin."""
    known = [option for option in options if option is not None]
    return ("either", *known) if len(known) > 1 else next(iter(known), None)


def function_type(parameters: tuple[Expression, ...], returns: Expression) -> Expression:
    return ("function", parameters, returns)


def opened_at(start_byte: int) -> Expression:
    """The scope of a function, class or object literal that the reader has yet to reach."""
    return ("opened", start_byte)


def supplied(callee: Expression, argument: int, parameter: int) -> Expression:
    """What `callee` passes as `parameter` to the lambda that it is given as `argument`."""
    return None if callee is None else ("supplied", callee, argument, parameter)


def passed(position: int, name: str) -> Expression:
    """A parameter with no declared type: an instance of the class that its function's callers agree on."""
    return ("passed", position, name)


def keyword(name: str, value: Expression) -> Expression:
    """An argument that is given by name."""
    return None if value is None else ("keyword", value, name)


def handler(named: tuple[Expression, ...], whole: Expression, factories: tuple[Expression, ...]) -> Expression:
    """For a route: the functions and classes that `whole` names, or else its value, or else what makes that."""
    return ("handler", named, whole, factories)


def mounted(router: Expression) -> Expression:
    """For a route with no reason: a router from another file, whose routes get the guards."""
    return ("mounted", router)


def last_name(expression: Expression) -> str:
    """The `f` of `f`, of `a.f` and of `key=a.f`; or else empty."""
    if isinstance(expression, tuple):
        how = expression[0]
        return expression[2] if how == "member" else last_name(expression[1]) if how == "keyword" else ""
    return expression if isinstance(expression, str) else ""
