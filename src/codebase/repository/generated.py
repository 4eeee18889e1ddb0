"""Telling code that a program wrote. A "generated" comment is not enough: anyone can put one above their own code."""

import re
from collections.abc import Iterator, Mapping

from .kinds import Kind, suffix_of

MAX_SCRIPT_CHARS = 1_000_000
"""JavaScript that is longer comes from a bundler."""

_CLAIM = re.compile(
    r"""(?im)^[ \t]*(?://|\#|/\*|\*|--|<!--|\"\"\")(?:.{0,120}(?:@generated | generated.*\bdo\ not\ (?:edit|modify)
    | \bdo\ not\ (?:edit|modify).*generated | GNU\ Bison)
    | \W*(?:(?:this|the|a)\ [\w ]{1,30}\ )?(?:code\ |file\ |auto-?|automatically\ )?generated\b)""",
    re.VERBOSE,
)
# What each generator writes all through its output.
_HANDWRITING = re.compile(
    r"""protoimpl\. | protoreflect\. | \bproto\.(?:Register|Compact|Message) | xxx_messageInfo | \bgrpc\.\w
    | \bruntime\.\w
    | \bconnect\.\w | PROTOBUF_ | google(?:::|\.|\\\\?)[Pp]rotobuf | _descriptor | _serialized_ | _pb2\. | \bjspb\.
    | @generated\ from | \bpb(?:r|c)?:: | \$protobuf | \b(?:reader|writer)\.uint32\( | thrift\. | flatbuffers
    | __[pP]yx_ | \byy[a-z_]{2} | \bYY[A-Z_]{2} | \bSWIG_ | \b_localctx | \blocalctx | DeepCopy | \bbind\.\w
    | \bgomock\.
    | Typed(?:Contract|Event|Listener) | internalType: | \b(?:en|de)codeFunction | global::System
    | System\.Windows\.Forms
    | \.HasColumnType\( | \bec\.\w | \bq\.db\. | _\$[A-Z]""",
    re.VERBOSE,
)
_LINES_PER_MARK = 25
_SAMPLE_CHARS = 5_000
_BUNDLER = re.compile(
    r"""__webpack_require__|__nccwpck_require__|webpackChunk|webpackJsonp|parcelRequire|\b__commonJS\b|\b__toESM\b"""
)
_COMPILER = re.compile(r"""^//# sourceMappingURL=|^Object\.defineProperty\(exports, ["']__esModule""", re.MULTILINE)
_BUILT_FOLDER = re.compile(r"(^|/)(bundles?|static|assets|public|wwwroot)/")

_OUTPUT_FILE = re.compile(r"(?<![^/])(dist|build|lib|out)/.*\.([cm]?js|d\.ts)$")

_NUMBER = r"-?(?:0x[0-9a-fA-F_]++|\d[\d._]*+(?:e-?\d+)?)[uUlLfn]*+"
_VALUE = rf"""(?:{_NUMBER}|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|true|false)"""
_NUMBER_ROW, _ROW = (
    re.compile(rf"(?m)^(?:[\t ,:{{}}\[\]()]*+(?:\w+: *)?{value})++[\t ,:{{}}\])]*+(?://.*|/\*.*\*/|#.*)?$")
    for value in (_NUMBER, _VALUE)
)
_COMMENT = re.compile(r"(?s:/\*.*?(?:\*/|\Z))|//.*|^# .*", re.MULTILINE)
_CALL = re.compile(r"\w\(|`")
_MIN_TABLE_LINES = 200


def claims_to_be_generated(text: str) -> bool:
    head = text[:1500]
    return ("generated" in (small := head.lower()) or "bison" in small) and bool(_CLAIM.search(head))


def is_generated(path: str, text: str) -> bool:
    """Whether it is a bundle, a table of values, or says that it is generated and bears a generator's marks."""
    if suffix_of(path) in ("js", "mjs", "cjs") and (len(text) > MAX_SCRIPT_CHARS or is_bundled(path, text)):
        return True
    claimed = claims_to_be_generated(text)
    if claimed and _bears_marks(text):
        return True
    return text.count("\n") >= _MIN_TABLE_LINES and _is_table(text, _ROW if claimed else _NUMBER_ROW)


def is_bundled(path: str, text: str) -> bool:
    return bool(_BUILT_FOLDER.search(path)) and len(_BUNDLER.findall(text)) >= 3


def is_compiled(text: str) -> bool:
    """Whether a compiler to JavaScript wrote it."""
    return bool(_COMPILER.search(text) or _BUNDLER.search(text))


def compiled_copies(kinds: Mapping[str, Kind], texts: Mapping[str, str]) -> Iterator[str]:
    """The compiled JavaScript in `dist`, `build` or `lib` of each package whose `src` is here too."""
    packages = {path[: match.start()] for path in texts for match in re.finditer(r"(?<![^/])src/", path)}
    for path, text in texts.items():
        built = _OUTPUT_FILE.search(path)
        if built and kinds[path] is Kind.SOURCE and path[: built.start()] in packages and is_compiled(text):
            yield path


def _bears_marks(text: str) -> bool:
    if len(text) > 4 * _SAMPLE_CHARS:
        text = "".join(text[start : start + _SAMPLE_CHARS] for start in range(0, len(text), len(text) // 4 + 1))
    return len(_HANDWRITING.findall(text)) * _LINES_PER_MARK >= max(text.count("\n"), 2 * _LINES_PER_MARK)


def _is_table(text: str, row: re.Pattern[str]) -> bool:
    """Mostly rows of values, and nothing between them calls anything. Three rows are sampled first, for speed."""
    starts = (text.find("\n", len(text) * part // 4) + 1 for part in (1, 2, 3))
    if not any(row.match(text, start, start + 1000) for start in starts):
        return False
    rest = row.sub("", text)
    return len(rest) < len(text) / 3 and not _CALL.search(_COMMENT.sub("", rest))
