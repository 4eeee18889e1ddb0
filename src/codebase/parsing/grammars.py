"""Which language a file is written in, and the tree-sitter grammar that reads it."""

import re
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from .dialects import DIALECTS

if TYPE_CHECKING:
    from tree_sitter import Parser

_EXTENSIONS = {
    "c": "c",
    # C++ reads nearly every C header, and C reads no class.
    "cpp": "cc cpp cxx c++ h hh hpp hxx h++ ipp tpp inl",
    "csharp": "cs",
    "go": "go",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "move": "move",
    "php": "php phtml php3 php4 php5 php7 php8",
    "python": "py pyi pyw wsgi asgi",
    "ruby": "rb rake ru gemspec jbuilder",
    "rust": "rs",
    "solidity": "sol",
    "tsx": "tsx",
    "typescript": "ts mts cts",
}
_LANGUAGES = {extension: language for language, names in _EXTENSIONS.items() for extension in names.split()}
_FILE_NAMES = dict.fromkeys(["gemfile", "rakefile", "vagrantfile", "fastfile"], "ruby")
_SHEBANG = re.compile(
    r"""
    \#!.{0,200}?[/ \t](?:(?P<python>python|pypy|uv\s+run)|(?P<javascript>node(?:js)?|zx)|(?P<ruby>j?ruby)|(?P<php>php)
        |(?P<typescript>ts-node|tsx|deno|bun))[\d.]*(?:\s|$)
    """,
    re.VERBOSE,
)
_PHP_TAG = re.compile(r"<\?(?:php\s|=)", re.IGNORECASE)
_MAY_HOLD_PHP = frozenset({"inc", "module", "install", "theme", "ctp"})
_IRREGULAR_WHEELS = {
    "csharp": ("c_sharp", "language"),
    "php": ("php", "language_php"),
    "tsx": ("typescript", "language_tsx"),
    "typescript": ("typescript", "language_typescript"),
}


def language_of(path: str, text: str = "") -> str | None:
    """The name of a file's grammar, or None if there is none. TSX has a grammar of its own; JSX does not.

    Where the name does not tell, the text may: by the interpreter on its `#!` line, or by PHP's opening tag.
    """
    _, dot, extension = path.rpartition("/")[2].lower().rpartition(".")
    if language := (_LANGUAGES if dot else _FILE_NAMES).get(extension):
        return language
    if script := _SHEBANG.match(text):
        return script.lastgroup
    tag = _PHP_TAG.search(text) if extension in _MAY_HOLD_PHP else _PHP_TAG.match(text)
    return "php" if tag else None


@cache
def parser_for(language: str) -> "Parser":
    """For workers only: a small file can crash or stall a parser."""
    from tree_sitter import Language, Parser

    language = DIALECTS[language].grammar if language in DIALECTS else language
    wheel, function = _IRREGULAR_WHEELS.get(language, (language, "language"))
    return Parser(Language(getattr(import_module(f"tree_sitter_{wheel}"), function)()))
