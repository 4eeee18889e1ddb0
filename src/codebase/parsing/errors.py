"""A job that says where a file does not parse."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Tree


def error_lines(tree: "Tree", source: bytes, path: str, language: str) -> list[int]:
    lines, pending = [], [tree.root_node]
    while pending:
        node = pending.pop()
        if not node.is_error and (faulty := [child for child in node.children if child.has_error]):
            pending += faulty
        elif node.has_error:
            lines.append(node.start_point[0] + 1)
    return sorted(lines)
