"""What workers and submitters share through PostgreSQL: journals, spans, and blobs by their hash."""

from collections.abc import Sequence
from hashlib import sha256

from ....common.errors import SetupError
from ...journal import Row, SQLiteStore, Store
from .database import Database

POLL_S = 0.1
"""How often a process reads what the others have written."""

BULK_S = 300

# Positions have no gaps, so whoever takes the first of a batch has the rest.
_APPEND = """
WITH batch AS (
    SELECT %(run)s, * FROM unnest(%(position)b::integer[], %(time)b::float8[], %(kind)b::text[], %(data)b::bytea[])
        AS given (position, time, kind, data)
), head AS (
    INSERT INTO laneaudit_entries SELECT * FROM batch ORDER BY position LIMIT 1
    ON CONFLICT DO NOTHING RETURNING position
), rest AS (
    INSERT INTO laneaudit_entries SELECT batch.* FROM batch JOIN head ON batch.position > head.position
)
SELECT FROM head UNION ALL SELECT FROM laneaudit_entries
WHERE (run, position, time, data) = (%(run)s, (%(position)b::integer[])[1], (%(time)b)[1], (%(data)b)[1])
"""


class PostgresStore:
    def __init__(self, database: Database, run: str) -> None:
        self._database, self._run = database, run

    async def append(self, rows: Sequence[Row]) -> bool:
        """Rows that are already there count as stored: they are those of an attempt whose answer was lost."""
        columns = {name: [getattr(row, name) for row in rows] for name in Row._fields}
        return bool(await self._database.execute(_APPEND, {"run": self._run, **columns}))

    async def read(self, after: int) -> Sequence[Row]:
        rows = await self._database.execute(
            "SELECT position, time, kind, data FROM laneaudit_entries "
            "WHERE run = %(run)s AND position > %(after)s ORDER BY position",
            {"run": self._run, "after": after},
        )
        return list(map(Row._make, rows))

    async def exists(self) -> bool:
        statement = "SELECT 1 FROM laneaudit_entries WHERE run = %(run)s LIMIT 1"
        return bool(await self._database.execute(statement, {"run": self._run}))


class Mirrored:
    """A store whose rows are copied to the run folder as they pass, so that reports need no server."""

    def __init__(self, original: Store, copy: SQLiteStore) -> None:
        self._original, self._copy = original, copy

    async def append(self, rows: Sequence[Row]) -> bool:
        return await self._original.append(rows) and await self._copy.append(rows)

    async def read(self, after: int) -> Sequence[Row]:
        if rows := await self._original.read(after):
            await self._copy.append(rows)
        return rows


async def put_blob(database: Database, data: bytes) -> str:
    """Returns the hash to ask for it by. What the database already has is not sent again."""
    digest = sha256(data).hexdigest()
    blob = {"digest": digest, "data": data}
    if not await database.execute(
        "UPDATE laneaudit_blobs SET used = now() WHERE digest = %(digest)s RETURNING 1", blob
    ):
        await database.execute(
            "INSERT INTO laneaudit_blobs VALUES (%(digest)s, %(data)b) ON CONFLICT DO NOTHING", blob, BULK_S
        )
    return digest


async def get_blob(database: Database, digest: str) -> bytes:
    """Raises `SetupError` if it is missing or is not what was put."""
    rows = await database.execute("SELECT data FROM laneaudit_blobs WHERE digest = %(d)s", {"d": digest}, BULK_S)
    if not rows or sha256(rows[0][0]).hexdigest() != digest:
        raise SetupError(
            f"The worker's database ({database.name}) does not hold this audit. Give workers and audits one --journal."
        )
    return bytes(rows[0][0])


async def put_spans(database: Database, run: str, lines: list[bytes]) -> None:
    await database.execute(
        "INSERT INTO laneaudit_spans SELECT %(run)s, unnest(%(lines)b::bytea[])", {"run": run, "lines": lines}
    )


async def get_spans(database: Database, run: str) -> set[bytes]:
    rows = await database.execute("SELECT line FROM laneaudit_spans WHERE run = %(run)s", {"run": run}, BULK_S)
    return {line for (line,) in rows}
