"""From a snapshot to its index."""

from ..repository import Snapshot
from .graph import Graph
from .index import Index


def build_index(snapshot: Snapshot) -> Index:
    return Index(Graph([], [], {}, {}, {}, [], {}, []))
