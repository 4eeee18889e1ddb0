"""Under `--diff`, the rule matches that the change is to blame for, by running the rules before it and after."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..common.lines import Lines
from ..findings import Fingerprint
from .fingerprints import Fingerprints
from .index import Index, build_index
from .leads import Lead, find_leads
from .leads.matcher import UNSCANNED
from .repository import Snapshot, Source, Standing


class _Match(NamedTuple):
    lead: Lead
    path: str
    """As it is after the change."""
    function: str
    code: str


# What stayed where it was is paired first, so that a copy cannot pass for the original. Then what moved or was renamed.
_PAIRINGS: list[Callable[[_Match], Hashable]] = [
    lambda match: (match.path, match.function),
    lambda match: match.path,
    lambda match: match.function or match.path,
    lambda match: bool(match.function) or match.path,
]


def blame(snapshot: Snapshot, index: Index) -> tuple[Snapshot, list[Lead]]:
    """The leads that are new or worse, or whose function or guards changed, wherever they are.

    Also the snapshot, with the unchanged files that they are in brought into scope, and any that a move made a route.
    """
    eligible = [path for path, source in snapshot.sources.items() if source.unchanged]
    after = snapshot.widened(eligible)
    before = _undone(after)
    earlier = build_index(before)
    new, old = _matches(after, index, {}), _matches(before, earlier, {old: new for new, old in snapshot.moves.items()})
    now, then = Fingerprints(after, index), Fingerprints(before, earlier)

    def is_as_it_was(match: _Match, was: _Match) -> bool:
        if match.lead.rule == UNSCANNED and match.path in snapshot.changes:
            return False
        if match.lead.severity.rank < was.lead.severity.rank:
            return False
        # Top-level code has no bounds but its own lines, and an edited neighbour that matters makes the match worse.
        return not match.function or set(_print(now, match).changes_since(_print(then, was))) <= {"callers", "callees"}

    for place in _PAIRINGS:
        waiting = defaultdict(list)
        for was in old:
            waiting[was.lead.rule, was.code, place(was)].append(was)
        unpaired = []
        for match in new:
            rivals = waiting[match.lead.rule, match.code, place(match)]
            if twin := next((was for was in rivals if is_as_it_was(match, was)), None):
                rivals.remove(twin)
            else:
                unpaired.append(match)
        new, old = unpaired, [was for rivals in waiting.values() for was in rivals]

    leads = sorted((match.lead for match in new), key=lambda lead: (lead.severity.rank, lead.path, lead.start_line))
    served = [path for path, was in snapshot.moves.items() if _routes(index, path) > _routes(earlier, was)]
    return snapshot.widened([*(lead.path for lead in leads), *served]), leads


def _matches(snapshot: Snapshot, index: Index, moved_to: dict[str, str]) -> list[_Match]:
    """Those on added lines come last, so that of two alike the added one is left over."""
    matches = []
    for lead in find_leads(snapshot.unmasked, index):
        code = "".join(snapshot.sources[lead.path].unmasked.lines[lead.start_line - 1 : lead.end_line])
        holder = index.enclosing(lead.path, lead.start_line)
        function = holder.qualified if holder and holder.is_function else ""
        matches.append(_Match(lead, moved_to.get(lead.path, lead.path), function, "".join(code.split())))
    return sorted(matches, key=lambda match: _is_added(snapshot, match.lead))


def _is_added(snapshot: Snapshot, lead: Lead) -> bool:
    change = snapshot.changes.get(lead.path)
    return any(lines.start <= lead.start_line <= lines.end for lines in (change.added if change else ()))


def _print(fingerprints: Fingerprints, match: _Match) -> Fingerprint:
    return fingerprints.of(Lines(match.lead.path, match.lead.start_line, match.lead.end_line))


def _routes(index: Index, path: str) -> int:
    return sum(bool(function.entry) for function in index.functions(path))


def _undone(snapshot: Snapshot) -> Snapshot:
    """The source as it was before the change."""
    sources = dict(snapshot.sources)
    for path, change in snapshot.changes.items():
        lines: Sequence[str] = [] if change.deleted else sources.pop(path).unmasked.lines
        if text := "".join(f"{line}\n" for line in change.undo(lines)):
            sources[path] = Source(path, text, Standing.IN_SCOPE).masked()
    for path, old in snapshot.moves.items():
        if source := sources.pop(path, None):
            sources[old] = replace(source, path=old)
    return replace(snapshot, sources=dict(sorted(sources.items())), changes={}, moves={})
