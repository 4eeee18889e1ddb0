"""Findings that were accepted earlier, and how a later audit knows them again."""

from .accepted import Baseline
from .entry import Entry
from .files import baseline_text, read_baseline

__all__ = ["Baseline", "Entry", "baseline_text", "read_baseline"]
