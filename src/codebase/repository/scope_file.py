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
_PATH = re.compile(r"[\w*]/|/\w|\*\.|\.[A-Za-z]\w*$")
_OUT_OF_SCOPE = re.compile(
    r"""\b(out(side)?([ -]of)?([ -]the)?([ -]audit)?[ -]scope | non[ -]scope | oos
    | not[ -](be[ -])?(in[ -](the[ -])?scope|included?|audit(ed)?|covered|part\ of)
    | (do\ not|don'?t)\ (audit|review|include) | exclu(des?|ded|ding|sions?) | excl\b\.? | except(ions?|\ for)?
    | ignored? | skip(ped)? | omit(ted)? | but\ not | other\ than | apart\ from | without | minus)(?![\w/-]|\.\w)""",
    re.IGNORECASE | re.VERBOSE,
)
_IN_SCOPE = re.compile(r"\bin[ -]scope\b|^\W*((audit )?scope|included?)( files| contracts)?\W*$", re.IGNORECASE)
_INTRODUCES = re.compile(r"(?i)exclud(es?|ing)|excl\b|except|but not|other than|apart from|without|minus|ignore$|skip$")
_HEADING = re.compile(r"\s*(#+) ")
_STRUCK = re.compile(r"~~|❌|🚫|⛔|\|\s*(?:no|out)\s*(?:\||$)", re.IGNORECASE)


def read_scope_file(path: Path | str) -> list[str]:
    """The paths and globs that the file lists. Those that a heading or a remark takes out start with `!`."""
    # A list that is pasted from a web page has spaces that do not break.
    lines = split_lines(read_user_file(path, "scope file").replace("\N{NO-BREAK SPACE}", " "))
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
    sign, level, has_scope_column = "", 0, False
    for line in lines:
        indent = marker.end() if (marker := _MARKER.match(line)) else 0
        paths = list(_paths(line[indent:].replace("~~", "")))
        heading = len(hashes[1]) if (hashes := _HEADING.match(line)) else 0
        taken_out = None if _is_one_path(line[indent:], paths) else _OUT_OF_SCOPE.search(line)
        if not any(map(_PATH.search, paths)) and not (taken_out and not heading and _mentioned(line)):
            if line.count("|") > 1:
                has_scope_column = has_scope_column or bool(re.search(r"(?i)scope|audit|includ", line))
            elif (taken_out and _is_title(line)) or _IN_SCOPE.search(line):
                sign, level, parents = "!" if taken_out else "", heading, []
                continue
            elif sign and 1 < heading <= level:
                sign = ""
        elif taken_out or ((struck := _STRUCK.search(line)) and (has_scope_column or "|" not in struck[0])):
            paths = _with_exclusions(line[indent:], paths)
        for path in paths:
            parents = [parent for parent in parents if parent[0] < indent]
            if parents and path.startswith("!"):
                folder = parents[-1][1].rstrip("/")
                path = path if path.startswith(f"!{folder}/") else f"!{folder}/{path[1:]}"
            elif parents:
                folder = parents[-1][1]
                # A folder with entries drawn under it is only their address.
                if entries[-1:] == [sign + folder]:
                    entries.pop()
                if not path.startswith(f"{folder.rstrip('/')}/"):
                    path = posixpath.join(folder, path)
            entries.append(path if path.startswith("!") else sign + path)
            if not _FILE.match(posixpath.basename(path)) and "*" not in path and not path.startswith("!"):
                parents.append((indent, path))
    return entries


def _is_one_path(line: str, paths: list[str]) -> bool:
    """Such as `src/excluded`, whose last word is no remark."""
    return paths == [tidy(line)] and " " not in paths[0] and bool(_PATH.search(paths[0]))


def _is_title(line: str) -> bool:
    """Whether it announces a list, unlike a sentence such as "Ignore gas costs in this audit." """
    return line.rstrip(" *_").endswith(":") or len(line.split()) <= 5 or bool(re.search("(?i)scope|following", line))


def _with_exclusions(line: str, paths: list[str]) -> list[str]:
    """Read a line with a remark. The remark is about the paths after it, or else about those before it."""
    remarks = (found for found in _OUT_OF_SCOPE.finditer(line) if line[: found.start()][-1:] not in ("/", "."))
    if not (remark := next(remarks, None)):
        return [f"!{path.lstrip('!')}" for path in paths] if _STRUCK.search(line) else paths
    before, rest = _mentioned(line[: remark.start()]), line[remark.end() :]
    if not before or (_INTRODUCES.match(remark[0]) and _mentioned(rest)):
        return [*before, *(f"!{path}" for path in _mentioned(rest))]
    if _INTRODUCES.match(remark[0]) and (words := re.findall(r"[\w-]+", rest)):
        # Of "src/ (excluding mocks)" it is a folder, and of "Vault.sol, except for fees" no path at all.
        folders = [path.rstrip("/*") for path in before if not _FILE.match(posixpath.basename(path))]
        return [*before, *(f"!{folder}/**/{word}/" for folder in folders for word in words)]
    if (
        len(re.findall(r"\w+", re.sub(r"\S*[/.]\w\S*|\d+", "", line.replace(remark[0], "")))) > 4
        and "scope" not in remark[0].lower()
    ):
        return paths
    return [f"!{path.lstrip('!')}" for path in paths or before]


def _mentioned(text: str) -> list[str]:
    """The paths in a sentence."""
    text = _DECORATION.sub("", _WEB_PREFIX.sub(lambda url: unquote(url[1]), _LINK.sub(_link_path, text)))
    words = (
        word.strip(".:~") if not word.startswith("./") else word for word in re.split(r"[\s()|;]+|,(?![^{]*\})", text)
    )
    return [tidy(word) for word in words if _PATH.search(word) and word.lower() not in ("e.g", "i.e", "and/or", "n/a")]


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
