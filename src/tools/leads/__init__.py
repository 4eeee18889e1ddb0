"""Leads: where rules, or an outside analyzer, say that a flaw may be."""

from .lead import Lead

__all__ = ["Lead"]
