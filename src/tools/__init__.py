"""What a lane can do: `@tool`, the built-in tools, the check of a quote, and the sandbox."""
