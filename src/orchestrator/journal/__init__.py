"""The journal: an append-only list of entries, and the state of the run that they add up to."""

from .codec import Row, entry_of
from .journal import Journal, Store, replay
from .sqlite import SQLiteStore
from .state import RunState

__all__ = ["Journal", "Row", "RunState", "SQLiteStore", "Store", "entry_of", "replay"]
