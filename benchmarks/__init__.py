"""What laneaudit costs in dollars and time, beside its peers. `python -m benchmarks --help` says how to run it."""
