"""From a snapshot to its index: read each file, follow imports into dependencies, link, and cache the outcome."""

import marshal
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from ...common.collector import collector_paused
from ..parsing import Ahead, Cache, Pool, language_of
from .facts import Facts
from .files import Files
from .graph import Graph
from .index import Index
from .job import read_facts
from .languages import LANGUAGES, load
from .linker import Linker
from .resolver import Resolver
from .values import File

if TYPE_CHECKING:
    from ..repository import Snapshot, Source

MAX_DEPENDENCY_CHARS = 6_000_000
"""Imports are followed breadth first until this much of the dependencies is read."""


def build_index(snapshot: "Snapshot", *, ahead: Sequence[Ahead] = ()) -> Index:
    """Index the project's source files, and its installed dependencies as far as imports lead.

    `ahead` is other work on the same files, which then need not be parsed again. The index is the same without it.
    """
    with collector_paused():
        return Index(_graph_of(snapshot, ahead), snapshot)


def _graph_of(snapshot: "Snapshot", ahead: Sequence[Ahead]) -> Graph:
    sources = [source for _, source in sorted(snapshot.sources.items()) if _is_code(source)]
    cache = Cache(__name__)
    key = cache.key(snapshot.name, *sorted(snapshot.sources), *(source.digest for source in sources))
    if (cached := cache.read([key]).get(key)) and (graph := _if_current(cached, Files(snapshot))):
        return graph
    files = Files(snapshot)
    with closing(Pool(read_facts, ahead)) as pool:
        graph = Graph([], [], {}, {}, {}, {}, pool.failures, [])
        languages = _read(sources, files, pool, graph)
    while languages:
        Linker(*languages.popitem(), graph).link()
    if pool.repeatable:
        cache.write({key: marshal.dumps((files.digests, files.listings, tuple(graph)))})
    return graph


def _is_code(source: "Source") -> bool:
    return language_of(source.path, source.text) in LANGUAGES and source.reason != "minified"


def _if_current(cached: bytes, files: Files) -> Graph | None:
    """The key covers the project's source. The manifests and dependencies that were read are checked here."""
    digests, listings, graph = marshal.loads(cached)
    for path in digests:
        files.get(path)
    for folder in listings:
        files.listing(folder)
    return Graph(*graph) if (files.digests, files.listings) == (digests, listings) else None


def _read(sources: list["Source"], files: Files, pool: Pool[Facts], graph: Graph) -> dict[Resolver, list[File]]:
    resolvers: dict[type[Resolver], Resolver] = {}
    read: dict[Resolver, list[File]] = {}
    seen = {source.path for source in sources}
    room = MAX_DEPENDENCY_CHARS
    while sources:
        parsed, sources = pool.parse(sources), []
        for path, facts in parsed.items():
            kind = load(language_of(path, files.text(path)) or "").RESOLVER
            resolver = resolvers.get(kind) or resolvers.setdefault(kind, kind(files))
            imports = {specifier: resolver.locate(specifier, path) for specifier in facts[3]}
            file = File(path, facts, imports, dependency=path not in files.paths)
            read.setdefault(resolver, []).append(file)
            if facts[4] and not file.dependency:
                graph.unparsed[path] = f"only in part, as the parser does not know the syntax at line {facts[4]}"
            if file.dependency:
                graph.dependencies.append(path)
            elif missing := [specifier for specifier, paths in imports.items() if paths == []]:
                graph.unresolved_imports[path] = missing
            graph.imports[path] = sorted({other for paths in imports.values() for other in paths or ()} - {path})
            for other in graph.imports[path]:
                if other not in seen and room > 0 and (source := files.get(other)) and _is_code(source):
                    seen.add(other)
                    sources.append(source)
                    room -= len(source.text)
    return read
