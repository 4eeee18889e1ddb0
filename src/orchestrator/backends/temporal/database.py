"""One process's connection to PostgreSQL, which it makes again when it breaks."""

from collections.abc import Mapping
from time import monotonic
from typing import Any, LiteralString, Self

import anyio
import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from ....common.errors import SetupError, StorageError
from ...telemetry import logger

STATEMENT_S = 30
RETRY_S = 0.5

_SCHEMA = """
SELECT pg_advisory_xact_lock(hashtext('laneaudit'));
CREATE TABLE IF NOT EXISTS laneaudit_entries (
    run text, position integer, time float8 NOT NULL, kind text NOT NULL, data bytea NOT NULL,
    PRIMARY KEY (run, position)
);
CREATE TABLE IF NOT EXISTS laneaudit_spans (run text NOT NULL, line bytea NOT NULL);
CREATE INDEX IF NOT EXISTS laneaudit_spans_run ON laneaudit_spans (run);
CREATE TABLE IF NOT EXISTS laneaudit_blobs (
    digest text PRIMARY KEY, data bytea NOT NULL, used timestamptz NOT NULL DEFAULT now()
);
"""


class Database:
    """Every statement commits by itself, so a worker that is paused or cut off holds no lock."""

    def __init__(self, url: str, patience_s: float) -> None:
        self.name = without_password(url)
        self._url, self._patience_s = url, patience_s
        self._connection: psycopg.AsyncConnection | None = None
        self._lock = anyio.Lock()

    async def __aenter__(self) -> Self:
        """Raises `SetupError` at once if the database cannot be used."""
        try:
            # Asked first, so that a role which may not create tables can use those of another.
            if await self._attempt("SELECT WHERE to_regclass('laneaudit_blobs') IS NULL"):
                await self._attempt(_SCHEMA)
        except (psycopg.Error, TimeoutError) as error:
            await self._hang_up()
            raise SetupError(
                f"{self._complaint(error)} Check that PostgreSQL is running there, and give any password in "
                "--journal or in PGPASSWORD."
            ) from None
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._hang_up()

    async def execute(
        self, statement: LiteralString, values: Mapping[str, object], timeout_s: float = STATEMENT_S
    ) -> list[tuple[Any, ...]]:
        """The statement may run twice, since a connection can break after a commit. Raises `StorageError`."""
        failed_at = None
        while True:
            try:
                return await self._attempt(statement, values, timeout_s)
            except (psycopg.OperationalError, TimeoutError) as error:
                if failed_at is None:
                    failed_at = monotonic()
                    logger().warning("waiting_for_journal", reason=self._complaint(error))
                elif monotonic() - failed_at > self._patience_s:
                    raise StorageError(f"{self._complaint(error)} Once it is back, the run can be resumed.") from None
            except psycopg.Error as error:
                raise StorageError(self._complaint(error)) from None
            await anyio.sleep(RETRY_S)

    async def _attempt(
        self, statement: LiteralString, values: Mapping[str, object] | None = None, timeout_s: float = STATEMENT_S
    ) -> list[tuple[Any, ...]]:
        async with self._lock:
            try:
                # Shielded, because a statement that is cut short spoils the connection for every other task.
                with anyio.fail_after(timeout_s, shield=True):
                    self._connection = self._connection or await self._connect()
                    cursor = await self._connection.execute(statement, values, binary=values is not None)
                    return await cursor.fetchall() if cursor.description is not None else []
            except BaseException:
                await self._hang_up()
                raise

    async def _connect(self) -> psycopg.AsyncConnection:
        # A pooler such as PgBouncer may give each statement another session, which lacks any prepared one.
        return await psycopg.AsyncConnection.connect(
            self._url, autocommit=True, prepare_threshold=None, connect_timeout=5, fallback_application_name="laneaudit"
        )

    async def _hang_up(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()

    def _complaint(self, error: Exception) -> str:
        said = str(error).strip().partition("\n")[0].rstrip(".") or "it does not answer"
        return f"The journal's database ({self.name}) cannot be used: {said}."


def without_password(url: str) -> str:
    """The same place, fit to be stored or shown. Raises `SetupError`, which never quotes the URL."""
    try:
        parts = {name: str(value) for name, value in conninfo_to_dict(url).items() if "password" not in name}
    except (psycopg.Error, UnicodeError):
        parts = {}
    # An unescaped @ or / in a password would make the rest of it pass for the host or the database.
    if not parts or any("@" in parts.get(name, "") for name in ("host", "port", "dbname")):
        raise SetupError(
            "--journal takes postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any sign in the password "
            "percent-encoded."
        )
    return make_conninfo(**parts)
