"""Which of some files a text loads. It runs before anything is parsed, so it reads names and resolves them loosely."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from .kinds import suffix_of

_QUOTED = re.compile(
    r"(?:\bfrom|\bimport|\b(?:require|include)(?:_once|_relative)?|\bload)"
    r"""[ \t(]*+(?:__DIR__ ?\. ?)?["'<]([^"'>\s]+)"""
)
_PYTHON = re.compile(
    r"^[ \t]*(?:from +([\w.]+) +import +(\([^)]*|.*)|import +([\w.]+))|[\"'](\w+(?:\.\w+)+)(?::\w+)?[\"']", re.MULTILINE
)
_GO = re.compile(r'^(?:import)?[ \t]+(?:[\w.]+ )?"([^"\s]+)"$', re.MULTILINE)
_RUST = re.compile(r"^(#\[cfg\(.*\)\]\s+)?(?:pub(?:\(\w+\))? )?mod (\w+);", re.MULTILINE)
_QUALIFIED = re.compile(r"^(?:import|use|using)(?: static)? \\?([\w.\\]+)", re.MULTILINE)
_STARTED = re.compile(
    r"""^[\ \t]*+(?:CMD|ENTRYPOINT|web:|worker:|ExecStart=|command:|"(?:main|bin|module|start)":).*""", re.MULTILINE
)
_FOLDER_MODULES = ("index", "__init__", "mod")


class Modules:
    """Some files, by each name under which they can be imported."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._exact: dict[str, list[str]] = defaultdict(list)
        self._endings: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            for name in _names(path):
                self._exact[name].append(path)
                parts = name.split("/")
                for start in range(len(parts) - 1):
                    self._endings["/".join(parts[start:])].append(path)

    def loaded_by(self, path: str, names: Iterable[str]) -> Iterator[str]:
        """Those that the file at `path` means by these `references` of its own."""
        folder = posixpath.dirname(path)
        for name in names:
            if nearby := self._exact.get(posixpath.normpath(posixpath.join(folder, name.lstrip("/")))):
                yield from nearby
            elif not name.startswith("."):
                yield from self._from_some_root(name, aliased=suffix_of(path) != "py")

    def _from_some_root(self, name: str, *, aliased: bool) -> list[str]:
        """A name may start with an alias or a module's address, as `@/` and `example.org/shop/` do."""
        parts = name.split("/")
        endings = ("/".join(parts[start:]) for start in range(max(1, len(parts) - 1) if aliased else 1))
        return self._exact.get(name) or next(filter(None, map(self._endings.get, endings)), [])


def _names(path: str) -> set[str]:
    module = posixpath.splitext(path)[0]
    folder, name = posixpath.split(module)
    whole_folder = name in _FOLDER_MODULES or path.endswith((".go", ".cs"))
    # TypeScript imports a module under the name of its compiled file.
    return {path, module, f"{module}.js" if path.endswith((".ts", ".tsx")) else path, folder if whole_folder else path}


def references(path: str, text: str) -> Iterator[str]:
    """What the text imports or starts, with slashes between the parts of each name."""
    match suffix_of(path):
        case "py":
            for module, names, whole, string in _PYTHON.findall(text):
                base = _python_path(module or whole or string)
                yield from (base, *(f"{base}/{name}" for name in re.findall(r"\w+", names)))
                if string:
                    yield posixpath.dirname(base)
        case "go":
            yield from _GO.findall(text)
        case "rs":
            own = posixpath.basename(path).removesuffix(".rs")
            folder = "." if own in ("lib", "main", "mod") else f"./{own}"
            yield from (f"{folder}/{name}" for condition, name in _RUST.findall(text) if "test" not in condition)
        case "java" | "kt" | "scala" | "groovy" | "cs" | "php":
            yield from (re.sub(r"[.\\]", "/", name) for name in _QUALIFIED.findall(text))
            yield from _QUOTED.findall(text)
        case "" | "json" | "service" | "yml" | "yaml" | "dockerfile":
            for command in _STARTED.findall(text):
                yield from re.findall(r"[\w./-]+\.\w+", command)
                yield from map(_python_path, re.findall(r"([\w.]+):\w", command))
        case _:
            yield from _QUOTED.findall(text)


def _python_path(module: str) -> str:
    name = module.lstrip(".")
    dots = len(module) - len(name)
    return ("./" * bool(dots) + "../" * (dots - 1) + name.replace(".", "/")).removesuffix("/")
