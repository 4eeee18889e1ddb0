"""The map of a set of files: folder by folder, in as much detail as fits."""

from collections import Counter
from collections.abc import Sequence

from ...codebase.index import Index
from ...codebase.repository import Source
from .page import counted

MAX_NAMED = 30


def folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def overview(sources: Sequence[Source], index: Index, max_rows: int, under: str = "") -> list[str]:
    """One indented row for each folder, with the largest ones opened up as far as `max_rows` allows.

    A row that takes in subfolders is marked `**`.
    """
    entries = Counter(definition.path for definition in index.entry_points)
    rows, groups = [], _grouped(sources, max_rows, under)
    for folder, files in sorted(groups.items()):
        if len(sources) <= 2 * max_rows and len(files) <= MAX_NAMED:
            contents = ",".join(f" {file.path.removeprefix(folder)} {file.line_count}" for file in files)
        else:
            deep = "**" * any(folder_of(file.path) != folder for file in files)
            contents = f"{deep} {counted(len(files), 'file')}, {_lines(files)} lines"
            if deep and any(other != folder and other.startswith(folder) for other in groups):
                contents += " besides those below"
        if exposed := sum(entries[file.path] for file in files):
            contents += f"; {counted(exposed, 'entry point')}"
        rows.append(f"  {folder or './'}{contents}")
    return rows


def _grouped(sources: Sequence[Source], max_rows: int, under: str) -> dict[str, list[Source]]:
    """The largest folder is opened first. Its small subfolders share a row, so that rows go where the code is."""
    groups, least = _split(under, sources), _lines(sources) / (4 * max_rows) if len(sources) > 2 * max_rows else 0
    closed = {folder: _lines(files) for folder, files in groups.items() if folder != under}
    while closed:
        folder = max(closed, key=closed.__getitem__)
        del closed[folder]
        parts = _split(folder, groups[folder])
        if len(small := [part for part, files in parts.items() if _lines(files) < least and part != folder]) > 1:
            parts[folder] = [*parts.get(folder, []), *(file for part in small for file in parts.pop(part))]
        if len(groups) + len(parts) - 1 <= max_rows or len(parts) == 1:
            del groups[folder]
            groups |= parts
            closed |= {part: _lines(files) for part, files in parts.items() if part != folder}
    return groups


def _lines(sources: Sequence[Source]) -> int:
    return sum(source.line_count for source in sources)


def _split(folder: str, sources: Sequence[Source]) -> dict[str, list[Source]]:
    """The files of `folder` itself, and those under each of its subfolders."""
    parts: dict[str, list[Source]] = {}
    for source in sources:
        parts.setdefault(source.path[: source.path.find("/", len(folder)) + 1] or folder, []).append(source)
    return parts
