"""tRPC procedures, whose handlers are lambdas at the end of a chain: `signedIn.input(Schema).mutation(() => …)`."""

import re

from tree_sitter import Node

from ...reader import MAX_DEPTH, quoted, text
from ..registrations import Handler

KINDS = ("query", "mutation", "subscription")

_BASE = re.compile(r"[\w.]*procedure", re.IGNORECASE)


def procedure(call: Node, kind: str) -> Handler | None:
    """For a call of one of `KINDS`. Its guards are the procedure that it builds on, and its middleware and schema."""
    guards: list[str] = []
    base: Node | None = call
    while base and base.type == "call_expression" and len(guards) < MAX_DEPTH:
        function = base.child_by_field_name("function") or base
        if (step := text(function.child_by_field_name("property"))) in ("use", "input"):
            guards.insert(0, quoted(step + text(base.child_by_field_name("arguments"))))
        base = function.child_by_field_name("object")
    if not base or not _BASE.fullmatch(text(base)):
        return None
    holder = call.parent or call
    name = text(holder.child_by_field_name("key") or holder.child_by_field_name("name")).strip("'\"")
    return Handler(quoted(name) or kind, f"tRPC {kind}", [text(base), *guards])
