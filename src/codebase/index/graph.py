"""The linked index as plain data, so that it can be cached and loaded in one step."""

from typing import Any, NamedTuple


class Graph(NamedTuple):
    """Definitions are referred to by their position in `definitions`."""

    definitions: list[tuple[Any, ...]]
    """The fields of Definition, with -1 for no parent. A parent comes before its children."""
    edges: list[tuple[int, int, int, Any, Any]]
    unresolved_calls: dict[str, list[tuple[int, int]]]
    bases: dict[int, list[int]]
    imports: dict[str, list[str]]
    unresolved_imports: dict[str, list[str]]
    """By the file that has them."""
    unparsed: dict[str, str]
    dependencies: list[str]
