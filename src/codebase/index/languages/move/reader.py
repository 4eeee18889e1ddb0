"""Move: reading a file."""

from collections.abc import Sequence

from tree_sitter import Node

from ... import facts
from ...facts import Expression
from ...reader import MAX_DEPTH, Reader, quoted, text
from .resolver import SEPARATOR
from .tokens import past_generics, path_at, split, tokens_in, word

_ITEMS = frozenset({"fun", "struct", "enum", "const", "use", "module", "address", "script", "spec"})
_GLOBAL_WRITES = frozenset({"borrow_global_mut", "move_from"})
_GLOBAL_ACCESS = _GLOBAL_WRITES | {"borrow_global"}


class MoveReader(Reader):
    def on_file(self, root: Node) -> None:
        tokens = tokens_in(root)
        self._items(tokens_in(tokens[2]) if word(tokens, 2) == "{" else tokens, tested=False)

    def _items(self, tokens: Sequence[Node], *, tested: bool) -> None:
        start = 0
        for end in range(len(tokens)):
            # A list of imports is no body.
            if word(tokens, end) == ";" or (word(tokens, end) == "{" and word(tokens, end - 1) != "::"):
                item, start = tokens[start : end + 1], end + 1
                attributes = []
                while word(item, 0) == "#" and word(item, 1) == "[":
                    attributes.append(quoted(f"#{text(item[1])}"))
                    item = item[2:]
                for_tests = tested or any(line.startswith(("#[test", "#[random_test")) for line in attributes)
                at = next((at for at in range(len(item)) if word(item, at) in _ITEMS), len(item))
                if word(item, at) == "module" and word(item, len(item) - 1) == ";":  # it lasts to the end of the file
                    self._open_module(item, at, tokens[-1])
                    tested = for_tests
                else:
                    self._item(item, at, attributes, for_tests)

    def _item(self, item: Sequence[Node], at: int, attributes: list[str], tested: bool) -> None:
        outer = self.scope
        match word(item, at):
            case "address" | "script":
                self._items(tokens_in(item[-1]), tested=tested)
            case "module":
                self._open_module(item, at, item[-1])
                self._items(tokens_in(item[-1]), tested=tested)
            case "use" if word(item, at + 1) != "fun":
                self._use(item[at + 1 : -1], [])
            case "const":
                self._open(item, at, "variable")
            case "struct" | "enum" as kind:
                self._open(item, at, kind)
                self.define()
                for field in split(tokens_in(item[-1])):
                    self.bind(f".{word(field, 0)}", self._type(field, 2))
            case "fun":
                self._function(item, at, attributes, tested)
        self.scope = outer

    def _open(
        self,
        item: Sequence[Node],
        at: int,
        kind: str,
        guards: Sequence[str] = (),
        entry: str = "",
        visibility: str = "",
    ) -> None:
        signature = self.source[item[0].start_byte : item[-1].start_byte].decode(errors="ignore")
        name = item[min(at + 1, len(item) - 1)]
        self.open(
            item[0], kind, name, last=item[-1], signature=signature, guards=guards, entry=entry, visibility=visibility
        )

    def _open_module(self, item: Sequence[Node], at: int, last: Node) -> None:
        names, _ = path_at(item, at + 1)
        self.open(item[0], "namespace", names[-1], last=last, signature=f"module {SEPARATOR.join(names)}")
        self.define()
        self.bind("Self", self.scope)

    def _use(self, tokens: Sequence[Node], prefix: list[str]) -> None:
        names, after = path_at(tokens, 0)
        names = [*prefix, *(name for name in names if name != "Self")]
        if word(tokens, after + 1) == "{" and len(names) < 3:
            for part in split(tokens_in(tokens[after + 1])):
                self._use(part, names)
        elif len(names) > 1:
            alias = word(tokens, after + 1) if word(tokens, after) == "as" else names[-1]
            self.bind(alias, self.dotted(names[2:], self.imported(SEPARATOR.join(names[:2]))))

    def _function(self, item: Sequence[Node], at: int, attributes: list[str], tested: bool) -> None:
        marks = [word(item, position) for position in range(at)]
        restricted = text(item[marks.index("(")]) if "(" in marks else ""
        declared = next((mark for mark in marks if mark in ("public", "friend", "package")), "private")
        visibility = declared + restricted
        is_script = self.outline.kind == "module" or restricted == "(script)"
        exposure = "entry" if "entry" in marks or is_script else "public" if visibility == "public" else ""
        entry = f"{exposure} function" if exposure and not tested and "native" not in marks else ""
        self._open(item, at, "function", attributes, entry, visibility)
        self.define()
        after = past_generics(item, at + 2)
        for parameter in split(tokens_in(item[after])) if word(item, after) == "(" else ():
            name = int(word(parameter, 0) in ("mut", "$"))
            self.parameter(word(parameter, name), self._type(parameter, name + 2))
        self.returns(self._type(item, after + 2) if word(item, after + 1) == ":" else None)
        self._code(item[-1], 0)

    def _named(self, names: list[str]) -> Expression:
        return self.dotted(names[2:], self.imported(SEPARATOR.join(names[:2]))) if names[2:] else self.dotted(names)

    def _type(self, tokens: Sequence[Node], at: int) -> Expression:
        while word(tokens, at) in ("&", "mut"):
            at += 1
        names, _ = path_at(tokens, at)
        return facts.instance(self._named(names)) if names[-1].isidentifier() else None

    def _code(self, tree: Node, depth: int) -> None:
        """Follows `a::b<T>(…).c.d(…)` from left to right, and gives each `let` the value of the chain that it takes."""
        tokens = tokens_in(tree) if depth < 8 * MAX_DEPTH else []
        value: Expression = None
        variable, at, links = "", 0, 0
        while at < len(tokens):
            spelled, is_member = word(tokens, at), word(tokens, at - 1) == "."
            if spelled == "use":
                end = next((end for end in range(at, len(tokens)) if tokens[end].type == ";"), at)
                self._use(tokens[at + 1 : end], [])
            elif spelled == "let":
                name = at + 1 + (word(tokens, at + 1) == "mut")
                variable = word(tokens, name)
                if word(tokens, name + 1) == ":":
                    self.bind(variable, self._type(tokens, name + 2), at=tokens[name].end_byte)
                    variable = ""
            elif spelled == ";" and variable:
                self.bind(variable, value, at=tokens[at].end_byte)
                variable = ""
            elif tokens[at].type == "token_tree":
                self._code(tokens[at], depth + 1)
            elif spelled.isidentifier():
                links = links + 1 if is_member else 0
                value, at = self._link(tokens, at, value if links < MAX_DEPTH else None, is_member)
                continue
            elif spelled != ".":
                value = None
            at += 1

    def _link(self, tokens: Sequence[Node], at: int, before: Expression, is_member: bool) -> tuple[Expression, int]:
        """What a chain is after the path that stands at `at`, and the position after that path."""
        names, end = path_at(tokens, at)
        generics = end + (word(tokens, end) == "!")
        after = past_generics(tokens, generics)
        if word(tokens, after) == "{" and names[-1][:1].isupper():
            return facts.instance(self._named(names)), after
        if word(tokens, after) != "(":
            return facts.member(before, f".{names[0]}") if is_member else self._named(names), end
        if names[0] in _GLOBAL_ACCESS:
            if names[0] in _GLOBAL_WRITES:
                self.call(tokens[at], word(tokens, generics + 1), kind="write")
            return self._type(tokens, generics + 1), after
        if names == ["move_to"]:
            arguments = list(split(tokens_in(tokens[after])))
            moved = word(tokens, generics + 1) if after > generics else word(arguments[:2][-1], 0)
            self.call(tokens[at], moved if moved[:1].isupper() else None, kind="write")
        callee = facts.member(before, names[0]) if is_member else self._named(names)
        self.call(tokens[end - 1], callee)
        return facts.result(callee), after
