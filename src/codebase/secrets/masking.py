"""Masking the secrets in a text. Every line stays where it was, and code still parses."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import re2

from .patterns import Sign, patterns

MASK = "MASKED_SECRET"

Span = tuple[int, int]
"""Offsets in bytes of UTF-8: the first, and one past the last."""

_QUOTES_ITS_STRINGS = re.compile(
    r"(?i)\.([cm]?[jt]sx?|pyi?|rb|go|rs|java|kts?|scala|cs|php|sol|vy|[ch](pp|c)?|swift|dart|exs?|lua|vue|svelte|tf|sql|p[lm]|erl|hs|clj|groovy|move|cairo|zig|m)$"
)
_WORD_END = re.compile(rb"[\w-]*")
_KEY_LINE = re.compile(rb"\\+[nr]|([A-Za-z0-9+/=]{3,})")
_REFERENCE = re.compile(
    rf"""{MASK} | [$#%]\{{ | \$\( | \{{[{{%] | <[%?] | ^\[%.*%\]$ | %\(\w+\) | \{{[\w.\[\]()]*\}}
    | ^<.*>$ | ^%\w+%?$ | ^@.*@$
    | ^\\?\$[A-Za-z_][\w>.\[\]-]*$ | ^\$\d$ | ^[a-z+]+:// | ^[.~]*/[\w./-]*$ | ^0x[0-9a-fA-F]{{40}}$ | ^\W*$""",
    re.VERBOSE,
)
_EXPRESSION = re.compile(r"^[!&*\[{(]|^[A-Za-z_][\w.:]*[(\[]|^[A-Za-z_]\w*(\.[A-Za-z_][\w-]*)+[,;)]?$")
_IN_TEMPLATE_CODE = re.compile(rb"""(?:\{[{%]|<[%?])(?:"[^"\n]*"|'[^'\n]*'|(?![}%]\}|[%?]>)[^"'\n])*+\Z""")
_VARIABLE = re.compile(rb"[a-z_.]+[),}%]*")
_WORDS = re.compile(r"[#.:@^~]?([A-Za-z]+\d{0,3}([_./:\[\]-]+|$))+|(_+[a-z]+)+|[\^~v]?\d+(\.\d+)+.*")
_ONE_WORD = re.compile(r"(?!.*(?i:passw|secret|token|key))([a-z]{14,}|[A-Z]{14,})|(?!(?i:password\d)$)[A-Za-z]+\d+")
_CHANGE_OF_CLASS = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_SECRET_DOCUMENT = re.compile(rb"^kind: *Secret *$", re.MULTILINE)
_SECRET_DATA = re.compile(rb"^(?:data|stringData): *\n((?:[ \t].*\n?|\n)+)", re.MULTILINE)
_DATA_VALUE = re.compile(rb"""^[ \t]+(?:[\w.-]+:(?: +|$))?["']?(.*?)["']?$""", re.MULTILINE)


class Candidate(NamedTuple):
    """A value that may be a secret."""

    start: int
    end: int
    value: str
    sign: Sign


def mask(text: str, *, bare_values: bool = True) -> str:
    """`text` with its keys, tokens and passwords masked."""
    return mask_spans(text, find_secrets(text, bare_values=bare_values))


def find_secrets(text: str, *, bare_values: bool) -> list[Span]:
    return [(found.start, found.end) for found in candidates(text, bare_values=bare_values) if is_secret(found)]


def has_bare_values(path: str) -> bool:
    """Whether a word without quotes can be a string there. In most programming languages it is a variable."""
    return not _QUOTES_ITS_STRINGS.search(path)


def candidates(text: str, *, bare_values: bool) -> Iterator[Candidate]:
    """The literal values that stand where a secret would."""
    content = text.encode(errors="replace")
    for start, end, sign in _places(content, bare_values):
        value = content[start:end].decode(errors="replace")
        if sign is Sign.KEY_BLOCK or not (
            _REFERENCE.search(value) or (sign is Sign.SETTING and _EXPRESSION.match(value))
        ):
            yield Candidate(start, end, value, sign)


