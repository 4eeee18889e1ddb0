"""The journal: an append-only list of entries, and the state of the run that they add up to."""

from .journal import Journal, Row, Store, entry_of, replay
from .sqlite import SQLiteStore, is_blank
from .state import RunState

__all__ = ["Journal", "Row", "RunState", "SQLiteStore", "Store", "entry_of", "is_blank", "replay"]
