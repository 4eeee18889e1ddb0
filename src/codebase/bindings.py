"""What the names in a piece of code stand for: constants, settings, attributes of classes, and imports."""

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cache
from itertools import chain
from typing import NamedTuple

from .fingerprints import NAME
from .index import Definition
from .repository.kinds import suffix_of
from .statements import EVERY_NAME, Statement
from .versions import Versions
from .workspace import Workspace

_PACKAGES = {"go", "java", "cs", "kt", "scala"}
"""The files of one folder see each other's names."""
_GATHERERS = {"__init__", "index", "mod", "lib"}

Group = frozenset[int]
"""The bindings that one name stands for. Thousands of statements can fill one table, so ties are followed by group."""


class Binding(NamedTuple):
    path: str
    start: int
    """The first line of its passage."""
    holder: Definition | None
    """The class that it stands in."""
    statement: Statement


class Bindings:
    """Names are matched, not resolved, so where it errs it finds too much."""

    def __init__(self, workspace: Workspace, bindings: Iterable[Binding]) -> None:
        self._index, self._sources = workspace.index, workspace.snapshot.sources
        self._versions = Versions(workspace.snapshot)
        self._all = [binding for binding in bindings if binding.statement.binds]
        self._in_files: dict[str, dict[str, list[int]]] = defaultdict(dict)
        self._in_classes: dict[Definition, dict[str, list[int]]] = defaultdict(dict)
        self._setters: dict[str, dict[str, list[int]]] = defaultdict(dict)
        self._folders: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._classes: dict[str, dict[str, Definition]] = defaultdict(dict)
        for number, (path, _, holder, statement) in enumerate(self._all):
            for name in statement.binds:
                (self._in_classes[holder] if holder else self._in_files[path]).setdefault(name, []).append(number)
                if not holder and statement.module is None:
                    self._setters[name].setdefault(path, []).append(number)
        for path in self._sources:
            self._folders[posixpath.dirname(path), suffix_of(path)].add(path)
            for definition in self._index.definitions(path):
                if definition.is_class:
                    self._classes[definition.name][path] = definition
        self._shared = {*self._setters, *self._classes}
        self._meaning, self._visible = cache(self._read_meaning), cache(self._read_visible)
        self._attributes, self._needs = cache(self._read_attributes), cache(self._read_needs)
        self._digest, self._text = cache(self._read_digest), cache(self._read_text)
        self._own, self._gist, self._closure = cache(self._read_own), cache(self._read_gist), cache(self._read_closure)
        self._interned: Callable[[Group], Group] = cache(lambda group: group)
        self._stems = {path: _stem(path) for path in self._sources}
        self._imported, self._gathered = cache(self._read_imported), cache(self._read_gathered)
        self._made_of, self._anywhere = cache(self._read_made_of), cache(self._read_anywhere)

    def close(self) -> None:
        """Its caches refer to it, and the collector would take a third as long to free them as they took to fill."""
        vars(self).clear()

    def digests(self, path: str, start: int, holder: Definition | None, names: Set[str]) -> set[str]:
        """Of what the names in a passage stand for. What it assigns itself is a part of its text already."""
        used = ((number, self._all[number]) for group in self._used(path, holder, names) for number in group)
        return {
            self._digest(number)
            for number, each in used
            if each.start != start or each.path != path or each.statement.module is not None
        }

    def _used(self, path: str, holder: Definition | None, names: Set[str]) -> set[Group]:
        found = {self._own(path, name) for name in (EVERY_NAME, *self._in_files[path].keys() & names)}
        classes = {holder} if holder else set()
        for name in names & self._shared:
            group, named = self._meaning(path, name)
            found.add(group)
            classes.update(named)
        for attributes in map(self._attributes, classes):
            found.update(attributes[name] for name in attributes.keys() & names)
        return found

    def _read_own(self, path: str, name: str) -> Group:
        return self._interned(Group(self._in_files[path].get(name, ())))

    def _read_digest(self, number: int) -> str:
        """Of a binding, and of all that it is made from in turn."""
        needed = sorted({self._closure(group) for group in self._needs(number) if group})
        return hashlib.sha256(b"".join([self._text(number), *needed])).hexdigest()

    def _read_closure(self, first: Group) -> bytes:
        reached, seen = [first], {first}
        for group in reached:
            reached += (new := self._gist(group)[1] - seen)
            seen |= new
        return hashlib.sha256(b"".join(sorted({self._gist(group)[0] for group in reached if group}))).digest()

    def _read_gist(self, group: Group) -> tuple[bytes, set[Group]]:
        """A digest of its statements, and the groups that they need."""
        texts = b"".join(sorted(set(map(self._text, group))))
        return hashlib.sha256(texts).digest(), set(chain.from_iterable(map(self._needs, group)))

    def _read_text(self, number: int) -> bytes:
        """With the version of what it imports. As a digest, since one long statement can be used by thousands."""
        path, _, _, statement = self._all[number]
        module = statement.module or "."
        versions = [] if module.startswith(".") or self._own_files(path, statement) else self._versions.of(module, path)
        return hashlib.sha256("\n".join([statement.text, *versions]).encode(errors="replace")).digest()

    def _read_needs(self, number: int) -> set[Group]:
        path, _, holder, statement = self._all[number]
        if statement.module is None:
            return self._used(path, holder, statement.uses)
        found = {self._meaning(path, name)[0] for name in statement.uses & self._shared}
        # The file that it names may itself have imported the name.
        for other in self._own_files(path, statement):
            found.update(self._own(other, name) for name in statement.uses)
        return found

    def _own_files(self, path: str, statement: Statement) -> list[str]:
        words = {*NAME.findall(statement.module or "")[-1:], *statement.uses}
        imported = self._imported(path)
        return [other for word in words for other in imported.get(word, ())]

    def _read_imported(self, path: str) -> Mapping[str, list[str]]:
        imported = defaultdict(list)
        for other in self._index.imports(path):
            if other in self._stems:
                imported[self._stems[other]].append(other)
        return imported

    def _read_meaning(self, path: str, name: str) -> tuple[Group, Sequence[Definition]]:
        """Its bindings, and the classes that it is or may be an instance of."""
        own, setters = self._in_files[path].get(name, []), self._setters.get(name, {})
        is_assigned = any(self._all[number].statement.assigns for number in setters.get(path, ()))
        near = () if is_assigned else setters.keys() & self._visible(path)
        found = {*own, *(number for other in near for number in setters[other])}
        if name.isupper() and len(name) > 2:
            # Settings reach code with no import, as in `settings.DEBUG`, and any file can change a constant.
            found.update(self._anywhere(name, bool(is_assigned or (near and own))))
        classes = (*self._classes_named(path, name), *chain.from_iterable(map(self._made_of, found)))
        return self._interned(Group(found)), tuple(set(classes))

    def _read_anywhere(self, name: str, is_placed: bool) -> list[int]:
        numbers = chain.from_iterable(self._setters.get(name, {}).values())
        return [number for number in numbers if not (is_placed and self._all[number].statement.assigns)]

    def _read_made_of(self, number: int) -> Sequence[Definition]:
        path, _, _, statement = self._all[number]
        names = statement.uses if statement.assigns else ()
        return tuple(each for name in names for each in self._classes_named(path, name))

    def _classes_named(self, path: str, name: str) -> list[Definition]:
        if not (named := self._classes.get(name)):
            return []
        return [named[path]] if path in named else [named[other] for other in named.keys() & self._visible(path)]

    def _read_visible(self, path: str) -> set[str]:
        """The files that it imports, those that they gather, and the rest of its package."""
        seen = set[str]().union(*map(self._gathered, self._index.imports(path)))
        if (suffix := suffix_of(path)) in _PACKAGES:
            seen |= self._folders[posixpath.dirname(path), suffix]
        return seen - {path}

    def _read_gathered(self, path: str) -> set[str]:
        reached, seen = [path], {path}
        for other in reached:
            if posixpath.basename(other).partition(".")[0] in _GATHERERS or EVERY_NAME in self._in_files[other]:
                reached += (new := set(self._index.imports(other)) - seen)
                seen |= new
        return seen

    def _read_attributes(self, definition: Definition) -> Mapping[str, Group]:
        attributes: dict[str, list[int]] = defaultdict(list)
        for ancestor in self._index.lineage(definition):
            for name, numbers in self._in_classes.get(ancestor, {}).items():
                attributes[name] += numbers
        return {name: self._interned(Group(numbers)) for name, numbers in attributes.items()}


def _stem(path: str) -> str:
    """The last name by which a file is imported."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) if name in _GATHERERS or path.endswith(".go") else name
