"""Which of our files another analyzer means. It may have run on another machine, or in another folder."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..repository import Snapshot

_INSTALLED = re.compile(r"(?:^|/)(?:node_modules|(?:site|dist)-packages|vendor|pkg/mod|\.cargo|usr/(?:lib|include))/")


class Mention(NamedTuple):
    """A place as the analyzer gives it."""

    name: str
    line: int
    snippet: str


class _Root(NamedTuple):
    """The analyzer's name for a folder, and ours for the same one. Each is empty or ends in a slash."""

    theirs: str
    ours: str

    def path(self, name: str) -> str:
        return self.ours + name.removeprefix(self.theirs) if name.startswith(self.theirs) else ""


class Roots:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._holders = defaultdict(list)
        """For each ending of a path, the folders in which it names a file."""
        for path in [*snapshot.sources, *snapshot.ignored]:
            for folder, rest in _splits(path):
                self._holders[rest].append(folder)

    def paths(self, mentions: Sequence[Mention]) -> list[set[str]]:
        """For mentions that share one root, what each can mean: none of our files, one, or in doubt several."""
        by_name = defaultdict(list)
        for mention in mentions:
            by_name[mention.name].append(mention)
        roots = self._likeliest(by_name)
        meant = {name: {root.path(name) for root in roots} for name in by_name}
        ours = {name: paths for name, paths in meant.items() if any(map(self._holds, paths))}
        return [ours.get(mention.name, set()) for mention in mentions]

    def _holds(self, path: str) -> bool:
        return bool(path) and (path in self._snapshot.sources or bool(self.why_left_out(path)))

    def why_left_out(self, path: str) -> str:
        """The reason for the file, or for a folder that is left out whole. Empty for any other path."""
        places = (path, *(folder for folder, _ in _splits(path)))
        reasons = (self._snapshot.ignored.get(place) or self._snapshot.readable.get(place) for place in places)
        return next(filter(None, reasons), "")

    def _likeliest(self, by_name: dict[str, list[Mention]]) -> list[_Root]:
        """The roots that explain the most names, and among those the most lines. All names move together."""
        here = _Root(f"{self._snapshot.root.as_posix().rstrip('/')}/", "")
        if any(map(here.path, by_name)):
            return [here]
        explained = defaultdict(list)
        for name in by_name:
            for root in self._explaining(name):
                explained[root].append(name)
        most = max(map(len, explained.values()), default=0)
        scores = {
            root: sum(self._agreement(root.path(name), mention) for name in names for mention in by_name[name])
            for root, names in explained.items()
            if len(names) == most and (2 * most >= len(by_name) or root.theirs + root.ours in ("", "/"))
        }
        # The less that must be assumed, the better: first that it ran at our root, then that more of a name is ours.
        ranks = {root: (-score, bool(root.ours), len(root.theirs)) for root, score in scores.items()}
        best = min(ranks.values(), default=None)
        return [root for root, rank in ranks.items() if rank == best]

    def _explaining(self, name: str) -> Iterator[_Root]:
        if not name.startswith("/") and self._holds(name):
            yield _Root("", "")
        for theirs, rest in _splits(name):
            if _INSTALLED.search(theirs) or (theirs and self._starts_in_our_tree(theirs)):
                return
            # Only a mount such as /src/ stands for one of our subfolders: any two trees share the name of some file.
            may_be_subfolder = not theirs or (name.startswith("/") and theirs.count("/") <= 2)
            folders = self._holders.get(rest, ()) if rest else ()
            yield from (_Root(theirs, ours) for ours in folders if (may_be_subfolder if ours else theirs))

    def _starts_in_our_tree(self, folder: str) -> bool:
        """Then it is no other root: `api/gone/main.go` is a file that we lack, and not our `main.go`."""
        first = folder.partition("/")[0]
        return first not in ("", self._snapshot.name) and bool(self._snapshot.listing(first))

    def _agreement(self, path: str, mention: Mention) -> int:
        """How well the file bears out the line and the snippet. One that cannot be read says nothing against it."""
        if not (source := self._snapshot.sources.get(path)):
            return 1
        if mention.line > source.line_count:
            return 0
        first = mention.snippet.strip().partition("\n")[0].strip()
        return 1 + bool(first and mention.line > 0 and first in source.lines[mention.line - 1])


def _splits(path: str) -> Iterator[tuple[str, str]]:
    for start in (0, *(slash.end() for slash in re.finditer("/", path[:4096]))):
        yield path[:start], path[start:]
