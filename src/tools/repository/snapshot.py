"""The repository as it stood when the audit began."""

import difflib
import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from ...errors import ToolError
from .changes import Change
from .scope import matcher
from .source import Source, Standing


@dataclass(frozen=True, eq=False)
class Snapshot:
    root: Path
    sources: Mapping[str, Source]
    ignored: Mapping[str, str] = field(default_factory=dict)
    changes: Mapping[str, Change] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.root.name

    @cached_property
    def in_scope(self) -> list[Source]:
        return [source for source in self.sources.values() if source.standing is Standing.IN_SCOPE]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(
            repr([(s.path, s.digest, s.standing) for s in self.sources.values()]).encode()
        ).hexdigest()

    def get(self, path: str) -> Source | None:
        return self.sources.get(path)

    def source(self, path: str) -> Source:
        if source := self.get(path.removeprefix("./")):
            return source
        raise ToolError(f"There is no file {path}. Nearest: {difflib.get_close_matches(path, self.sources)}")

    def select(self, globs: Iterable[str]) -> list[Source]:
        matches = matcher(globs)
        return [source for source in self.in_scope if matches(source.path)]

    def dump(self) -> bytes:
        return json.dumps([str(self.root), [(s.path, s.text, s.standing) for s in self.sources.values()]]).encode()

    @classmethod
    def load(cls, dumped: bytes) -> Self:
        root, sources = json.loads(dumped)
        return cls(Path(root), {path: Source(path, text, Standing(standing)) for path, text, standing in sources})
