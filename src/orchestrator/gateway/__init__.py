"""One paid request: it waits for a warm cache, the rate limits and money, is sent, and is tried again."""
