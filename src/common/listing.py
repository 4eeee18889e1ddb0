"""Naming a few of many things in a message."""

from collections.abc import Callable, Sequence

from .visible import unbroken


def some(names: Sequence[str], most: int = 5, show: Callable[[str], str] = unbroken) -> str:
    """The first few `names` and how many are left, as in "a, b and 3 more"."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(show, names[:most])) + more
