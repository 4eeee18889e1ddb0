"""Languages that have no well-kept grammar, and borrow a relative's. Each rewrite keeps every line in its place."""

from collections.abc import Callable
from typing import NamedTuple


class Dialect(NamedTuple):
    grammar: str
    rewrite: Callable[[bytes], bytes]


def _move(source: bytes) -> bytes:
    """As the argument of a Rust macro, the Move of Aptos and of Sui alike becomes a tree of tokens."""
    return b"m!{" + source + b"\n}"


DIALECTS = {"move": Dialect("rust", _move)}
