"""What there is to read, and how much of it was read."""
