"""What a file's text shows. It can confirm what the name suggests, overturn it, or tell what no name does."""

import locale
import re

from .credentials import is_credential_store
from .generated import is_compiled, is_generated
from .kinds import OPTIONAL, Kind, is_code, is_named_like_a_test, suffix_of
from .text import is_binary

ASSET_FOLDER = re.compile(r"(^|/)(static|assets|public|wwwroot|vendor)/")

_RELEASE_BANNER = re.compile(r"\s*/\*(?=.*?\d\.\d+\.\d)(?=.*?(?i:licen[cs]e|https?://))", re.DOTALL)
_RELEASE_PATH = re.compile(r"/(libs|vendor|third[-_]?party)/|-v?\d+\.\d+\.\d+[^/]*$")
_CONTRACT_ARTIFACT = re.compile(r'"(stateMutability|deployedBytecode|storageLayout|solcInputHash)":')
_OWN_REPORT = re.compile(
    r'\{\s*"cost_usd":[^{}]*"unconfirmed_usd":|\{.{0,400}"driver":\s*\{\s*"name":\s*"laneaudit"', re.DOTALL
)

_LANGUAGES = "|".join(sorted({name[:2] for name in locale.locale_alias if name[2:3] == "_"}))
_LANGUAGE = rf"({_LANGUAGES}|fil|ckb|kab|ast)([-_]([A-Za-z]{{2}}|Han[st]|Latn|Cyrl|419|(in)?formal))*"
_TRANSLATION = re.compile(
    rf"""
    (^|/)(?i:_?locales?|locali[sz]ations?|i18n|intl|l10n|lang(uage)?s?|translations?)/(.*[/._-])?{_LANGUAGE}[/.]
    | (^|/)(?i:messages|labels|strings)_{_LANGUAGE}\.properties$ | \.{_LANGUAGE}\.resx$ | /values[\w+-]*/strings\.xml$
    """,
    re.VERBOSE,
)
_TABLE_FORMATS = {"ftl", "ini", "json", "properties", "resx", "toml", "xml", "yaml", "yml"}
_TABLE_LANGUAGES = {"js", "php", "ts"}
_INERT = re.compile(r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|//[^\n]*|/\*.*?(?:\*/|\Z)|\barray\s*\(""", re.DOTALL)
_ACTIVE = re.compile(r"[(`]|\$_|\b(?:include|require|echo|print)")

_PROGRAM = re.compile(r"\s*(#! ?/|<\?php)")
_TEMPLATE = re.compile(r"<%|<\?php|\{%|\{\{")
_RESERVED_LOCK = re.compile(r"(^|/)(package-lock\.json|pnpm-lock\.yaml|go\.sum)$|\.lock$")
_LOCKED = re.compile(
    r"""(?i)lockfile|integrity|checksum|content-?hash|\bsha-?(1|256|512)\b|\bh1:|resolved|revision|digest|\b[0-9a-f]{32}
    |generated|\[\[package|^(GEM|PODS|DEPENDENCIES)|\bversion\b|==\d""",
    re.VERBOSE | re.MULTILINE,
)
_SETTINGS = re.compile(
    r"""^[ \t-]*+"?(apiVersion|AWSTemplateFormatVersion|Resources|openapi|swagger|jobs|stages|services|hosts|tasks
        |Statement|securitySchemes|contentVersion|realm|permissions)"?:
    | <(beans|web-app|mapper|manifest|configuration|project|xsl:stylesheet|databaseChangeLog|odoo)\b""",
    re.VERBOSE | re.MULTILINE,
)
_SQL_LOGIC = re.compile(
    r"(?im)^[\ \t]*+(create\s+(or\s+\w+\s+|definer\S+\s+)?(function|proc|trigger|policy|package)|grant\s)"
)
_SQL_ROW = re.compile(r"(?im)^(?:insert\s.*|[ \t]*\(.*|\S*\t.*\t.*)$")
_YAML_KEY = re.compile(r"^[ -]*+([\w.-]+):", re.MULTILINE)


def kind_by_content(path: str, text: str) -> Kind | None:
    """What the text shows whatever the name suggests; None if it shows nothing."""
    if is_binary(text):
        return Kind.BINARY
    suffix, code = suffix_of(path), is_code(path)
    if _TRANSLATION.search(path) and _is_table(suffix, text):
        return Kind.TRANSLATION
    if is_credential_store(path, text, code=code):
        return Kind.SECRET
    if suffix in ("js", "mjs", "cjs", "jsx", "ts", "tsx") and (kind := _kind_of_script(path, text)):
        return kind
    if code or suffix == "inc":
        return Kind.GENERATED if is_generated(path, text) else None
    if _OWN_REPORT.match(text):
        return Kind.EARLIER_RUN
    return Kind.GENERATED if suffix == "json" and _CONTRACT_ARTIFACT.search(text) else None


def settle(path: str, hint: Kind, text: str) -> Kind:
    """The kind of a file whose name suggests `hint`. Whether it is a test takes the whole project to tell."""
    shown = kind_by_content(path, text)
    if shown in (Kind.BINARY, Kind.SECRET, Kind.EARLIER_RUN):
        return shown
    if hint in OPTIONAL and (_bears_out(path, hint, text) or (shown and hint is Kind.BUNDLE)):
        return hint
    if shown or _bears_out(path, hint, text):
        return shown or hint
    return Kind.TEST if is_named_like_a_test(path) else Kind.SOURCE


def _bears_out(path: str, hint: Kind, text: str) -> bool:
    suffix = suffix_of(path)
    match hint:
        case Kind.DOCUMENT | Kind.STYLE | Kind.LOCK | Kind.DATA if _PROGRAM.match(text):
            return False
        case Kind.DOCUMENT if suffix in ("html", "htm", "txt"):
            return not _TEMPLATE.search(text)
        case Kind.DOCUMENT if suffix == "py":
            return bool(re.search(r"sphinx|^(html_theme|master_doc|extensions) =", text, re.MULTILINE))
        case Kind.STYLE:
            return suffix in ("css", "less", "sass", "scss", "styl") or not _TEMPLATE.search(text)
        case Kind.LOCK if not _RESERVED_LOCK.search(path):
            return bool(_LOCKED.search(text, 0, 4000)) and not _SETTINGS.search(text, 0, 4000)
        case Kind.BUNDLE:
            return not is_code(path) or is_compiled(text) or _is_packed(text)
        case Kind.DATA:
            return _is_data(suffix, text)
        case _:
            return True


def _is_packed(text: str) -> bool:
    """Whether most of it stands in lines longer than people write."""
    return sum(len(line) for line in text.split("\n") if len(line) > 200) > len(text) / 2


def _is_data(suffix: str, text: str) -> bool:
    if suffix == "sql":
        return not _SQL_LOGIC.search(text) and len(_SQL_ROW.sub("", text)) < len(text) / 5
    if suffix == "html":
        return not _TEMPLATE.search(text) and not re.search(r"<script>|<form\b", text)
    if suffix in ("json", "xml", "yaml", "yml") and _SETTINGS.search(text, 0, 20_000):
        return False
    if suffix in ("yaml", "yml"):
        # Records repeat a few keys.
        return len(set(_YAML_KEY.findall(text))) < text.count("\n") / 50 and not _SETTINGS.search(text)
    return True


def _is_table(suffix: str, text: str) -> bool:
    """Whether it holds only values. A program is one if, outside its strings and comments, it calls nothing."""
    return suffix in _TABLE_FORMATS or (suffix in _TABLE_LANGUAGES and not _ACTIVE.search(_INERT.sub("", text)))


def _kind_of_script(path: str, text: str) -> Kind | None:
    served = ASSET_FOLDER.search(path)
    if len(text) >= (1_000 if served else 5_000) and len(text) > (250 if served else 500) * (text.count("\n") + 1):
        return Kind.MINIFIED
    if not served or len(text) <= 20_000:
        return None
    released = _RELEASE_BANNER.match(text[:1000].partition("*/")[0])
    return Kind.LIBRARY if released or _RELEASE_PATH.search(path, served.end() - 1) else None
