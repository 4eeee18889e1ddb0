"""What a request waits for before it is sent: a warm cache, the rate limits, money, and no halt."""
