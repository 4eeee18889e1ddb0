"""What a file's text shows that its name did not: keys, bundles, copied libraries, translations and artifacts."""

import re

from .kinds import Kind, is_code, suffix_of
from .text import is_binary

MAX_SCRIPT_CHARS = 1_000_000
"""JavaScript that is longer comes from a bundler."""

ASSET_FOLDER = re.compile(r"(^|/)(static|assets|public|wwwroot|vendor)/")

_PRIVATE_KEY = re.compile(r'(?:^|"private_key": ?")-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY', re.MULTILINE)
_RELEASE_BANNER = re.compile(r"\s*/\*(?=.*?\d\.\d+\.\d)(?=.*?(?i:licen[cs]e|https?://))", re.DOTALL)
_RELEASE_PATH = re.compile(r"/(libs|vendor|third[-_]?party)/|-v?\d+\.\d+\.\d+[^/]*$")
_CONTRACT_ARTIFACT = re.compile(r'"(stateMutability|deployedBytecode|storageLayout|solcInputHash)":')

_LANGUAGE = r"[a-z]{2}([-_]([A-Za-z]{2}|Han[st]|Latn|Cyrl|419))?"
_TRANSLATION = re.compile(
    rf"""
    (^|/)(?i:_?locales?|locali[sz]ations?|i18n|l10n|lang(uage)?s?|translations?)/(.*[/._-])?{_LANGUAGE}[/.]
    | (^|/)(?i:messages|labels|strings)_{_LANGUAGE}\.properties$ | \.{_LANGUAGE}\.resx$ | /values[\w+-]*/strings\.xml$
    """,
    re.VERBOSE,
)
_TABLE_FORMATS = {"ftl", "ini", "json", "properties", "resx", "toml", "xml", "yaml", "yml"}
_TABLE_LANGUAGES = {"js", "php", "ts"}
_INERT = re.compile(r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|//[^\n]*|/\*.*?(?:\*/|\Z)|\barray\s*\(""", re.DOTALL)
_ACTIVE = re.compile(r"[(`]|\$_|\b(?:include|require|echo|print)")


def kind_by_content(path: str, text: str) -> Kind | None:
    """None if the text changes nothing."""
    if is_binary(text):
        return Kind.BINARY
    # A key inside a program is a flaw to report, and must not hide the code around it.
    if _PRIVATE_KEY.search(text, 0, 4000) and (text.startswith("-----BEGIN") or not is_code(path)):
        return Kind.SECRET
    suffix = suffix_of(path)
    if _TRANSLATION.search(path) and _is_table(suffix, text):
        return Kind.TRANSLATION
    if suffix == "json" and _CONTRACT_ARTIFACT.search(text):
        return Kind.GENERATED
    return _kind_of_script(path, text) if suffix in ("js", "mjs", "cjs", "jsx", "ts", "tsx") else None


def _is_table(suffix: str, text: str) -> bool:
    """Whether it holds only values. A program is one if, outside its strings and comments, it calls nothing."""
    return suffix in _TABLE_FORMATS or (suffix in _TABLE_LANGUAGES and not _ACTIVE.search(_INERT.sub("", text)))


def _kind_of_script(path: str, text: str) -> Kind | None:
    served = ASSET_FOLDER.search(path)
    if len(text) >= (1_000 if served else 5_000) and len(text) > (250 if served else 500) * (text.count("\n") + 1):
        return Kind.MINIFIED
    released = _RELEASE_BANNER.match(text[:1000].partition("*/")[0])
    if served and len(text) > 20_000 and (released or _RELEASE_PATH.search(path, served.end() - 1)):
        return Kind.LIBRARY
    return Kind.GENERATED if len(text) > MAX_SCRIPT_CHARS and suffix_of(path).endswith("js") else None
