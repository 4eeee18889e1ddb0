"""Findings, plans and traces for a terminal or a CI log."""
