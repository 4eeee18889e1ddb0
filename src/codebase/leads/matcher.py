"""Applies the rules to one file. The functions that take a tree run in a parser process, and return plain data."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node, Tree

from . import syntax
from .flow import Flow, Parameter, Trace
from .names import spelled_out
from .pattern import Pattern, Span
from .rulebook import Extent, Language, Rule, language_parsed_by
from .storage import written_after
from .text import Text

MAX_LEAD_LINES = 10
MAX_MATCHES = 2_000
"""For one rule in one file. A search takes linear time, but each match starts another search."""
UNSCANNED = "code/unscanned"
"""Stands for a rule's id where not every rule saw all of a file."""

PlainOrigin = tuple[int, list[Parameter], list[int]]
PlainHit = tuple[str, tuple[int, int], bool, PlainOrigin]
"""A rule's id, the first and last line, whether a write to storage follows, and the origin of the value."""
Site = tuple[int, str]
"""The line of a call, and the name of what it calls."""
Argument = tuple[int | str, list[bytes], PlainOrigin]
"""Its position or keyword, the functions that it passed through, and its origin."""


class Origin(NamedTuple):
    """Where a value comes from, as far as its own file tells."""

    input_line: int
    parameters: list[Parameter]
    trail: list[int]
    """The lines that it passes through."""


def scan_text(source: bytes, language: Language) -> list[PlainHit]:
    return list(_Matcher(Text(source, language.comments.spans(source)), language).hits())


def scan_tree(tree: Tree, source: bytes, path: str, grammar: str) -> tuple[list[PlainHit], list[int]]:
    """The hits, and the lines at which outside input enters."""
    matcher = _TreeMatcher(tree, source, path, grammar)
    return list(matcher.hits()), matcher.input_lines()


def scan_calls(tree: Tree, source: bytes, path: str, grammar: str, sites: list[Site]) -> dict[Site, list[Argument]]:
    """For each call, the arguments that pass on input or a parameter."""
    matcher = _TreeMatcher(tree, source, path, grammar)
    return {site: list(matcher.arguments_at(*site)) for site in sites}


class _Matcher:
    def __init__(self, text: Text, language: Language) -> None:
        self._text, self._language = text, language
        self._occurs = cache(lambda pattern, span: Pattern.search(pattern, text.code[slice(*span)]))

    def hits(self) -> Iterator[PlainHit]:
        for rule in self._language.rules_for(self._text.code):
            if rule.check or not self._holds(rule, (0, 0), "file"):
                continue
            matches = iter(rule.pattern.spans(self._text.code))
            for match in islice(matches, MAX_MATCHES):
                if self._holds(rule, match, "match", "line") and (found := self._examine(rule, match)):
                    yield rule.id, self._lines(found[0]), rule.before_write and self._written_after(match), found[1]
            if next(matches, None):
                yield UNSCANNED, (0, 0), False, (0, [], [])

    def _written_after(self, match: Span) -> bool:
        return False

    def _examine(self, rule: Rule, match: Span) -> tuple[Span, PlainOrigin] | None:
        return match, (0, [], [])

    def _holds(self, rule: Rule, match: Span, *extents: Extent) -> bool:
        return all(rule.allows(extent, partial(self._occurs_around, match, extent)) for extent in extents)

    def _occurs_around(self, match: Span, extent: Extent, pattern: Pattern) -> bool:
        return self._occurs(pattern, self._extent(extent, match))

    def _extent(self, extent: Extent, match: Span) -> Span:
        if extent == "match":
            return match
        return self._text.whole_lines(match) if extent == "line" else (0, len(self._text.code))

    def _lines(self, span: Span) -> tuple[int, int]:
        """A pattern may start at the end of the statement before."""
        matched = self._text.code[slice(*span)]
        matched = matched.lstrip(b";{} \t\n") or matched
        first = self._text.line_at(span[1] - len(matched))
        return first, first + min(MAX_LEAD_LINES - 1, matched.rstrip().count(b"\n"))


class _TreeMatcher(_Matcher):
    def __init__(self, tree: Tree, source: bytes, path: str, grammar: str) -> None:
        language = language_parsed_by(grammar)
        assert language
        tree, source = spelled_out(tree, source, path, grammar, language)
        root = tree.root_node
        super().__init__(Text(source, syntax.comments(root, source)), language)
        self._root = root
        self._flow = Flow(root, self._text, language)

    def input_lines(self) -> list[int]:
        spans = [*self._language.sources.spans(self._text.code), *self._language.handlers.spans(self._text.code)]
        return sorted({self._text.line_at(end - 1) for _, end in spans})

    def arguments_at(self, line: int, name: str) -> Iterator[Argument]:
        start = self._text.code.find(name.encode() + b"(", self._text.start_of(line))
        if start < 0:
            return
        call = syntax.call_at(self._root, start + len(name.encode()))
        for position, argument in enumerate(syntax.arguments(call) if call else ()):
            trace = self._flow.trace([argument])
            if trace.input_line or trace.parameters:
                keyword = argument.type == "keyword_argument" and argument.named_children[0].text
                yield keyword.decode() if keyword else position, trace.callees, self._origin(trace)

    def _examine(self, rule: Rule, match: Span) -> tuple[Span, PlainOrigin] | None:
        if not rule.in_strings and syntax.in_string(self._root, match[0]):
            return None
        if not self._holds(rule, match, "call", "statement", "rest", "function"):
            return None
        if not rule.follows_value:
            return super()._examine(rule, match)
        values = self._values(rule, match)
        trace = self._flow.trace(values, rule.sanitisers)
        wanted = {"input": trace.input_line or trace.parameters, "variable": trace.variable, None: True}[rule.needs]
        if not (wanted and values and rule.allows("value", lambda pattern: pattern.search(self._code_of(trace)))):
            return None
        return (match[0], max(match[1], values[-1].end_byte)), self._origin(trace)

    def _written_after(self, match: Span) -> bool:
        return written_after(syntax.node_at(self._root, match), self._text.code)

    def _values(self, rule: Rule, match: Span) -> list[Node]:
        code = self._text.code
        if rule.value == "expression":
            return [syntax.built_string(syntax.node_at(self._root, match), code)]
        if rule.value != "next":
            call = syntax.call_at(self._root, match[1] - 1)
            return [] if not call else syntax.arguments(call) if rule.value == "arguments" else call.named_children[:1]
        start = match[1] + len(after := code[match[1] : match[1] + 500]) - len(after.lstrip())
        return [syntax.expression_from(syntax.node_at(self._root, (start, start + 1)))]

    def _extent(self, extent: Extent, match: Span) -> Span:
        if extent == "call":
            call = syntax.call_at(self._root, match[1] - 1)
            return call.byte_range if call else self._text.whole_lines(match)
        if extent == "rest":
            return self._extent("statement", match)[1], self._extent("function", match)[1]
        if extent not in ("statement", "function"):
            return super()._extent(extent, match)
        node = syntax.node_at(self._root, (match[1] - 1, match[1]))
        function = syntax.function_of(node) if extent == "function" else None
        return (syntax.with_decorators(function) if function else syntax.statement_of(node)).byte_range

    def _code_of(self, trace: Trace) -> bytes:
        return b"\n".join(self._text.code[node.start_byte : node.end_byte][:2000] for node in trace.expressions)

    def _origin(self, trace: Trace) -> PlainOrigin:
        spans = (self._lines(node.byte_range) for node in trace.expressions)
        trail = {line for first, last in spans for line in range(first, last + 1)}
        return trace.input_line, sorted(trace.parameters), sorted(trail)
