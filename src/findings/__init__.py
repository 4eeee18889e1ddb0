"""Findings, and merging those that one fix would cure."""

from .finding import Excerpt, Finding, Location, Origin, Replacement, Severity, Verdict

__all__ = ["Excerpt", "Finding", "Location", "Origin", "Replacement", "Severity", "Verdict"]
