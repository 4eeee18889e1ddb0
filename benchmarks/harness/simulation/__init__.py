"""Whole audits by a simulated model on a virtual clock. They need a process of their own."""
