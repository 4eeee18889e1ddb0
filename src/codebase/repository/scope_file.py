"""Reading a list of paths as audit contests write them: plain, or as a Markdown list, a table or a drawn tree."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from ...common.errors import SetupError
from .globs import tidy
from .source import split_lines
from .text import read_user_file

MAX_LINES = 20_000
MAX_LINE_CHARS = 2_000

_MARKER = re.compile(r"[\s│|]*[├└#`+|][─-]{2,}\s*|\s*(?:(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?)?")
_COMMENT = re.compile(r"(^|\s)(#|//|<!--|```).*")
_LINK = re.compile(r"\[([^][]*)\]\(([^()\s]*)[^()]*\)")
_WEB_PREFIX = re.compile(r"https?://\S+?/(?:blob|tree)/[^/\s]+/([^\s#?]*)\S*")
_DECORATION = re.compile(r"""[`"“”]|(?<!\w)'|'(?!\w)|\\(?=_)|https?://\S+""")
_NO_VALUE = re.compile(r"n/a|#.*", re.IGNORECASE)
_BOLD = re.compile(r"(?<!\S)\*\*(\w[^*]*[^*/])\*\*(?!\S)")
_FILE = re.compile(r"(.*?\.[A-Za-z]\w*)(?:[:#][\w-]*)?(?:\s|$)")
_PATH = re.compile(r"\w/|/\w|\*\.|\.[A-Za-z]\w*$")
_OUT_OF_SCOPE = re.compile(r"\b(out[ -]of|not in)[ -]scope\b", re.IGNORECASE)
_IN_SCOPE = re.compile(r"\bin[ -]scope\b|^\W*(audit )?scope\W*$", re.IGNORECASE)


def read_scope_file(path: Path | str) -> list[str]:
    """The paths and globs that the file lists. Those under an "Out of scope" heading start with `!`."""
    lines = split_lines(read_user_file(path, "scope file"))
    if len(lines) > MAX_LINES or any(len(line) > MAX_LINE_CHARS for line in lines):
        raise SetupError(
            f"The scope file {path} is over the limit of {MAX_LINES:,} lines of {MAX_LINE_CHARS:,} characters. "
            "List one path, folder or glob a line."
        )
    if not (entries := list(dict.fromkeys(_entries(lines)))):
        raise SetupError(f"The scope file {path} lists no paths. List one path, folder or glob a line.")
    return entries


def _entries(lines: list[str]) -> list[str]:
    entries: list[str] = []
    parents: list[tuple[int, str]] = []
    sign = ""
    for line in lines:
        indent = marker.end() if (marker := _MARKER.match(line)) else 0
        paths = list(_paths(line[indent:]))
        if not any(map(_PATH.search, paths)) and (_OUT_OF_SCOPE.search(line) or _IN_SCOPE.search(line)):
            sign, parents = "!" if _OUT_OF_SCOPE.search(line) else "", []
            continue
        for path in paths:
            parents = [parent for parent in parents if parent[0] < indent]
            if parents and not path.startswith("!"):
                folder = parents[-1][1]
                # A folder with entries drawn under it is only their address.
                if entries[-1:] == [sign + folder]:
                    entries.pop()
                if not path.startswith(f"{folder.rstrip('/')}/"):
                    path = posixpath.join(folder, path)
            entries.append(path if path.startswith("!") else sign + path)
            if not _FILE.match(posixpath.basename(path)) and "*" not in path:
                parents.append((indent, path))
    return entries


def _paths(line: str) -> Iterator[str]:
    line = _WEB_PREFIX.sub(lambda url: unquote(url[1]), _LINK.sub(_link_path, _COMMENT.sub("", line)))
    line = _DECORATION.sub("", _BOLD.sub(r"\1", line))
    cells = [tidy(cell) for cell in re.split(r"[|\t;]|,(?![^{]*\})", line)]
    if len(cells) == 1 and re.fullmatch(r"[\w.*-]*[^\W\d][\w.*-]*", cells[0]):
        yield cells[0]
        return
    found = [paths for cell in cells if not _NO_VALUE.fullmatch(cell) and (paths := _cell_paths(cell))]
    # The later columns of a table name libraries and purposes, not more scope.
    for paths in found[:1] if "|" in line else found:
        yield from paths


def _cell_paths(cell: str) -> list[str]:
    words = cell.split()
    if len(words) > 1 and all(_FILE.match(word) or word.endswith(("/", "*")) for word in words):
        return words
    if file := _FILE.match(cell):
        return [file[1]]
    return words[:1] if words and _PATH.search(words[0]) else []


def _link_path(link: re.Match[str]) -> str:
    label, target = link[1].strip("`* "), link[2]
    if "/" not in label and unquote(target).endswith(f"/{label}"):
        return target if _WEB_PREFIX.match(target) else unquote(target)
    return label if _PATH.search(label) else ""
