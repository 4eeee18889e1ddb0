"""Languages that have no well-kept grammar, and borrow a relative's. Each rewrite keeps every line in its place."""

from collections.abc import Callable
from typing import NamedTuple


class Dialect(NamedTuple):
    grammar: str
    rewrite: Callable[[bytes], bytes]


def _move(source: bytes) -> bytes:
    """As the argument of a Rust macro, the Move of Aptos and of Sui alike becomes a tree of tokens."""
    code, newline, last = source.rstrip().rpartition(b"\n")
    # A comment on the last line would swallow the closing brace.
    return b"m!{" + code + newline + last.partition(b"//")[0] + b"}"


DIALECTS = {"move": Dialect("rust", _move)}
