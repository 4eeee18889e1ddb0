"""C and C++: the syntax that needs taking apart before it says anything."""

from typing import NamedTuple

from tree_sitter import Node

from ...reader import MAX_DEPTH, child, children, text


class Declarator(NamedTuple):
    name: Node | None
    function: Node | None
    """What holds the parameters, of a function or of a pointer to one."""
    is_function: bool
    is_indirect: bool
    is_array: bool


def read_declarator(node: Node | None) -> Declarator:
    function, is_function, is_indirect, is_array = None, False, False, False
    while node and (node.type.endswith("declarator") or node.type == "operator_cast"):
        if node.type == "operator_cast":
            return Declarator(node, node.child_by_field_name("declarator"), True, False, False)
        if node.type.endswith("function_declarator"):
            function, is_function = node, True
        elif node.type.endswith(("pointer_declarator", "reference_declarator", "array_declarator")):
            is_function, is_indirect, is_array = False, True, is_array or "array" in node.type
        inner = node.child_by_field_name("declarator")
        node = inner or (None if node.type.startswith("abstract") else child(node))
    return Declarator(node, function, is_function, is_indirect, is_array)


def name_parts(node: Node | None) -> tuple[list[str], list[Node]]:
    """For `a::b<T>::c<U>`, the names and the last template arguments. A leading `::` is an empty name."""
    names: list[str] = []
    generics: list[Node] = []
    while node and len(names) < MAX_DEPTH:
        if node.type == "qualified_identifier":
            scope = node.child_by_field_name("scope")
            names.append(text(scope).partition("<")[0])
            node = node.child_by_field_name("name")
        elif node.type.startswith("template_"):
            generics, node = children(node.child_by_field_name("arguments")), node.child_by_field_name("name")
        elif node.type == "dependent_name":
            node = child(node)
        elif node.type == "operator_cast":
            return [*names, text(node).partition("(")[0]], generics
        else:
            break
    is_name = node and node.type.endswith(("identifier", "_name"))
    return [*names, text(node) if is_name else ""], generics
