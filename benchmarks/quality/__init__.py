"""Audit quality: laneaudit beside a plain agent on the same labelled code, under one blind judge."""
