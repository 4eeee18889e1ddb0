"""Agent mode: coding agents write the lanes' replies, one call at a time and from any number of processes."""
