"""C and C++: blanks out what the preprocessor would take away and the grammar cannot read. No position changes."""

import re
from itertools import chain

_MACRO = rb"\b[A-Z][A-Z0-9_]+\b(?:\([^()\n]*\))?"
_EXPORTED_CLASS = re.compile(rb"(?:class|struct) +(%b)(?= +(?!final\b)\w+\s*(?:final\s*)?[:{])" % _MACRO)
_ATTRIBUTES = re.compile(
    rb"%b|^[ \t]*(?:static +|extern +)?([A-Z][A-Z0-9_]+)(?= +(?:[\w:<>]+[ *&]+){1,4}[\w:]+\()"  # API int f(
    rb"|^[ \t]*(?!else|return)[\w:<>]+[ *&]+[\w:]+\([^;{}()]*\)(?: const| override)*\s+(%b)(?=\s*[;{=])"  # f() LOCK(m)
    rb"|\w\s+(\w*GUARDED_BY\([^()]*\))(?=\s*[;=])" % (_EXPORTED_CLASS.pattern, _MACRO),  # field_ GUARDED_BY(m);
    re.MULTILINE,
)
_CONDITIONAL = re.compile(rb"^[ \t]*#[ \t]*(if|el|endif)(?:\\\n|/\*(?s:.*?)\*/|.)*", re.MULTILINE)
_BESIDE_STRINGS = re.compile(rb'^[ \t]*#.*|" +(%b)(?<=\))|(%b)(?<=\))(?= +")' % (_MACRO, _MACRO), re.MULTILINE)
_LONG_DEFINE = re.compile(rb"#[ \t]*define\b(?:.*\\\n)+.*")
_COMMENT = re.compile(rb"/\*.*?\*/")
_NEVER = re.compile(rb"if\s+0\b")


def simplified(source: bytes, *, has_errors: bool) -> bytes:
    # `class API Name {…}` is a valid function to the grammar.
    if not has_errors and not _EXPORTED_CLASS.search(source):
        return source
    code = bytearray(source)
    for found in chain(_ATTRIBUTES.finditer(source), _BESIDE_STRINGS.finditer(source)):
        if found.lastindex:
            _blank(code, *found.span(found.lastindex))
    for define in _LONG_DEFINE.finditer(source):
        for comment in _COMMENT.finditer(source, *define.span()):
            _blank(code, *comment.span())
    for start, end in _conditionals(source):
        _blank(code, start, end)
    return bytes(code)


def _conditionals(source: bytes) -> list[tuple[int, int]]:
    """The directives. Every branch stays, but for `#if 0`, and those that open or close what the first one did."""
    spans = []
    branches: list[tuple[re.Match[bytes], bool]] = []
    for directive in _CONDITIONAL.finditer(source):
        spans.append(directive.span())
        follows_code = False
        if directive[1] != b"if" and branches:
            opening, is_later = branches.pop()
            start, end = opening.end(), directive.start()
            is_whole = all(source.count(a, start, end) == source.count(b, start, end) for a, b in (b"{}", b"()"))
            never = _NEVER.search(opening[0])
            if never or (is_later and not is_whole):
                spans.append((start, end))
            follows_code = is_later or not never
        if directive[1] != b"endif":
            branches.append((directive, follows_code))
    return spans


def _blank(code: bytearray, start: int, end: int) -> None:
    code[start:end] = re.sub(rb"[^\n]", b" ", code[start:end])
