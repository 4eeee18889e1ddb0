"""Findings, and merging those that one fix would cure."""

from .finding import Excerpt, Finding, Fingerprint, Life, Location, Origin, Reopening, Severity, Verdict
from .fix import Replacement

__all__ = [
    "Excerpt",
    "Finding",
    "Fingerprint",
    "Life",
    "Location",
    "Origin",
    "Reopening",
    "Replacement",
    "Severity",
    "Verdict",
]
