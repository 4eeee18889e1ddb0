"""Looking for the code of earlier sightings in the source as it now stands."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import TypeVar

from ...codebase.essence import without_comments
from ...codebase.parsing import language_of
from ...codebase.repository import Change, Source
from ...codebase.secrets import MASK
from ...codebase.touched import touched
from ...codebase.workspace import Workspace
from ...common.lines import Lines, LineSet
from .sighting import Sighting, code_of, fits_mask

Seen = TypeVar("Seen", bound=Sighting)


def anchor(sightings: Sequence[Seen], workspace: Workspace) -> list[Seen]:
    """Note how each stands. Without this a copy can pass for a move, and nothing is known to be gone."""
    snapshot = workspace.snapshot

    @cache
    def lines_of(path: str) -> list[str]:
        return _bare(path, source.unmasked.text if (source := snapshot.sources.get(path)) else "")

    @cache
    def text_of(path: str) -> str:
        return "".join(lines_of(path))

    def is_at_home(seen: Sighting, code: str) -> bool:
        return any(
            _count(code, "".join(lines_of(path)[start - 1 : end])) for path, start, end in _homes(seen, workspace)
        )

    codes = ["".join(_bare(seen.path, seen.quote)) for seen in sightings]
    at_home = [is_at_home(seen, code) for seen, code in zip(sightings, codes, strict=True)]
    # Two flaws can quote the same line, and the one that is left must not pass for the other, moved.
    claimed = Counter(code for code, home in zip(codes, at_home, strict=True) if home)

    def is_gone(seen: Sighting, code: str) -> bool:
        places = (_count(code, text_of(path)) for path in snapshot.sources)
        return bool(code) and not snapshot.why_ignored(seen.path) and sum(places) <= claimed[code]

    return [
        seen.model_copy(update=_standing(seen, workspace) | {"gone": not home and is_gone(seen, code)})
        for seen, code, home in zip(sightings, codes, at_home, strict=True)
    ]


def _count(code: str, text: str) -> int:
    """A mask in the code stands for anything."""
    return min(map(text.count, code.split(MASK)))


def _standing(seen: Sighting, workspace: Workspace) -> dict[str, object]:
    homes = _homes(seen, workspace)
    if not homes or not (change := workspace.snapshot.changes.get(seen.path)):
        return {"anchored": bool(homes)}
    added, edited = LineSet(change.added), LineSet(touched(change, workspace.index))
    lines = workspace.snapshot.sources[seen.path].lines
    unchanged = code_of(
        line for number, line in enumerate(lines, 1) if not added.count(Lines(seen.path, number, number))
    )
    return {
        "anchored": True,
        "added": change.added if "".join(seen.code) in "".join(unchanged) else [],
        "touched": any(map(edited.count, homes)),
        "rewritten": _is_rewritten(seen, change, workspace.snapshot.sources[seen.path]),
    }


def _is_rewritten(seen: Sighting, change: Change, source: Source) -> bool:
    """Removed lines are masked as lanes see them, so any edit to a line that is masked there counts."""
    added = code_of(line for _, start, end in change.added for line in source.unmasked.lines[start - 1 : end])
    new = set(added).difference(code_of(line for removal in change.removed for line in removal.lines))
    return any(fits_mask(masked, line) for masked in seen.code if MASK in masked for line in new)


def _homes(seen: Sighting, workspace: Workspace) -> list[Lines]:
    """Its function and any overloads, or its file if it was in none."""
    if not (source := workspace.snapshot.sources.get(seen.path)):
        return []
    if not seen.function:
        return [Lines(seen.path, 1, source.line_count)]
    definitions = workspace.index.definitions(seen.path)
    return [Lines(seen.path, each.start_line, each.end_line) for each in definitions if each.qualified == seen.function]


def _bare(path: str, text: str) -> list[str]:
    return ["".join(line.split()) for line in without_comments(text, language_of(path)).split("\n")]
