"""What is known of a repository before a model is asked: its snapshot, its index and the leads of rules."""
