"""An audit's progress: events update one board, which is shown as a live table or told in plain lines."""

from .board import Board
from .commentary import Commentary
from .table import is_watched, live_table

__all__ = ["Board", "Commentary", "is_watched", "live_table"]
