"""What the user asked to have audited, and which files that comes to."""

import difflib
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field

from pydantic import Field

from ...common.errors import SetupError
from ...common.listing import some
from ...common.records import Record
from .globs import matcher, matching, tidy
from .kinds import OPTIONAL, Kind
from .source import Standing


class Scope(Record):
    """Which files to audit. By default, all of the project's own source, templates, config and workflows."""

    include: list[str] = Field(default_factory=list)
    """Audit only what these globs match, and keep the rest readable. A glob that starts with `!` takes files out."""
    exclude: list[str] = Field(default_factory=list)
    """Never read what these globs match."""
    paths: list[str] | None = None
    """The entries of a scope file. They work like `include`, but each must exist."""
    diff: str | None = None
    """Audit only the files that changed since HEAD left this git ref."""

    def covering(self, paths: Collection[str]) -> set[str]:
        """Those of `paths` that `include` and `paths` reach, whatever kind of file they are."""
        covered = set(paths)
        for globs in (self.include, self.paths or []):
            if wanted := _wanted(globs):
                covered &= {path for glob in wanted for path in matching(glob, paths)}
            covered -= {path for glob in globs if glob.startswith("!") for path in matching(glob[1:], paths)}
        return covered


@dataclass
class Selection:
    """The files that a scope picks, of those whose `kinds` are given."""

    kinds: Mapping[str, Kind]
    warnings: list[str] = field(default_factory=list)

    def pick(self, scope: Scope) -> set[str]:
        listed = None if scope.paths is None else self._listed(scope.paths, matcher(scope.exclude))
        included = self._included(scope.include)
        if listed is None or included is None:
            chosen = listed if included is None else included
        else:
            # The scope file has already said which tests and dependencies count, so the globs only narrow it.
            chosen = {path for glob in _wanted(scope.include) for path in matching(glob, listed)}
        if chosen is None:
            chosen = {path for path, kind in self.kinds.items() if kind is Kind.SOURCE}
        unwanted = [glob[1:] for glob in (*scope.include, *(scope.paths or ())) if glob.startswith("!")]
        # A file that is listed by name stays, whatever broader pattern is out of scope.
        named = {tidy(glob).lstrip("/") for glob in scope.paths or ()} - {tidy(glob).lstrip("/") for glob in unwanted}
        return chosen - ({path for glob in unwanted for path in matching(glob, chosen)} - named)

    def _included(self, include: list[str]) -> set[str] | None:
        found = {glob: matching(glob, self.kinds) for glob in _wanted(include)}
        self.warnings += [f"--include {glob} matches no file." for glob, paths in found.items() if not paths]
        return self._auditable(found) if found else None

    def _listed(self, entries: list[str], excluded: Callable[[str], bool]) -> set[str] | None:
        found = {entry: self._resolve(entry) for entry in _wanted(entries)}
        missing = [entry for entry, paths in found.items() if not paths and not excluded(f"{tidy(entry).strip('/')}/")]
        # A title or a sentence is passed over, but a path that is wrong would shrink the audit unnoticed.
        if wrong := [entry for entry in missing if " " not in entry and not set("/.").isdisjoint(entry)]:
            nearest = "".join(f" Did you mean {path}?" for path in nearest_paths(wrong[0], self.kinds)[:1])
            raise SetupError(
                f"The scope file lists paths that are not in the repository: {some(sorted(wrong))}.{nearest} "
                "Correct or remove them, or audit the folder that they are relative to."
            )
        if missing:
            self.warnings.append(f"These lines of the scope file name no file: {some(sorted(missing))}.")
        return self._auditable(found) if found or not entries else None

    def _resolve(self, entry: str) -> list[str]:
        if (exact := tidy(entry).lstrip("/")) in self.kinds:
            return [exact]
        # Every reading keeps the last name, and looking for that first is far cheaper than matching each glob.
        name = re.split(r"[]/*?}]", exact.rstrip("/.").lower())[-1]
        candidates = {path for path in self.kinds if name in path.lower()}
        return next(filter(None, (matching(reading, candidates) for reading in self._readings(entry))), [])

    def _readings(self, entry: str) -> Iterator[str]:
        """What an entry may mean: as written, from a folder above or below the root, or without its extension."""
        yield entry
        parts = tidy(entry).strip("/").split("/")
        yield from ("/".join(parts[start:]) for start in range(1, len(parts) - 1) if "*" not in parts[start])
        yield "/".join(["**", *parts])
        if len(parts) > 1:
            yield f"{entry}.*"

    def _auditable(self, found: Mapping[str, list[str]]) -> set[str]:
        """Each pattern takes the source files that it matches. One that matches none must mean the others."""
        chosen: set[str] = set()
        for pattern, paths in found.items():
            taken = [path for path in paths if self.kinds[path] is Kind.SOURCE]
            taken = taken or [path for path in paths if _can_audit(self.kinds[path])]
            if paths and not taken:
                self.warnings.append(f"{pattern} is not audited: {self.kinds[paths[0]].reason}.")
            chosen.update(taken)
        return chosen


def _wanted(globs: list[str]) -> list[str]:
    return [glob for glob in globs if not glob.startswith("!")]


def _can_audit(kind: Kind) -> bool:
    return kind.standing is not Standing.IGNORED or kind in OPTIONAL


def nearest_paths(path: str, paths: Collection[str]) -> list[str]:
    """Up to five of `paths` that a mistyped `path` may have meant, best first."""
    names = {candidate: posixpath.basename(candidate).lower() for candidate in paths}
    name, known = posixpath.basename(path)[:200].lower(), set(names.values())
    close = [name] if name in known else difflib.get_close_matches(name, known, cutoff=0.7)
    return difflib.get_close_matches(path[:200], [other for other in paths if names[other] in close], 5, cutoff=0)
