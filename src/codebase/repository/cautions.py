"""What the user should hear about a snapshot, because it may leave the audit narrower or wider than they think."""

from collections.abc import Iterator

from ...common.listing import some
from .dependencies import Dependencies
from .globs import matcher
from .kinds import Kind, is_code, kind_by_name
from .scope import Scope
from .walk import FileWalk

_SURPRISING = (Kind.MINIFIED, Kind.GENERATED, Kind.LIBRARY, Kind.BINARY, Kind.SECRET, Kind.TOO_LARGE, Kind.UNREADABLE)


def cautions(inventory: FileWalk, dependencies: Dependencies, scope: Scope) -> Iterator[str]:
    for kind in _SURPRISING:
        paths = [path for path, its in inventory.files.items() if its is kind and is_code(path)]
        if hidden := [path for path in paths if kind_by_name(path, 0) is Kind.SOURCE]:
            yield f"Named like source but not audited ({kind.reason}): {some(sorted(hidden))}."
    for kind in (Kind.TOO_DEEP, Kind.UNREADABLE):
        if folders := [folder for folder, its in inventory.closed.items() if its is kind]:
            yield f"These folders are not audited ({kind.reason}): {some(sorted(folders))}."
    listed = [*inventory.files, *(f"{folder}/" for folder in inventory.closed)]
    if idle := [glob for glob in scope.exclude if not glob.startswith("!") and not any(map(matcher([glob]), listed))]:
        yield f"--exclude matches none of the project's files: {some(idle)}. Globs start at the audited folder."
    submodules = inventory.layout.submodules & dependencies.folders
    absent = {path for path in inventory.layout.submodules if inventory.lacks(path)}
    if empty := {path for path in submodules if not dependencies.listing(path)} | absent:
        yield (
            f"These submodules are empty, so calls into them cannot be followed: {some(sorted(empty))}. "
            "Run `git submodule update --init --recursive`."
        )
    if scope.paths is None and (lists := [path for path in inventory.files if path.lower() == "scope.txt"]):
        yield f"The repository has a {lists[0]}, which is not applied. To use it, pass it to --scope."
