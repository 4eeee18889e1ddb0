"""Leads: where rules, or an outside analyzer, say that a flaw may be."""

from .finder import find_leads, scan_ahead, unscanned
from .lead import Lead
from .sarif import Imported, read_sarif

__all__ = ["Imported", "Lead", "find_leads", "read_sarif", "scan_ahead", "unscanned"]
