"""Findings that were accepted earlier, and how a later audit knows a flaw again and tells whether it has changed."""

from .accepted import Baseline, Entry
from .anchoring import anchor
from .files import read_baseline
from .matching import match
from .sighting import Sighting

__all__ = ["Baseline", "Entry", "Sighting", "anchor", "match", "read_baseline"]
