"""Taking a snapshot."""

from collections.abc import Sequence
from pathlib import Path

from ...errors import SetupError
from .scope import Scope, matcher
from .snapshot import Snapshot
from .source import Source, Standing
from .text import decode


def take_snapshot(root: Path, scope: Scope | None = None, *, skip: Sequence[Path] = ()) -> Snapshot:
    root, scope = Path(root).resolve(), scope or Scope()
    included, excluded = matcher(scope.include or scope.paths or ["*"]), matcher(scope.exclude)
    tests = matcher(["test/", "tests/", "*.md"])
    sources = {}
    for file in sorted(root.rglob("*")):
        path = file.relative_to(root).as_posix()
        if file.is_symlink() or not file.is_file() or ".git" in file.parts or b"\0" in (content := file.read_bytes()):
            continue
        audited = included(path) and not excluded(path) and not tests(path)
        sources[path] = Source(path, decode(content), Standing.IN_SCOPE if audited else Standing.READABLE)
    if not sources:
        raise SetupError(f"There is nothing to audit in {root}.")
    return Snapshot(root, sources)
