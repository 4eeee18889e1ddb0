"""Merging the findings that one fix would cure. It needs no model, and names the pairs that a model should judge."""

from .doubts import doubtful_pairs
from .groups import merge_findings

__all__ = ["doubtful_pairs", "merge_findings"]
