"""Findings, and merging those that one fix would cure."""

from .finding import Finding, Location, Origin, Severity, Verdict

__all__ = ["Finding", "Location", "Origin", "Severity", "Verdict"]
