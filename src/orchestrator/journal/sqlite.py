"""The journal of a run on one machine: a SQLite file in the run folder."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from ...common.errors import StorageError
from .codec import Row

BUSY_S = 30
"""How long to wait for other writers, as when many coding agents share a busy machine."""

# With these settings a commit is one write and no sync: it survives the process, though not a power cut.
# That takes microseconds, which is less than handing the call to a thread would.
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA trusted_schema = OFF;
CREATE TABLE IF NOT EXISTS entries (
    position INTEGER PRIMARY KEY, time REAL NOT NULL, kind TEXT NOT NULL, data BLOB NOT NULL
);
"""


def is_blank(path: Path) -> bool:
    """Whether this is the journal of a run that stopped before its first entry. Any other file is left as it is."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as database:
        tables = database.execute("SELECT type, name FROM sqlite_master").fetchall()
        return not tables or (
            tables == [("table", "entries")] and not database.execute("SELECT 1 FROM entries").fetchone()
        )
    return False


class SQLiteStore:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            path.touch(mode=0o600)
            self._database = sqlite3.connect(path, timeout=BUSY_S)
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from error
        try:
            self._database.executescript(_SCHEMA)
        except sqlite3.Error as error:
            self.close()
            raise self._failure(error) from error

    async def append(self, rows: Sequence[Row]) -> bool:
        try:
            with self._database:
                self._database.executemany("INSERT INTO entries VALUES (?, ?, ?, ?)", rows)
        except sqlite3.IntegrityError:
            return False
        except sqlite3.Error as error:
            raise self._failure(error) from error
        return True

    async def read(self, after: int) -> Sequence[Row]:
        return self.rows(after)

    def rows(self, after: int, most: int = -1) -> list[Row]:
        try:
            query = "SELECT * FROM entries WHERE position > ? ORDER BY position LIMIT ?"
            return list(map(Row._make, self._database.execute(query, (after, most))))
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def close(self) -> None:
        self._database.close()

    def _failure(self, error: Exception) -> StorageError:
        return StorageError(
            f"The journal {self._path} cannot be used: {error}. Check the disk's free space and rights."
        )
