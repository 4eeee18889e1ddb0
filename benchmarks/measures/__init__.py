"""Each module has `measure(inputs, quick) -> Result`, and a table of its name in docs/performance.md."""
