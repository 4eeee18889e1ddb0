"""Move is read from tokens, nested by their brackets. Angle brackets do not nest them."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from ...reader import text

MAX_GENERIC_TOKENS = 200
_IN_GENERICS = frozenset({"identifier", "primitive_type", "integer_literal", "::", ":", ",", "+", "$", "_", "&"})
_ANGLES = {"<": 1, ">": -1, ">>": -2, ">>=": -2, ">=": -1}


def tokens_in(tree: Node) -> list[Node]:
    """Without its own brackets and comments. What the grammar could not place is taken as it comes."""
    tokens, pending = [], tree.children[::-1]
    while pending:
        token = pending.pop()
        if token.type in ("ERROR", "macro_invocation"):
            pending += token.children[::-1]
        elif not token.type.endswith("comment") and token.type not in "()[]{}":
            tokens.append(token)
    return tokens


def word(tokens: Sequence[Node], at: int) -> str:
    """A token's text, the opening bracket of a nested tree, or nothing beyond either end."""
    if not 0 <= at < len(tokens):
        return ""
    token = tokens[at]
    return text(token.child(0) if token.type == "token_tree" else token)


def path_at(tokens: Sequence[Node], at: int) -> tuple[list[str], int]:
    """The names of `a::b::c`, and the position after it."""
    names = [word(tokens, at)]
    while word(tokens, at + 1) == "::" and word(tokens, at + 2).isidentifier():
        at += 2
        names.append(word(tokens, at))
    return names, at + 1


def past_generics(tokens: Sequence[Node], at: int) -> int:
    """The position after the type arguments that start at `at`; or `at`, if none do."""
    depth = 0
    for position in range(at, min(len(tokens), at + MAX_GENERIC_TOKENS)):
        depth += _ANGLES.get(tokens[position].type, 0)
        if depth <= 0:
            return position + 1 if position > at else at
        if tokens[position].type not in _IN_GENERICS and tokens[position].type not in _ANGLES:
            break
    return at


def split(tokens: Sequence[Node]) -> Iterator[Sequence[Node]]:
    """At the commas that are not between angle brackets."""
    start = at = 0
    while at < len(tokens):
        if tokens[at].type == ",":
            yield tokens[start:at]
            start = at + 1
        at = max(at + 1, past_generics(tokens, at))
    yield tokens[start:]
