"""Whether a Solidity function writes the contract's storage after a given point."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from . import syntax

_NAME = re.compile(rb"[A-Za-z_$][\w$]*")
_EXITS = ("return_statement", "revert_statement")


def written_after(point: Node, code: bytes) -> bool:
    """Whether a write follows on some path, of a kind that a call made at `point` could take advantage of."""
    function = syntax.function_of(point)
    if not function:
        return False
    nodes = list(syntax.walk(function))
    declared = [node for node in nodes if node.type in ("parameter", "variable_declaration")]
    local = {_name(syntax.field(node, "name"), code) for node in declared}
    pointers = {_name(syntax.field(node, "name"), code) for node in declared if _is_pointer(node)}
    earlier = [node for node in nodes if node.end_byte <= point.start_byte]
    seen = {_name(node, code) for node in (*earlier, *_in_modifiers(function)) if node.type == "identifier"}
    # A variable that is set before the call and again after it is a lock.
    locks = {_name(target, code) for node in earlier for target in _assigned(node) if _is_plain(target)}

    def matters(target: Node, *, replaced: bool) -> bool:
        name = _name(target, code)
        if not _is_plain(target):
            return name in pointers or name not in local
        return name not in local and name not in locks and (name in seen or not replaced)

    return any(
        any(matters(target, replaced=True) for target in _assigned(node))
        or any(matters(target, replaced=False) for target in _changed(node, code))
        for node in _following(point)
    )


def _following(point: Node) -> Iterator[Node]:
    """What can run after `point`: not the other branch of an `if`, nor what stands past a `return`."""
    for node in syntax.ancestors(point):
        if node.type in syntax.FUNCTIONS or node.type in _EXITS or not node.parent:
            return
        if node.parent.type == "if_statement" and node != syntax.field(node.parent, "condition"):
            continue
        siblings = node.parent.named_children
        for later in siblings[siblings.index(node) + 1 :] if node.is_named else ():
            yield from syntax.walk(later)
            if later.type == "statement" and node.type == "statement" and _inner(later).type in _EXITS:
                return


def _assigned(node: Node) -> list[Node]:
    target = syntax.field(node, "left") if node.type == "assignment_expression" else None
    if not target:
        return []
    return _inner(target).named_children if _inner(target).type == "tuple_expression" else [target]


def _changed(node: Node, code: bytes) -> list[Node]:
    """What `+=`, `++`, `delete`, `push` or `pop` changes; or `_burn`, whose library is often absent."""
    if node.type in ("augmented_assignment_expression", "update_expression"):
        return node.named_children[:1]
    if node.type == "expression_statement" and code.startswith(b"delete ", node.start_byte):
        return [node]
    return (
        [node]
        if node.type in syntax.CALLS and syntax.callee(node, code).endswith((b".push", b".pop", b"_burn"))
        else []
    )


def _in_modifiers(function: Node) -> Iterator[Node]:
    """They may read, for the function, the state that it writes."""
    used = {child.named_children[0].text for child in function.named_children if child.type == "modifier_invocation"}
    for member in function.parent.named_children if used and function.parent else ():
        if member.type == "modifier_definition" and (name := syntax.field(member, "name")) and name.text in used:
            yield from syntax.walk(member)


def _name(node: Node | None, code: bytes) -> bytes:
    """The variable that a place lies in."""
    names = _NAME.finditer(code, *node.byte_range) if node else ()
    return next((name[0] for name in names if name[0] != b"delete"), b"")


def _inner(node: Node) -> Node:
    """Without the nodes that the grammar wraps around each statement and expression."""
    while node.type in ("statement", "expression") and node.named_children:
        node = node.named_children[0]
    return node


def _is_plain(target: Node) -> bool:
    return _inner(target).type == "identifier"


def _is_pointer(declaration: Node) -> bool:
    return any(child.type == "storage" for child in declaration.children)
