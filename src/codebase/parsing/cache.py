"""Results by content, in the user's cache folder. A cache that cannot be used only costs time."""

import hashlib
import sqlite3
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from .process import library_folders

MAX_BYTES = 512 << 20
_USED_BYTES = (
    "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)
_DROP_OLDEST = "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries ORDER BY rowid LIMIT 100)"


class Cache:
    """The entries that one version of one part of laneaudit wrote. The oldest go first when the file is full."""

    def __init__(self, module: str) -> None:
        self._version = _version_of(module)
        self._file = user_cache_path("laneaudit") / "parsed.sqlite"

    def key(self, *parts: str) -> bytes:
        return hashlib.sha256(self._version + "\0".join(parts).encode(errors="replace")).digest()

    def read(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        found = {}
        with suppress(sqlite3.Error, OSError), self._open() as database:
            for key in keys:
                row = database.execute("SELECT value, checksum FROM entries WHERE key = ?", (key,)).fetchone()
                if row and zlib.crc32(row[0]) == row[1]:
                    found[key] = row[0]
        return found

    def write(self, entries: Mapping[bytes, bytes]) -> None:
        if not entries:
            return
        with suppress(sqlite3.Error, OSError), self._open() as database:
            rows = ((key, zlib.crc32(value), value) for key, value in entries.items())
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
            while database.execute(_USED_BYTES).fetchone()[0] > MAX_BYTES:
                database.execute(_DROP_OLDEST)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        # Entries quote the audited source, so they are for the owner's eyes only.
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            self._file.touch(mode=0o600, exist_ok=False)
        try:
            with closing(sqlite3.connect(self._file, timeout=2)) as database, database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, checksum INT, value BLOB)")
                database.execute("BEGIN")
                yield database
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self._file.unlink()
            raise


@cache
def _version_of(module: str) -> bytes:
    """Changes with any file of code analysis, whose jobs build on each other, with a grammar, and with Python."""
    version = hashlib.sha256(f"{module} {sys.version}".encode())
    for file in sorted(Path(__file__).parents[1].rglob("*.*")):
        if "__pycache__" not in file.parts and file.is_file():
            version.update(file.read_bytes())
    wheels = (wheel.name for library in library_folders() for wheel in Path(library).glob("tree_sitter*-info"))
    version.update(repr(sorted(wheels)).encode())
    return version.digest()