def is_secret(found: Candidate) -> bool:
    """Whether it is more than a word. A lane must see `admin` or `changeme` to tell a default from a field's name."""
    value = found.value
    if found.sign is Sign.KEY_BLOCK:
        return True
    if found.sign is Sign.FORMAT:
        return "EXAMPLE" not in value and not (value.islower() and _WORDS.fullmatch(value[:200]))
    if found.sign is Sign.PLACE:
        return not re.fullmatch(r"(?i)pass(word)?|pwd?|secret|x+", value)
    if found.sign is Sign.HINT or re.search(r"\s", value):
        # With spaces it is a message or a statement, unless one of its first words is random.
        return any(_is_random(word) and len(re.findall(r"\d", word)) > 1 for word in value.split()[:4])
    if len(value) < 6 or not value.isascii():
        return False
    return _is_random(value) or bool(_ONE_WORD.fullmatch(value[:200])) or not _WORDS.fullmatch(value[:200])


def _is_random(word: str) -> bool:
    changes = len(_CHANGE_OF_CLASS.findall(word))
    return len(word) >= 12 and changes >= len(word) / (4 if word.isalpha() else 5)


def mask_spans(text: str, secrets: Sequence[Span | Candidate]) -> str:
    if not secrets:
        return text
    content, pieces, position = text.encode(errors="replace"), [], 0
    for start, end in sorted((secret[0], secret[1]) for secret in secrets):
        if start >= position:
            pieces += [content[position:start], MASK.encode()]
        position = max(position, end)
    return b"".join([*pieces, content[position:]]).decode(errors="replace")


def _places(content: bytes, bare_values: bool) -> Iterator[tuple[int, int, Sign]]:
    for number in _all_patterns().Match(content) or ():
        sign, pattern = patterns()[number]
        if sign is Sign.SETTING and not bare_values:
            continue
        for match in _compiled(pattern).finditer(content):
            start, end = match.span(match.lastindex or 0)
            if sign is Sign.KEY_BLOCK:
                yield from ((*line.span(1), sign) for line in _KEY_LINE.finditer(content, start, end) if line[1])
            elif sign is Sign.FORMAT:
                yield from _token(content, *(match.span() if end - start < 16 else (start, end)))
            elif sign is not Sign.SETTING or not _is_template_variable(content, start, end):
                yield start, end, sign
    if bare_values and b"Secret" in content:
        yield from _kubernetes_secrets(content)


def _is_template_variable(content: bytes, start: int, end: int) -> bool:
    """A plain name between a template's delimiters, and in no string there."""
    return bool(
        _VARIABLE.fullmatch(content, start, end) and _IN_TEMPLATE_CODE.search(content, max(0, start - 300), start)
    )


def _token(content: bytes, start: int, end: int) -> Iterator[tuple[int, int, Sign]]:
    """A token is a whole word: a match inside a longer one is chance, and many patterns stop short of its end."""
    if not content[start - 1 : start].isalnum() or content[start - 2 : start] == rb"\n":
        rest = _WORD_END.match(content, end)
        yield start, rest.end() if rest else end, Sign.FORMAT


def _kubernetes_secrets(content: bytes) -> Iterator[tuple[int, int, Sign]]:
    start = 0
    for document in content.split(b"\n---"):
        for data in _SECRET_DATA.finditer(document) if _SECRET_DOCUMENT.search(document) else ():
            for value in _DATA_VALUE.finditer(document, *data.span(1)):
                if not value[1].startswith((b"#", b"-----")):
                    yield start + value.start(1), start + value.end(1), Sign.PLACE
        start += len(document) + len(b"\n---")


@cache
def _all_patterns() -> Any:
    """One pass over a file tells which patterns are worth running on it."""
    everything = re2.Set.SearchSet(_options())
    for _, pattern in patterns():
        everything.Add(pattern.encode())
    everything.Compile()
    return everything


@cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode(), _options())


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = 64 << 20
    return options
