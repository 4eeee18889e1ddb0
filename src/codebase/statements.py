"""The statements outside functions, and the names that each gives a value. It goes by the shape of lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .fingerprints import NAME, bound_name

EVERY_NAME = "*"

_GOES_ON = re.compile(r"[)\]}]|(?:else|elif|elsif|except|catch|finally|end)\b")
_IMPORT = re.compile(
    r"(?:pub )?(?:import|from|use|using|#\s*include|require(?:_\w+)?|include(?:_once)?)\b(?! *[=:])[ (\"'<{*]"
    r"|export [{*].*from",
    re.DOTALL,
)
_IMPORTED = re.compile(r"^[ \t]*(?:from +[\w.]+ +import *(?:\([^)]*\)|(?:.*\\\n)*.*)|import .*)", re.MULTILINE)
_LIST = re.compile(r"\{([^{}]*)\}|^from \S+ import\b(.*)", re.DOTALL)
_QUOTED = re.compile(r"""["'<]([^"'<>\s]+)["'>]""")
_REQUIRED = re.compile(r"""= *require\(["']([^"']+)""")
_DOTTED = re.compile(r"(?:pub )?\w+ (?:static |function |const )?\\?([\w.:\\]+)")
_UNLISTED = re.compile(r"\*(?! as\b)|^(?:#|using|require|include)")
_TARGET = re.compile(r"""["'$@]?([\w.]+)["']?(?:\[["'](\w+)["']\]|\[|\(|:|,|$)|([^=(]*)=(?!=)""")
_KEYWORDS = frozenset(
    NAME.findall("as const else except export finally from if import let pub return self static try type use var")
)


class Statement(NamedTuple):
    text: str
    binds: tuple[str, ...]
    assigns: bool = False
    """It gives its name a value of the file's own, which hides any other. Otherwise it may only change one."""
    module: str | None = None
    """What it imports from, as written."""
    item: str = ""
    """Of an import, the part that has the names."""

    @property
    def uses(self) -> set[str]:
        return set(NAME.findall(self.item or self.text)) - _KEYWORDS


def statements_in(code: str) -> Iterator[Statement]:
    """An import is one for each name that it lists, so that a longer list changes nothing for the others."""
    for lines in _blocks(code):
        text = "\n".join(map(str.lstrip, lines))
        if text.startswith("import ("):
            yield from (each for line in lines[1:-1] for each in _imports(f"import {line.strip()}"))
        elif _IMPORT.match(text):
            yield from _imports(text)
        else:
            name = bound_name(lines[0].strip())
            binds = {name} if name else {name for line in lines for name in _targets(line.strip())}
            required = _REQUIRED.search(text) if "require" in text else None
            yield Statement(text, tuple(binds - _KEYWORDS), bool(name), required and required[1])
            # As in `try:` or `if`, which then is a part of them.
            for inner in imports_in(text) if len(lines) > 1 else ():
                yield inner._replace(text=f"{lines[0].strip()} {inner.text}")


def imports_in(code: str) -> Iterator[Statement]:
    """At any depth, as in a function."""
    for found in _IMPORTED.findall(code) if "import" in code else ():
        yield from _imports(found.strip())
    for line in code.split("\n") if "require(" in code else ():
        if _REQUIRED.search(line):
            yield from statements_in(line)


def _blocks(code: str) -> Iterator[list[str]]:
    """Each line with those that are indented under it, close it or are its alternative."""
    block: list[str] = []
    depth = 0
    for line in code.split("\n"):
        if not (text := line.lstrip()):
            continue
        indent = len(line) - len(text)
        if block and indent <= depth and not _GOES_ON.match(text):
            yield block
            block = []
        if not block:
            depth = indent
        block.append(line)
    if block:
        yield block


def _imports(text: str) -> Iterator[Statement]:
    named = _QUOTED.search(text) or _DOTTED.match(text)
    module = named[1] if named else ""
    if listed := _LIST.search(text):
        rest = text[: listed.start(listed.lastindex or 0)] + text[listed.end() :]
        items = [item.strip("() \n\\") for item in (listed[1] or listed[2] or "").split(",")]
        items += re.findall(r"^import (\w+),", rest)
    else:
        rest, items = "", [text]
    for item in filter(None, items):
        # What stands before `from "x"` is all that it binds.
        names = item.partition(" from ")[0]
        binds = {EVERY_NAME} if _UNLISTED.search(item) else set(NAME.findall(names)) - _KEYWORDS
        yield Statement(f"{rest} {item}", tuple(binds), module=module, item=names)


def _targets(line: str) -> list[str]:
    """What a line may assign or change: `a.b["c"] = 1`, `a.add(1)`, `a, b = c`, a key, a member of an enum."""
    if name := bound_name(line):
        return [name]
    if not (found := _TARGET.match(line)):
        return []
    if found[0].endswith("("):
        return NAME.findall(found[1])[:-1]
    if found[0].endswith(","):
        return NAME.findall(line.partition("=")[0])
    return NAME.findall(found[0])
