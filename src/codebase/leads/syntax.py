"""What the grammars have in common. They seldom give one name to different things, so one table serves all."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ..index.job import node_types
from .pattern import Span


def _types(names: str) -> frozenset[str]:
    return frozenset(names.split())


FUNCTIONS = node_types("function", "method", "lambda")
CALLS = node_types("call", "new", "invocation")
# The index's queries have no one name for the rest.
ASSIGNMENTS = _types("""
    assignment assignment_expression assignment_statement named_expression variable_declarator init_declarator
    short_var_declaration var_spec let_declaration variable_declaration_statement as_pattern
    for_statement for_in_statement for_in_clause enhanced_for_statement foreach_statement range_clause
""")
ADDITIONS = _types("augmented_assignment augmented_assignment_expression operator_assignment compound_assignment_expr")
NAMES = _types("identifier variable_name instance_variable shorthand_property_identifier")
MEMBERS = _types("""
    attribute member_expression selector_expression field_access field_expression member_access_expression
""")
SUBSCRIPTS = _types("subscript subscript_expression index_expression element_reference array_access")
ARGUMENT_LISTS = _types("argument_list arguments token_tree")
BLOCKS = _types("""
    module program source_file translation_unit compilation_unit block statement_block compound_statement
    statement_list function_body block_statement contract_body class_body body_statement declaration_list then else
""")
_TEXTS = _types("""
    string string_content string_start string_end string_fragment string_literal template_string escape_sequence
    encapsed_string heredoc_content raw_string_literal interpreted_string_literal interpreted_string_literal_content
    raw_string_literal_content string_literal_content verbatim_string_literal multiline_string_fragment
    regex_pattern jsx_text text
""")
_JOINS = _TEXTS | _types("""
    binary_operator binary_expression binary concatenated_string parenthesized_expression interpolation argument
    template_substitution interpolated_string_expression heredoc heredoc_body
""")
_FORMATTER = re.compile(rb"(?i)(?:format(?:ted)?!?|sprintf)\s*$")
_JOINING_TAG = re.compile(rb"(?i)(?:raw|unsafe|dedent|outdent|endent|oneLine|stripIndents?)$")
_COMMENT_START = re.compile(rb"#|//|/\*|\"\"\"|'''|=begin")


def comments(root: Node, source: bytes) -> Iterator[Span]:
    """Comments and docstrings. Asking the tree only where one may start is far quicker than walking it."""
    position = 0
    while start := _COMMENT_START.search(source, position):
        node, position = node_at(root, start.span()), start.end()
        if node.type in ("//", "/*", "string_start"):
            node = node.parent or node
        if node.type.endswith("comment") or _is_docstring(node):
            position = max(position, node.end_byte)
            yield node.byte_range


def _is_docstring(node: Node) -> bool:
    return node.type == "string" and node.parent is not None and node.parent.type == "expression_statement"


def node_at(root: Node, span: Span) -> Node:
    return root.descendant_for_byte_range(*span) or root


def in_string(root: Node, offset: int) -> bool:
    """Whether the byte is part of a string's text, as opposed to its opening quote or code within it."""
    node = node_at(root, (offset, offset + 1))
    opens = node.type == "string_start" or (node.type.endswith("literal") and node.start_byte == offset)
    return node.type in _TEXTS and not opens


def ancestors(node: Node | None) -> Iterator[Node]:
    """The node itself, then each one that holds it."""
    while node:
        yield node
        node = node.parent


def walk(node: Node, skip: frozenset[str] = frozenset()) -> Iterator[Node]:
    """The named nodes below `node` in source order, without the insides of the types in `skip`."""
    stack = node.named_children[::-1]
    while stack:
        yield (node := stack.pop())
        if node.type not in skip:
            stack += node.named_children[::-1]


def field(node: Node, *names: str) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, names)), None)


def function_of(node: Node | None) -> Node | None:
    """The function that holds `node`, or that it decorates."""
    for outer in ancestors(node):
        if outer.type in FUNCTIONS:
            return outer
        if outer.type == "decorator" and outer.parent and (decorated := field(outer.parent, "definition")):
            return decorated
    return None


def call_at(root: Node, offset: int) -> Node | None:
    return next((node for node in ancestors(node_at(root, (offset, offset + 1))) if node.type in CALLS), None)


def with_decorators(function: Node) -> Node:
    return function.parent if function.parent and function.parent.type == "decorated_definition" else function


def statement_of(node: Node) -> Node:
    return next(outer for outer in ancestors(node) if not outer.parent or outer.parent.type in BLOCKS)


def parameters(function: Node) -> list[Node]:
    listed = field(field(function, "declarator") or function, "parameters")
    if listed:
        return [
            child
            for child in listed.named_children
            if child.type != "comment" and child.text not in (b"self", b"cls", b"&self")
        ]
    return function.children_by_field_name("parameter") or [c for c in function.children if c.type == "parameter"]


def arguments(call: Node) -> list[Node]:
    listed = next((child for child in call.named_children if child.type in ARGUMENT_LISTS), None)
    if listed:
        return [child for child in listed.named_children if child.type != "comment"]
    return [child for child in call.named_children if child.type == "call_argument"]


def callee(call: Node, code: bytes) -> bytes:
    """The last of the text before the arguments."""
    end = next((c.start_byte for c in call.children if c.type in ARGUMENT_LISTS or c.type == "("), call.end_byte)
    return code[max(call.start_byte, end - 200) : end]


def expression_from(node: Node) -> Node:
    """The whole expression that starts with `node`."""
    while (outer := node.parent) and outer.start_byte == node.start_byte:
        if outer.type in BLOCKS or outer.type in ARGUMENT_LISTS:
            break
        node = outer
    return node


def keeps_values_apart(node: Node, code: bytes) -> bool:
    """A tagged template or a t-string hands its text and its values over separately, and so pastes nothing in."""
    if node.type == "template_string" and node.parent and node.parent.type in CALLS:
        tag = code[node.parent.start_byte : node.start_byte][-200:].partition(b"<")[0]
        return tag.endswith((b"$queryRaw", b"$executeRaw")) or not _JOINING_TAG.search(tag)
    return node.type == "string" and code[node.start_byte : node.start_byte + 2].lower().lstrip(b"r").startswith(b"t")


def built_string(node: Node, code: bytes) -> Node:
    """The whole of a string that is put together by concatenation, interpolation or formatting, from a part of it."""
    while outer := node.parent:
        if outer.type in MEMBERS or outer.type in ARGUMENT_LISTS:
            outer = outer.parent or outer
        if outer.type not in _JOINS and not (outer.type in CALLS and _FORMATTER.search(callee(outer, code))):
            break
        node = outer
    return node
