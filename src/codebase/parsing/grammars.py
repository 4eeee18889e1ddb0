"""Which language a file is written in, and the tree-sitter grammar that reads it."""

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
    "php": "php phtml",
    "python": "py pyi pyw",
    "ruby": "rb rake ru",
    "rust": "rs",
    "solidity": "sol",
    "tsx": "tsx",
    "typescript": "ts mts cts",
}
_LANGUAGES = {extension: language for language, names in _EXTENSIONS.items() for extension in names.split()}
_IRREGULAR_WHEELS = {
    "csharp": ("c_sharp", "language"),
    "php": ("php", "language_php"),
    "tsx": ("typescript", "language_tsx"),
    "typescript": ("typescript", "language_typescript"),
}


def language_of(path: str) -> str | None:
    """The name of the grammar for `path`, or None if there is none. TSX has a grammar of its own; JSX does not."""
    _, dot, extension = path.rpartition(".")
    return _LANGUAGES.get(extension.lower()) if dot else None


@cache
def parser_for(language: str) -> "Parser":
    """For workers only: a small file can crash or stall a parser."""
    from tree_sitter import Language, Parser

    language = DIALECTS[language].grammar if language in DIALECTS else language
    wheel, function = _IRREGULAR_WHEELS.get(language, (language, "language"))
    return Parser(Language(getattr(import_module(f"tree_sitter_{wheel}"), function)()))
