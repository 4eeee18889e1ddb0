"""One self-contained page: findings, coverage, cost and the trace."""
