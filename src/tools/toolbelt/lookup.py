"""From the name that a model gives to the definitions that it means."""

import re
from collections.abc import Sequence

from ...codebase.index import Definition
from ...codebase.repository import Snapshot, Standing
from ...codebase.repository.kinds import Kind
from ...codebase.workspace import Workspace
from ...common.errors import ToolError
from .page import remark

MAX_CANDIDATES = 25

_PRODUCT = frozenset(kind.reason for kind in (Kind.SOURCE, Kind.UNSELECTED, Kind.UNCHANGED))
_PLACE = re.compile(r"(.+):(\d{1,9})(?:-\d+)?")


def look_up(workspace: Workspace, name: str, path: str | None) -> list[Definition]:
    """One definition, or the overloads of one. `path` may end in `:line`, as the candidates are printed."""
    everywhere = workspace.index.find(name.strip())
    if not everywhere:
        nearest = workspace.index.nearest(name)
        advice = f"Nearest: {', '.join(nearest)}." if nearest else "It may be external, or in a file with no parser."
        raise ToolError(remark(f"Nothing named {name[:200]} is in the index. {advice} search_code finds any text."))

    found = _in_place(workspace.snapshot, everywhere, name, path) if path else everywhere
    if not found:
        raise _candidates(workspace.snapshot, f"{name} is not defined at {path}. It is here:", everywhere)
    # A variable or a constructor that shares the name is seldom what is meant.
    found = [d for d in found if d.is_function or d.is_class] or found
    classes = {d for d in found if d.is_class}
    found = [d for d in found if not (d.kind == "constructor" and d.parent in classes)]
    implemented = [d for d in found if not _only_declares(workspace.snapshot, d)]
    if 0 < len(implemented) < len(found):
        # An interface is no rival to what implements it, and nor is a test's stand-in.
        found = [d for d in implemented if is_product(workspace.snapshot, d.path)] or implemented
    if len({(d.path, d.qualified) for d in found}) > 1:
        message = f"{name} is ambiguous. Give a qualified `name`, or as `path` one of these with its line:"
        raise _candidates(workspace.snapshot, message, found)
    return found


def is_audited(snapshot: Snapshot, path: str) -> bool:
    source = snapshot.sources.get(path)
    return source is not None and source.standing is Standing.IN_SCOPE


def is_product(snapshot: Snapshot, path: str) -> bool:
    """Whether a file is part of what the project runs, though a narrower scope or a diff may leave it unaudited."""
    source = snapshot.sources.get(path)
    return source is not None and source.reason in _PRODUCT


def _only_declares(snapshot: Snapshot, definition: Definition) -> bool:
    owner = definition if definition.is_class else definition.parent
    if owner and (owner.kind == "interface" or re.search(r"[(, .]Protocol\b", owner.signature)):
        return True
    lines = snapshot.source(definition.path).lines[definition.line - 1 : definition.end_line]
    has_no_body = bool(lines) and lines[-1].rstrip().endswith(";") and not re.search(r"\{|=>", "".join(lines))
    return definition.is_function and (has_no_body or any("abstractmethod" in guard for guard in definition.guards))


def _in_place(snapshot: Snapshot, definitions: Sequence[Definition], name: str, path: str) -> list[Definition]:
    place = None if snapshot.get(path) else _PLACE.fullmatch(path)
    folder = f"{path.removeprefix('./').rstrip('/')}/"
    if under := [d for d in definitions if f"./{d.path}".startswith((folder, f"./{folder}"))]:
        return under
    file = snapshot.source(place[1] if place else path).path
    found = [d for d in definitions if d.path == file]
    if place:
        return [d for d in found if d.start_line <= int(place[2]) <= d.end_line][-1:] or found
    return [d for d in found if d.qualified == name] or found


def _candidates(snapshot: Snapshot, message: str, definitions: Sequence[Definition]) -> ToolError:
    ordered = sorted(definitions, key=lambda d: not is_audited(snapshot, d.path))
    rows = [message, *(f"  {d.path}:{d.line} {d.qualified}"[:500] for d in ordered[:MAX_CANDIDATES])]
    if len(ordered) > MAX_CANDIDATES:
        rows.append(f"[{len(ordered) - MAX_CANDIDATES} more: give a folder as `path` to see those under it]")
    return ToolError("\n".join(map(remark, rows)))
