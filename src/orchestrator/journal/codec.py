"""Entries as rows. A tag, once released, never changes, whatever becomes of its class's name."""

import time
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from pydantic_core import from_json

from ...common.errors import SetupError
from ...lanes import entries as lane
from . import entries as run
from .entries import FORMAT_VERSION, Entry, Started

KINDS: dict[str, type] = {
    "Started": run.Started,
    "Revised": run.Revised,
    "Resumed": run.Resumed,
    "FollowUp": run.FollowUp,
    "Limited": run.Limited,
    "Assigned": run.Assigned,
    "Narrowed": run.Narrowed,
    "Claimed": run.Claimed,
    "Lost": run.Lost,
    "Held": run.Held,
    "Released": run.Released,
    "Waiting": run.Waiting,
    "Halted": run.Halted,
    "Finished": run.Finished,
    "Remembered": run.Remembered,
    "Opened": lane.ConversationStarted,
    "SourceShown": lane.SourceShown,
    "Replied": lane.Replied,
    "Returned": lane.ToolResult,
    "Told": lane.NoticeSent,
    "FellBack": lane.FellBack,
    "Ended": lane.Ended,
}
TAGS = {kind: tag for tag, kind in KINDS.items()}


class Row(NamedTuple):
    position: int
    time: float
    kind: str
    data: bytes


def row_of(position: int, entry: Entry) -> Row:
    kind: type = type(entry)
    return Row(position, time.time(), TAGS[kind], _adapter(kind).serializer.to_json(entry))


def entry_of(row: Row) -> Entry:
    try:
        entry: Entry = _adapter(KINDS[row.kind]).validate_json(row.data)
    except (KeyError, ValueError) as error:
        raise _damaged(row) from error
    return entry


def started_in(first: Row) -> Started:
    """Raises `SetupError` for a journal that this release cannot read."""
    try:
        version = from_json(first.data)["format_version"]
    except (LookupError, TypeError, ValueError) as error:
        raise _damaged(first) from error
    if version not in range(1, FORMAT_VERSION + 1):
        raise SetupError(f"The journal has format {version}, which this release cannot read. Upgrade laneaudit.")
    if not isinstance(started := entry_of(first), Started):
        raise _damaged(first)
    return started


def _damaged(row: Row) -> SetupError:
    return SetupError(f"Entry {row.position} of the journal is damaged. Start a new audit.")


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
