"""Where a run's lanes work."""
