"""What a lane may change, and the files' text once it has."""

import json
import os
import posixpath
import tomllib
from collections.abc import Callable, Mapping, Sequence

from ...codebase.parsing import parse_each
from ...codebase.parsing.errors import error_lines
from ...codebase.repository import Snapshot, Source
from ...codebase.repository.disk import lineage, on_disk
from ...codebase.repository.kinds import Kind, kind_by_name, suffix_of
from ...codebase.repository.walk import VERSION_CONTROL
from ...common.errors import ToolError
from ...findings.fix import Edit

_STRICT_PARSERS: Mapping[str, Callable[[str], object]] = {"json": json.loads, "toml": tomllib.loads}


def checked_edits(snapshot: Snapshot, edits: Sequence[Edit]) -> list[Edit]:
    """With exact paths and plain line ends. Raises `ToolError` for one that does not apply, or is not allowed."""
    checked: list[Edit] = []
    for number, edit in enumerate(edits):
        try:
            old, texts = _with_lf(edit.old), new_texts(snapshot, checked)
            path = _path_to_edit(snapshot, edit.path, texts) if old else new_path(snapshot, edit.path)
            if _is_test(snapshot, path):
                raise ToolError(f"{path} belongs to the tests, and a patch that changes tests proves nothing.")
            if (count := texts.get(path, _text(snapshot, path)).count(old)) != 1:
                advice = "Add lines around it until it is unique." if count else "Copy it exactly, with its indent."
                raise ToolError(f"`old` stands {count} times in {path}. {advice}")
        except ToolError as error:
            raise ToolError(f"edits.{number}: {error}") from None
        checked.append(Edit(path=path, old=old, new=_with_lf(edit.new)))
    return checked


def new_texts(snapshot: Snapshot, edits: Sequence[Edit]) -> dict[str, str]:
    """Of each file that these checked edits change."""
    texts: dict[str, str] = {}
    for edit in edits:
        texts[edit.path] = texts.get(edit.path, _text(snapshot, edit.path)).replace(edit.old, edit.new, 1)
    return {path: text for path, text in texts.items() if text != _text(snapshot, path)}


def checked_test(snapshot: Snapshot, path: str, content: str) -> Edit:
    path = new_path(snapshot, path)
    if posixpath.basename(path) == "conftest.py":
        raise ToolError("The test must not be a conftest.py, which could change how other tests run.")
    return Edit(path=path, old="", new=_with_lf(content).rstrip("\n") + "\n")


def new_path(snapshot: Snapshot, given: str) -> str:
    """A place for a new file of the project's own. Raises `ToolError`."""
    path = posixpath.normpath(given.strip())
    parts = path.lower().split("/")
    if not path.isprintable() or "\\" in path or not {"", ".", "..", *VERSION_CONTROL}.isdisjoint(parts):
        raise ToolError("Give a new file a plain path, relative to the repository's root.")
    if path in snapshot.sources or os.path.lexists(on_disk(snapshot.root, path)):
        raise ToolError(f"{path} exists already. A new file needs a name of its own.")
    for folder in lineage(path)[:-1]:
        taken = folder in snapshot.sources or folder in snapshot.ignored
        if taken or f"{folder}/" in snapshot.ignored or folder in snapshot.dependencies.folders:
            raise ToolError(f"{folder} is not a folder of the project's own source.")
    return path


def check_syntax(snapshot: Snapshot, texts: Mapping[str, str]) -> None:
    """Raises `ToolError` if a file has more syntax errors than it had. No grammar knows every valid program."""
    before, _ = parse_each(error_lines, [Source(path, _text(snapshot, path)) for path in texts])
    after, _ = parse_each(error_lines, [Source(path, text) for path, text in texts.items()])
    for path, text in texts.items():
        had, has = before.get(path, []), after.get(path, [])
        if len(has) > len(had):
            raise ToolError(f"{path} would not parse, at line {min({*has} - {*had} or has)} of its new text.")
        if (problem := _strict_problem(path, text)) and not _strict_problem(path, _text(snapshot, path)):
            raise ToolError(f"{path} would not parse: {problem}")


def _path_to_edit(snapshot: Snapshot, given: str, texts: Mapping[str, str]) -> str:
    path = given if given in texts else snapshot.source(given).path
    if not snapshot.dependencies.folders.isdisjoint(lineage(path)):
        raise ToolError(f"{path} is an installed dependency. Change the project's own code.")
    return path


def _is_test(snapshot: Snapshot, path: str) -> bool:
    """A file that is named like a test can still be one that ships, and then the audit has it in scope."""
    source = snapshot.sources.get(path)
    return kind_by_name(path, 0) is Kind.TEST and (source is None or bool(source.reason))


def _strict_problem(path: str, text: str) -> str:
    try:
        if text and (parse := _STRICT_PARSERS.get(suffix_of(path))):
            parse(text)
    except (ValueError, RecursionError) as error:
        return str(error)
    return ""


def _text(snapshot: Snapshot, path: str) -> str:
    return snapshot.sources[path].text if path in snapshot.sources else ""


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
