"""Spells each name as what it stands for, so that no alias hides a function from a rule and no namesake passes for it.

After `from os import system as run`, rules see `run(x)` as `os.system(x)`. Every line keeps its number.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter

from tree_sitter import Node, Tree

from ..index.facts import Binding, Expression, Outline, last_name
from ..index.job import read_facts
from ..parsing.grammars import parser_for
from . import syntax
from .pattern import Pattern
from .rulebook import Language

MAX_HOPS = 8

_NAME = re.compile(rb"(?<![\w$])[A-Za-z_$][\w$]*")


def spelled_out(tree: Tree, source: bytes, path: str, grammar: str, language: Language) -> tuple[Tree, bytes]:
    """The file as rules see it. The given tree is not changed."""
    if not language.aliases.search(source):
        return tree, source
    if not (uses := list(_Names(tree, source, path, grammar, language).respelled())):
        return tree, source
    edited, pieces, end = tree.copy(), [], len(source)
    for use, name in reversed(uses):  # so that the positions of the rest still hold
        pieces += [source[use.end_byte : end], name]
        end, (row, column) = use.start_byte, use.start_point
        edited.edit(*use.byte_range, end + len(name), use.start_point, use.end_point, (row, column + len(name)))
    spelled = b"".join([source[:end], *reversed(pieces)])
    parser = parser_for(grammar)
    # Parsing only the edits is far quicker, but may recover from an error in another way.
    if tree.root_node.has_error or (edited := parser.parse(spelled, edited)).root_node.has_error:
        return parser.parse(spelled), spelled
    return edited, spelled


class _Names:
    """What the index's reader found that the names of one file are bound to."""

    def __init__(self, tree: Tree, source: bytes, path: str, grammar: str, language: Language) -> None:
        outlines, calls, *_ = read_facts(tree, source, path, grammar)
        self._root, self._source, self._language = tree.root_node, source, language
        self._scopes = [Outline(*outline) for outline in outlines]
        self._promisified = sorted(
            ((byte, given[0]) for _, byte, _, _, callee, given in calls if given and last_name(callee) == "promisify"),
            key=itemgetter(0),
        )

    def respelled(self) -> Iterator[tuple[Node, bytes]]:
        """Each use of a name that rules know by another, in source order."""
        spellings = {
            (number, name): spelling
            for number, scope in enumerate(self._scopes)
            for name, bindings in scope.names.items()
            if (spelling := self._spelling(name, bindings)) != name
        }
        names = {name.encode() for _, name in spellings}
        for word in _NAME.finditer(self._source) if names else ():
            if word[0] in names and _is_use(use := syntax.node_at(self._root, word.span())):
                name = word[0].decode()
                if (meant := (self._holder(name, self._scope_of(use)), name)) in spellings:
                    yield use, spellings[meant].encode()

    def _spelling(self, name: str, bindings: list[Binding]) -> str:
        module, *members = self._bound_to(bindings, MAX_HOPS) or [""]
        if _fits(self._language.modules, module):
            return ".".join([*re.findall(r"\w+", module), *members])
        if _fits(self._language.bare_names, name):
            return name if module == "builtins" else f"own_{name}"
        renamed = len(members) == 1 and not module.startswith(".") and _is_imported(bindings[-1][1])
        return members[0] if renamed and members[0].isidentifier() else name

    def _bound_to(self, bindings: list[Binding], hops: int) -> list[str]:
        """The last import wins, so that a fallback such as `yaml = None` hides nothing."""
        origins = (self._origin(self._unwrapped(value, at), scope, hops) for at, value, scope in bindings[::-1][:hops])
        return next(filter(None, origins), [])

    def _unwrapped(self, value: Expression, at: int) -> Expression:
        """`promisify(exec)` is `exec` still."""
        if isinstance(value, tuple) and value[0] == "result" and last_name(value[1]) == "promisify":
            following = bisect_right(self._promisified, at, key=itemgetter(0))
            return self._promisified[following][1] if following < len(self._promisified) else None
        return value

    def _origin(self, value: Expression, scope: int, hops: int) -> list[str]:
        """A module and the members that lead from it to the value, or nothing if it was not imported."""
        match value:
            case str():
                holder = self._holder(value, scope)
                return self._bound_to(self._scopes[holder].names[value], hops // 2) if holder >= 0 else []
            case ("import", module):
                return [module.removeprefix("node:")]
            case ("required", module) | ("member", module, "default"):
                return self._origin(module, scope, hops)
            case ("member", target, name) if origin := self._origin(target, scope, hops):
                return [*origin, name]
        return []

    def _scope_of(self, use: Node) -> int:
        scope = max(0, bisect_right(self._scopes, use.start_byte, key=lambda scope: scope.start_byte) - 1)
        while scope > 0 and self._scopes[scope].lines[2] <= use.start_point[0]:
            scope = self._scopes[scope].parent
        return scope

    def _holder(self, name: str, scope: int) -> int:
        """The scope whose `name` is meant, or -1. The members of a class are no plain names to its methods."""
        while scope >= 0 and (name not in self._scopes[scope].names or self._scopes[scope].kind in ("class", "object")):
            scope = self._scopes[scope].parent
        return scope


@lru_cache(maxsize=10_000)
def _fits(pattern: Pattern, name: str) -> bool:
    """The same few names are bound in file after file."""
    return pattern.search(name.encode())


def _is_imported(value: Expression) -> bool:
    """Straight from a module, as opposed to a variable that holds a part of something imported."""
    match value:
        case ("member", ("import" | "required", _), _):
            return True
    return False


def _is_use(node: Node) -> bool:
    """Called, selected from or passed: places where a dotted name is as good as a plain one."""
    if node.type != "identifier" or not (outer := node.parent):
        return False
    if outer.type in syntax.CALLS or outer.type in syntax.MEMBERS:
        return outer.named_children[0] == node
    return outer.type in syntax.ARGUMENT_LISTS or (outer.type == "keyword_argument" and outer.children[-1] == node)
