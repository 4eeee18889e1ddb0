"""One folder for each language, with its query, reader and resolver. The modules beside them serve several."""

from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from ..reader import Reader
    from ..resolver import Resolver

LANGUAGES: dict[str, tuple[str, ...]] = {
    "c": ("c",),
    "cpp": ("c", "cpp"),
    "csharp": ("csharp",),
    "go": ("go",),
    "java": ("java",),
    "javascript": ("javascript", "jsx"),
    "move": ("move",),
    "php": ("php",),
    "python": ("python",),
    "ruby": ("ruby",),
    "rust": ("rust",),
    "solidity": ("solidity",),
    "tsx": ("javascript", "typescript", "jsx"),
    "typescript": ("javascript", "typescript"),
}
"""Each grammar's query files. The first also names its folder; files with the same folder can call each other."""


class Language(Protocol):
    READER: type["Reader"]
    RESOLVER: type["Resolver"]


def load(language: str) -> Language:
    return cast(Language, import_module(f".{LANGUAGES[language][0]}", __name__))
