"""Rust: the code inside macros, which the grammar leaves as tokens."""

from collections.abc import Callable, Iterator

from tree_sitter import Node

from ....parsing.grammars import parser_for
from ... import facts
from ...facts import Expression
from ...reader import MAX_DEPTH, child, children, text

PATHS = ("identifier", "type_identifier", "crate", "self", "super")
_ITEMS = frozenset({"fn", "impl", "mod", "use", "struct", "enum", "trait"})


def unwrapped(root: Node, source: bytes) -> bytes:
    """The source with blanks for each `name! {` and `}` around whole items, as in `cfg_net! { fn f() {} }`."""
    code = bytearray(source)
    holders = [root]
    for holder in holders:
        for item in children(holder, "macro_invocation", "mod_item", "impl_item"):
            if body := item.child_by_field_name("body"):
                holders.append(body)
            elif (tree := child(item, "token_tree")) and any(token.type in _ITEMS for token in tree.children):
                start, end = tree.start_byte + 1, tree.end_byte - 1
                if item.start_point[0] == tree.start_point[0] and _is_code(source[start:end]):
                    code[item.start_byte : start] = b" " * (start - item.start_byte)
                    code[end] = ord(" ")
    return bytes(code)


def _is_code(source: bytes) -> bool:
    return not parser_for("rust").parse(source).root_node.has_error


def calls_in(
    tree: Node | None, named: Callable[[list[str]], Expression], this: Expression
) -> Iterator[tuple[Node, Expression]]:
    """Most arguments of macros are expressions, so this follows `a.b(…).c(…)`, `a::b(…)` and `a!`."""
    trees = [tree] if tree else []
    for tokens in (tree.children for tree in trees):
        value: Expression = None
        path: list[str] = []
        links = 0
        kinds = ["", *(token.type for token in tokens), "", ""]
        for position, token in enumerate(tokens):
            before, kind, after, next_but_one = kinds[position : position + 4]
            if kind in ("token_tree", "token_repetition"):
                trees.append(token)
            if kind not in PATHS:
                continue
            name, links = text(token), links + 1 if before == "." else 0
            is_call = after == "token_tree" and tokens[position + 1].children[0].type == "("
            if before == ".":
                value = facts.member(value if links < MAX_DEPTH else None, name if is_call else f".{name}")
            else:
                path = [*(path[:MAX_DEPTH] if before == "::" else ()), name + "!" * (after == "!")]
                value = this if path == ["self"] else named(path)
            if after == "!" or (is_call and before != "fn"):
                yield token, value
                value = facts.result(value)
            if (next_but_one if is_call else after) != ".":
                value = None
