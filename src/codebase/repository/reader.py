"""Reading the project's files. What each one's text shows is cached by content, so a second snapshot is cheap."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..parsing import Cache
from ..secrets import Span, find_secrets, has_bare_values, patterns_version
from .content import settle
from .disk import MAX_FILE_BYTES, read_bytes
from .kinds import OPTIONAL, Kind, suffix_of
from .source import Source, Standing
from .suites import Clues, clues
from .text import decode

SAMPLE_BYTES = 64_000
BATCH = 500


class Reading(NamedTuple):
    kind: Kind
    text: str = ""
    """As it is on disk. Empty if the file is ignored."""
    secrets: Sequence[Span] = ()
    clues: Clues = Clues()

    def source(self, path: str, kind: Kind) -> Source:
        return Source(path, self.text, kind.standing, kind.reason).masked_at(self.secrets)


class Reader:
    def __init__(self, root: Path) -> None:
        self._root, self._cache = root, Cache(__name__)

    def read(self, hints: Mapping[str, Kind], *, sample: bool = False) -> Iterator[tuple[str, Reading]]:
        """Each file, given the kind that its name suggests. A `sample` is enough to tell the kind, and no more."""
        paths = iter(hints)
        while batch := list(islice(paths, BATCH)):
            contents = {path: read_bytes(self._root, path, _limit(path, sample)) for path in batch}
            yield from ((path, Reading(Kind.UNREADABLE)) for path, content in contents.items() if content is None)
            yield from self._read_batch({path: its for path, its in contents.items() if its is not None}, hints, sample)

    def _read_batch(
        self, contents: Mapping[str, bytes], hints: Mapping[str, Kind], sample: bool
    ) -> Iterator[tuple[str, Reading]]:
        keys = {
            path: self._cache.key(
                patterns_version(), path, f"{hints[path].name} {sample}", hashlib.sha256(its).hexdigest()
            )
            for path, its in contents.items()
        }
        known = self._cache.read(keys.values())
        new = {
            key: _examine(path, hints[path], contents[path], sample) for path, key in keys.items() if key not in known
        }
        self._cache.write(new)
        for path, key in keys.items():
            name, wanted, plain, spans, its_clues = json.loads(known.get(key) or new[key])
            text = "" if not wanted else contents[path].decode() if plain else decode(contents[path])
            yield path, Reading(Kind[name], text, spans, Clues(*its_clues))


def is_kept(kind: Kind) -> bool:
    """Whether the text of a file that was read whole goes into the snapshot."""
    return kind.standing is not Standing.IGNORED or kind in OPTIONAL


def _examine(path: str, hint: Kind, content: bytes, sample: bool) -> bytes:
    """A cache entry. It holds none of the text."""
    text = decode(content)
    kind = settle(path, hint, text)
    if sample or not is_kept(kind):
        return json.dumps([kind.name, False, False, [], Clues()]).encode()
    spans = find_secrets(text, bare_values=has_bare_values(path))
    return json.dumps([kind.name, True, text.encode() == content, spans, clues(path, kind, text)]).encode()


def _limit(path: str, sample: bool) -> int:
    # Logic can follow any number of rows in these.
    return SAMPLE_BYTES if sample and suffix_of(path) not in ("sql", "yaml", "yml", "html") else MAX_FILE_BYTES
