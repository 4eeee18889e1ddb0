"""Matching paths against globs: the rules of .gitignore, plus `{a,b}`, in any letter case."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from math import prod

from pathspec import PathSpec

_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")

MAX_GLOB_CHARS = 2_000
"""With its braces multiplied out. A longer glob matches nothing."""


def tidy(path: str) -> str:
    """A path or glob as a person or a model typed it, in the form that snapshots use."""
    path = re.sub(r"\\(?!x[0-9a-f]{2})", "/", path.strip().encode(errors="backslashreplace").decode())
    return re.sub(r"/(\.?/)+", "/", path).removeprefix("./")


def fits(glob: str) -> bool:
    choices = prod(part.count(",") + 1 for part in glob[:MAX_GLOB_CHARS].split("{")[1:])
    return len(glob) <= MAX_GLOB_CHARS and choices * len(_BRACES.sub("x", glob)) <= MAX_GLOB_CHARS


def matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    """A test of whether a path, or a folder above it, matches one of `globs`."""
    lines = [line for glob in globs if fits(glob) for line in _lines(glob)]
    if not lines:
        return lambda path: False
    spec = PathSpec.from_lines("gitignore", lines)
    return lambda path: spec.match_file(path.lower())


def matching(glob: str, paths: Collection[str]) -> list[str]:
    """The `paths` that `glob` matches. The exact name of a file means that file alone."""
    for exact in (glob, tidy(glob).lstrip("/")):
        if exact in paths:
            return [exact]
    return list(filter(matcher([glob]), paths))


def fixed_part(glob: str) -> str:
    """The leading folders and name of `glob` that hold no wildcard."""
    return re.sub(r"[^/]*[*?{].*", "", tidy(glob), flags=re.DOTALL).strip("/")


def _lines(glob: str) -> Iterator[str]:
    anchor = "/" if glob.startswith("./") else ""
    for choice in _alternatives(tidy(glob).lower()):
        line = "*" if choice in ("", ".") else anchor + re.sub(r"\\|^[!#]", r"\\\g<0>", choice)
        # Brackets are more often a route, as in app/[id]/page.tsx, than a set of characters: both are tried.
        yield re.sub(r"[][]", r"\\\g<0>", line)
        if re.fullmatch(r"([^][]*\[!?(\w|[a-z]-z|0-9)+\])+[^][]*", line, re.ASCII):
            yield line


def _alternatives(glob: str) -> Iterator[str]:
    if not (braces := _BRACES.search(glob)):
        yield glob
        return
    for choice in braces[1].split(","):
        yield from _alternatives(glob[: braces.start()] + choice + glob[braces.end() :])
